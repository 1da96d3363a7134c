import runpy

import pytest
import torch
from safetensors.torch import load_file

from onlstm_capsule import Classifier
from tests.support import ROOT, made_up_rows, tiny_tokenizer, write_csv

pytestmark = pytest.mark.slow


def example(name):
    return runpy.run_path(str(ROOT / "examples" / name))


def test_a_plain_trainer_gives_a_model_that_the_package_loads(backbone, tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    table = write_csv(tmp_path / "rows.csv", [("id", "text", "label"), *made_up_rows(20, 2, 1)])
    example("plain_trainer.py")["main"](str(table), str(tmp_path / "out"), str(backbone))
    classifier, name = Classifier.load(tmp_path / "out"), "encoder.layer.0.output.dense.weight"
    assert classifier.labels == ("not_hate", "hate")
    before = load_file(backbone / "model.safetensors")[name]
    assert not torch.equal(classifier.backend.model.roberta.get_parameter(name), before)


def test_a_new_head_is_saved_and_ignores_padding(backbone, tmp_path):
    script = example("new_head.py")
    script["main"](str(tmp_path), str(backbone))
    model = script["AttentionModel"].from_pretrained(tmp_path)
    saved = load_file(tmp_path / "model.safetensors")["head.score.weight"]
    assert torch.equal(model.head.score.weight, saved)
    alone, padded = (
        model(**tiny_tokenizer()(texts, padding=True, return_tensors="pt")).logits[0]
        for texts in (["sole"], ["sole", "oggi casa mare pane"])
    )
    torch.testing.assert_close(alone, padded)


def test_a_sentences_tree_and_couplings_are_drawn(adapter, tmp_path, capsys):
    example("head_states.py")["main"]("oggi sole casa", str(tmp_path / "a.png"), str(adapter))
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "'sole'" in capsys.readouterr().out
