import json
import shutil

import datasets
import numpy as np
import pytest
from transformers import AutoModel, AutoTokenizer, pipeline
from transformers.pipelines.pt_utils import KeyDataset

from modeling_onlstm_capsule import register
from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.inference.classifier import Classifier
from tests.support import AWKWARD_TEXTS, CUES, FILLER, by_label, json_lines, made_up_rows

TEXTS = ["sole oggi", "casa " * 90 + "pioggia", "", "treno pioggia sera"]


def load_pipeline(folder):
    register()
    return AutoModel.from_pretrained(folder).to_pipeline(AutoTokenizer.from_pretrained(folder))


@pytest.fixture(scope="module")
def classify(trained):
    return load_pipeline(trained["haspeede2"])


def scores(results):
    return np.array(
        [[by_label(result)[label] for label in ("not_hate", "hate")] for result in results]
    )


def test_results_have_the_stock_pipelines_shapes(classify, monkeypatch):
    monkeypatch.setattr(classify.model.config, "calibration_temperature", 1.0)
    stock = pipeline("text-classification", model=classify.model, tokenizer=classify.tokenizer)
    assert type(stock) is not type(classify)

    def roughly(result):
        return json.loads(
            json.dumps(result), parse_float=lambda x: pytest.approx(float(x), abs=1e-4)
        )

    for inputs in ("sole", ["sole", "pioggia"], {"text": "sole", "text_pair": "casa"}):
        for options in (
            {},
            {"top_k": 1},
            {"top_k": None},
            {"top_k": None, "function_to_apply": "none"},
            {"function_to_apply": "sigmoid"},
        ):
            assert classify(inputs, **options) == roughly(stock(inputs, **options))


@pytest.mark.parametrize("batch_size", [1, 3, 64])
@pytest.mark.parametrize(
    "wrap",
    [
        list,
        tuple,
        iter,
        lambda texts: (text for text in texts),
        lambda texts: datasets.Dataset.from_dict({"text": texts, "id": range(len(texts))}),
        lambda texts: datasets.Dataset.from_dict({"text": texts})["text"],
        lambda texts: KeyDataset(datasets.Dataset.from_dict({"text": texts}), "text"),
    ],
)
def test_any_collection_gives_each_texts_own_scores(classify, wrap, batch_size):
    expected = scores(classify(text, top_k=None) for text in TEXTS)
    results = classify(wrap(TEXTS), top_k=None, batch_size=batch_size)
    np.testing.assert_allclose(scores(results), expected, atol=1e-5)


def test_a_generator_is_read_lazily(classify):
    texts = (text for text in ["sole"] * 50)
    next(iter(classify(texts)))
    assert len(list(texts)) > 40


def test_no_texts_give_no_results_and_a_non_text_an_error(classify):
    assert classify([]) == []
    with pytest.raises(ValueError, match="must be a string"):
        classify(["sole", None])


def test_the_end_of_a_long_text_counts_unless_truncation_is_asked(classify):
    def hate(text):
        return by_label(classify(text, top_k=None, batch_size=64))["hate"]

    calm, *_, alarming = sorted((f"{word} " * 30 for word in FILLER + CUES), key=hate)
    texts = [calm * 167, calm * 167 + alarming]
    assert hate(texts[0]) + 0.1 < hate(alarming) <= hate(texts[1]) + 1e-5
    cut = classify(texts, truncation=True)
    assert cut[0] == cut[1]


@pytest.mark.parametrize(
    "stored",
    [
        {"window_rule": "mean"},
        {"calibration_temperature": 2.5},
        {"neutral_label_id": 1},
        {"window_rule": "mean", "window_overlap": 0.9},
        {"sentence_window": 8},
    ],
)
def test_the_library_the_cli_and_the_pipeline_apply_stored_settings_alike(
    trained, tmp_path, cli, stored
):
    folder = shutil.copytree(trained["haspeede2"], tmp_path / "model")
    texts = [*AWKWARD_TEXTS, "pioggia " * 20 + "sole " * 150, "oggi sole casa mare pane. " * 4]
    texts[-1] += "pioggia sera treno libro oggi casa"
    library = Classifier.load(folder).probabilities(texts)
    for key, value in stored.items():
        write_json(folder / "config.json", read_json(folder / "config.json") | {key: value})
        before, library = library, Classifier.load(folder).probabilities(texts)
        assert np.abs(library - before).max() > 1e-3

    piped = load_pipeline(folder)(texts, top_k=None, batch_size=32)
    np.testing.assert_allclose(scores(piped), library, atol=1e-4)
    printed = cli("predict", folder, *(f"--text={text}" for text in texts)).out
    from_cli = [list(row["scores"].values()) for row in json_lines(printed)]
    np.testing.assert_allclose(from_cli, library, atol=1e-4)


@pytest.mark.parametrize(
    "form", [list, iter, lambda texts: KeyDataset([{"t": t} for t in texts], "t")]
)
def test_texts_share_batches_by_default_and_keep_their_order(classify, form):
    texts, sizes = [text for _, text, _ in made_up_rows(64, 2, 1)], []
    expected = scores(classify(text, top_k=None) for text in texts)
    with classify.model.register_forward_hook(lambda *own: sizes.append(len(own[-1].logits))):
        assert scores(classify(form(texts), top_k=None)) == pytest.approx(expected, abs=1e-4)
        assert len(sizes) <= 8
        sizes.clear()
        list(classify(form(texts), batch_size=3))
    assert max(sizes) == 3
