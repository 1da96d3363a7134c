"""Fewer layers, and a vocabulary without other scripts' words."""

import pytest
from transformers import AutoTokenizer, XLMRobertaModel, XLMRobertaTokenizer

from onlstm_capsule import Classifier
from onlstm_capsule.errors import InputError
from onlstm_capsule.exporting.export import export
from onlstm_capsule.training.run import train
from tests.support import PIECES, built

pytestmark = pytest.mark.slow


def test_the_lower_layers_are_kept_with_their_adapters(tiny_recipe, adapter):
    start = (f"model.backbone={adapter}", "adapter.rank=4", "training.frozen_layers=1")
    whole, cut = (
        built(recipe, ["a", "b"], True).roberta.encoder.state_dict()
        for recipe in (tiny_recipe("moderation", *start, f"model.layers={n}") for n in (4, 2))
    )
    assert {key.split(".")[1] for key in cut} == {"0", "1"} and any("lora_B" in key for key in cut)
    assert all(weight.equal(whole[key]) for key, weight in cut.items())
    with pytest.raises(InputError, match=r"model\.layers can be at most 4"):
        built(tiny_recipe("moderation", "model.layers=5"), ["a", "b"])


def test_other_scripts_are_spelt_out_in_every_form_of_the_model(
    tiny_recipe, backbone, corpora, cli, tmp_path
):
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁да", "д", "а", "▁già", *PIECES[:-4], "<mask>"]  # noqa: RUF001
    tokenizer = XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in pieces])
    tokenizer.save_pretrained(base := tmp_path / "base")
    XLMRobertaModel.from_pretrained(backbone).save_pretrained(base)
    changes = ("model.latin_only=true", "model.layers=2", "model.head.num_feature_layers=1")
    recipe = tiny_recipe("ami", f"model.backbone={base}", "adapter.rank=4", *changes)
    train(recipe, tmp_path / "run", corpora)
    export(tmp_path / "run", tmp_path / "export", "fp32")
    assert cli("merge", tmp_path / "run", "--output", tmp_path / "merged").status == 0

    text, spelt = "già да sole", ["<s>", "▁già", "▁", "д", "а", "▁sole", "</s>"]  # noqa: RUF001
    expected = tuple(map(pieces.index, spelt))
    assert "▁да" in tokenizer.tokenize(text)
    for name in ("run", "export", "merged"):
        assert Classifier.load(tmp_path / name).windows([text]) == [[expected]]
    assert tuple(AutoTokenizer.from_pretrained(tmp_path / "merged")(text).input_ids) == expected
