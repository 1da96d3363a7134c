"""A checkpoint and an adapter of each architecture obey transformers' usual arguments alike."""

import copy
import pickle

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer, pipeline

from onlstm_capsule import Classifier
from onlstm_capsule.models.resolving import resolve
from onlstm_capsule.publishing.merge import merge
from onlstm_capsule.training.run import train
from tests.support import AWKWARD_TEXTS, BACKBONE, by_label, tagged_changes

TRUST = {"trust_remote_code": True}
TEXTS = ["oggi sole", "casa mare pioggia treno"]


@pytest.fixture(scope="module")
def adapters(adapter, tiny_recipe, tagged, tmp_path_factory):
    changes = ["model.architecture=cnn_onlstm", "model.head.num_feature_layers=2"]
    recipe = tiny_recipe("moderation", *tagged_changes(tagged), *changes, "training.epochs=1")
    train(recipe, cnn := tmp_path_factory.mktemp("cnn"))
    return {"capsule": adapter, "cnn": cnn}


@pytest.fixture(
    scope="module",
    params=["capsule adapter", "capsule checkpoint", "cnn adapter", "cnn checkpoint"],
)
def folder(request, adapters, tmp_path_factory):
    architecture, kind = request.param.split()
    if kind == "adapter":
        return adapters[architecture]
    merge(adapters[architecture], merged := tmp_path_factory.mktemp("merged"))
    return merged


@pytest.fixture(scope="module")
def batch(folder):
    return AutoTokenizer.from_pretrained(folder, **TRUST)(TEXTS, padding=True, return_tensors="pt")


def load(folder, **options):
    return AutoModel.from_pretrained(folder, **TRUST, **options)


def load_pipeline(folder, **options):
    return pipeline("text-classification", model=str(folder), **TRUST, **options)


def table(results):
    return np.array([[score for _, score in sorted(by_label(own).items())] for own in results])


def test_the_config_and_the_tokenizer_are_whole(folder):
    config = AutoConfig.from_pretrained(folder, **TRUST)
    assert (config.hidden_size, config.label2id["hate"]) == (BACKBONE["hidden_size"], 1)
    assert AutoTokenizer.from_pretrained(folder, model_max_length=9, **TRUST).model_max_length == 9


def test_outputs_that_are_asked_for_at_loading_are_given(folder, batch):
    asked = {"output_attentions": True, "output_hidden_states": True, "output_loading_info": True}
    model, report = load(folder, attn_implementation="eager", device_map={"": "cpu"}, **asked)
    output, layers = model(**batch), BACKBONE["num_hidden_layers"]
    assert (len(output.attentions), len(output.hidden_states)) == (layers, layers + 1)
    assert not report["missing_keys"] and not report["unexpected_keys"]
    torch.testing.assert_close(output.logits, load(folder)(**batch).logits, atol=1e-4, rtol=0)


def test_a_field_of_the_config_changes_the_model(folder, batch):
    plain = load(folder)
    field = "routing_iterations" if "Capsule" in type(plain).__name__ else "k_max"
    assert not torch.allclose(load(folder, **{field: 1})(**batch).logits, plain(**batch).logits)
    assert load(folder, dtype=torch.bfloat16).dtype == torch.bfloat16


def test_it_takes_a_new_last_layer_and_refuses_what_it_cannot_obey(folder, batch):
    assert load(folder, num_labels=2, ignore_mismatched_sizes=True)(**batch).logits.shape == (2, 2)
    with pytest.raises(TypeError, match="colour"):
        load(folder, colour="red")


def test_what_it_saves_loads_in_a_pipeline_that_can_be_pickled(folder, tmp_path):
    load(folder).save_pretrained(tmp_path)
    classify = load_pipeline(tmp_path)
    expected = table(load_pipeline(folder)(TEXTS, top_k=None, add_special_tokens=True))
    assert table(classify(TEXTS, top_k=None)) == pytest.approx(expected, abs=1e-5)
    for used in (classify, load_pipeline(folder)):
        used(TEXTS)
        for again in (pickle.loads(pickle.dumps(used)), copy.deepcopy(used)):
            assert table(again(TEXTS, top_k=None)) == pytest.approx(expected, abs=1e-5)
    with pytest.raises(ValueError, match="cannot obey stride"):
        classify(TEXTS, stride=3)


@pytest.mark.slow
def test_a_fresh_model_compiles_as_one_graph(folder, batch):
    torch.compiler.reset()
    with torch.no_grad():
        logits = torch.compile(load(folder), fullgraph=True, backend="eager")(**batch).logits
        torch.testing.assert_close(logits, load(folder)(**batch).logits)


def test_the_onnx_backend_gives_predicts_scores(folder):
    classify = load_pipeline(folder, model_kwargs={"backend": "onnx"})
    source = Classifier.load(folder)
    if not hasattr(source.backend, "session"):
        source = Classifier.load(resolve(folder).cached_export())
    expected = source.probabilities(AWKWARD_TEXTS)[:, np.argsort(source.labels)]
    assert table(classify(AWKWARD_TEXTS, top_k=None)) == pytest.approx(expected, abs=1e-5)
    with pytest.raises(ValueError, match="does not apply"):
        load(folder, backend="onnx", output_hidden_states=True)


def test_head_states_show_the_gates_and_change_no_logit(folder, batch):
    model = load(folder)
    output = model(**batch, output_head_states=True)
    torch.testing.assert_close(output.logits, model(**batch).logits)
    assert "head_states" not in model(**batch)
    forget = output.head_states["master_forget"][1]
    assert (forget.diff(dim=1) >= 0).all() and forget[:, -1].tolist() == pytest.approx(
        [1] * len(forget)
    )
    if "Capsule" in type(model).__name__:
        sums = output.head_states["couplings"].sum(dim=2)
        torch.testing.assert_close(sums, batch["attention_mask"].float())
