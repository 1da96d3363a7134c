import numpy as np
import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close

from onlstm_capsule import Classifier
from onlstm_capsule.training import windows
from onlstm_capsule.training.loss import partial_loss

NAN = torch.nan


def test_with_whole_labels_it_is_the_usual_cross_entropy():
    logits, classes = torch.randn(5, 3), torch.tensor([0, 2, 1, 1, 0])
    flags = functional.one_hot(classes).float()
    assert_close(partial_loss(logits, flags, False), functional.cross_entropy(logits, classes))
    expected = functional.binary_cross_entropy_with_logits(logits, flags)
    assert_close(partial_loss(logits, flags, True), expected)


def test_an_unknown_label_gets_no_gradient():
    logits = torch.zeros(2, 2, requires_grad=True)
    partial_loss(logits, torch.tensor([[1, NAN], [NAN, 0]]), multi_label=True).backward()
    assert logits.grad.tolist() == [[-0.25, 0], [0, 0.25]]


@pytest.mark.parametrize("filler", [3, 40, 400])
@pytest.mark.parametrize("kind", ["classes", "labels"])
def test_training_gives_a_long_text_the_logits_that_predicting_does(trained, adapter, kind, filler):
    classifier = Classifier.load(trained["ami"] if kind == "classes" else adapter, fp32=True)
    texts = ["oggi casa " * filler + "tuono tuono", "sole"]
    rows = windows.encode(
        texts, np.zeros((2, 3)), classifier.backend.tokenizer, classifier.scorer, truncate=False
    )
    batch = windows.collate(list(rows), pad_token_id=1, multiple=8)
    logits = windows.text_logits(
        classifier.backend.model, classifier.backend.model, batch, classifier.scorer
    )
    expected = [classifier.scorer.join(own) for own in classifier.window_logits(texts)]
    assert logits.requires_grad
    assert logits.detach().numpy() == pytest.approx(np.array(expected), abs=1e-4)


def test_the_papers_recipes_read_only_the_start(adapter):
    model = Classifier.load(adapter, fp32=True).backend
    rows = windows.encode(["oggi " * 99], np.zeros((1, 3)), model.tokenizer, model.scorer, True)
    assert list(map(len, rows[0]["windows"])) == [32]
