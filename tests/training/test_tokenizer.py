import subprocess
import sys

import pytest
from transformers import AutoTokenizer

from modeling_onlstm_capsule.tokenization import split_rules
from onlstm_capsule import Classifier
from onlstm_capsule.training.tokenizer import build_tokenizer


@pytest.fixture(scope="module")
def tokenizers(backbone, tmp_path_factory):
    """As built, as reloaded, and as saved and reloaded once more."""
    generations = [build_tokenizer(backbone)]
    for _ in range(2):
        folder = tmp_path_factory.mktemp("tokenizer")
        generations[-1].save_pretrained(folder)
        generations.append(AutoTokenizer.from_pretrained(folder))
    return generations


@pytest.mark.parametrize(
    ("text", "preprocessed"),
    [
        ("@Maria_99 oggi, @però!", "oggi, !"),
        ("(@a@b)", "()"),
        ("casa https://t.co/x?y=@z sera", "casa sera"),
        ("HTTP://A.IT e www.b.it", "e"),
        ("a@b.it tutt@ @ awww.che", "a@b.it tutt@ @ aw.che"),
        ("@user URL", ""),
        ("<b>s o l e</b> p10gg1a", "sole pioggia"),
    ],
)
def test_preprocessing_is_stored_with_the_tokenizer(tokenizers, backbone, text, preprocessed):
    expected = AutoTokenizer.from_pretrained(backbone)(preprocessed)["input_ids"]
    assert [tokenizer(text)["input_ids"] for tokenizer in tokenizers] == [expected] * 3


@pytest.mark.slow
def test_a_trained_models_tokenizer_loads_without_a_warning_about_its_type(trained):
    # In a process of its own, since other tests have registered the models in this one.
    code = "import sys, onlstm_capsule.training.tokenizer as t; t.build_tokenizer(sys.argv[1])"
    command = [sys.executable, "-c", code, trained["haspeede2"]]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "model of type" not in result.stderr


def test_offsets_point_into_the_original_text(tokenizers):
    text = "\u200b<p>@anna p10gg1a &egrave; https://a.it <b>s\u0336ole</b></p>"
    encoded = tokenizers[1](text, return_offsets_mapping=True, add_special_tokens=False)
    spans = dict(zip(encoded.tokens(), encoded["offset_mapping"], strict=True))
    assert [text[slice(*spans[word])].strip() for word in ("▁pioggia", "▁sole")] == [
        "p10gg1a",
        "s\u0336ole",
    ]


def test_a_trained_model_passes_its_rules_on_once(adapter, trained):
    for model, lower in ((adapter, True), (trained["ami"], False)):
        tokenizer = build_tokenizer(model)
        assert (tokenizer("SOLE") == tokenizer("sole")) == lower
        assert split_rules(tokenizer) == split_rules(
            Classifier.load(model, fp32=True).backend.tokenizer
        )
