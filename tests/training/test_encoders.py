"""Encoders that are not XLM-RoBERTa."""

import string

import pytest
import torch
import transformers

from onlstm_capsule import Classifier
from onlstm_capsule.errors import InputError
from onlstm_capsule.training.run import train
from tests.support import AWKWARD_TEXTS, BACKBONE, CUES, FILLER, built, by_label, tiny_tokenizer

pytestmark = pytest.mark.slow


def word_pieces():
    letters = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *FILLER, *CUES, *letters]
    return transformers.BertTokenizer(vocab={word: index for index, word in enumerate(words)})


KINDS = {
    "bert": ("bert", word_pieces),
    "bert with XLM-R's vocabulary": ("bert", tiny_tokenizer),
    "camembert": ("camembert", tiny_tokenizer),
}


def save_encoder(kind, folder):
    torch.manual_seed(0)
    model_type, tokenizer = KINDS[kind]
    config = transformers.AutoConfig.for_model(model_type, **BACKBONE)
    (model := transformers.AutoModel.from_config(config).eval()).save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return model, tokenizer()


@pytest.mark.parametrize("kind", KINDS)
def test_a_converted_encoder_keeps_its_hidden_states(tiny_recipe, tmp_path, kind):
    original, tokenizer = save_encoder(kind, tmp_path)
    recipe = tiny_recipe("haspeede2", f"model.backbone={tmp_path}")
    model = built(recipe, ["not_hate", "hate"]).eval()
    longest = "sole " * (126 if kind == "camembert" else 128)
    batch = tokenizer([longest, "oggi pioggia"], padding=True, return_tensors="pt")
    ours, real = model(**batch, output_hidden_states=True), batch["attention_mask"].bool()
    expected = original(**batch).last_hidden_state
    torch.testing.assert_close(ours.hidden_states[-1][real], expected[real])


@pytest.mark.parametrize("recipe", ["haspeede2", "ami"])
@pytest.mark.parametrize("kind", ["bert", "camembert"])
def test_both_heads_train_merge_export_and_load(tiny_recipe, corpora, cli, tmp_path, kind, recipe):
    save_encoder(kind, base := tmp_path / "base")
    changes = [f"model.backbone={base}", "adapter.rank=2", "training.epochs=1"]
    train(tiny_recipe(recipe, *changes), run := tmp_path / "run", corpora)
    merged = tmp_path / "merged"
    assert cli("merge", run, "--output", merged).status == 0
    assert cli("export", run, "--output", tmp_path / "onnx", "--precision", "fp32").status == 0
    texts = [*AWKWARD_TEXTS[:-1], "oggi [PAD] casa treno " * 20]
    expected = [
        pytest.approx(own.scores, abs=1e-4)
        for own in Classifier.load(run, fp32=True).predict(texts)
    ]
    assert [own.scores for own in Classifier.load(tmp_path / "onnx").predict(texts)] == expected
    for folder in (merged, run):
        classify = transformers.pipeline("text-classification", str(folder), trust_remote_code=True)
        assert [by_label(own) for own in classify(texts, top_k=None, batch_size=4)] == expected


def test_another_kind_of_model_is_refused(tiny_recipe, tmp_path):
    transformers.GPT2Config().save_pretrained(tmp_path)
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(InputError, match="XLM-RoBERTa, BERT or CamemBERT"):
        built(tiny_recipe("ami", f"model.backbone={tmp_path}"), ["ok", "hate"])
