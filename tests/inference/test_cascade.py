"""A first model that passes on what it is unsure of."""

import copy
import shutil
from dataclasses import replace

import httpx
import numpy as np
import pytest

from modeling_onlstm_capsule.encoders import fold_temperature
from onlstm_capsule import Classifier
from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.inference.cascade import MARGIN, Cascade
from onlstm_capsule.inference.torch_classifier import TorchClassifier
from onlstm_capsule.labels.target import Overrides
from tests.support import by_label, json_lines, made_up_rows, running_server

TEXTS = list(dict.fromkeys(text for _, text, _ in made_up_rows(60, 3, 5)))


def student_of(model, temperature=0.9):
    """The same model, a little surer of everything."""
    student = TorchClassifier(copy.deepcopy(model.model), model.tokenizer)
    fold_temperature(student.model, temperature)
    return student


def score_at(log_odds):
    return 1 / (1 + np.exp(-log_odds))


@pytest.fixture(params=["classes", "labels"])
def model(request, trained, adapter):
    return Classifier.load(trained["ami"] if request.param == "classes" else adapter, fp32=True)


def test_a_text_gets_one_models_scores_whatever_its_neighbours(model):
    first = student_of(model)
    early, late = first.probabilities(TEXTS), model.probabilities(TEXTS)
    cascade = Cascade(first, model)
    cascade.margin = 0.1  # A tiny model is never very sure.
    scores = cascade.probabilities(TEXTS)
    cleared, passed_on = (np.abs(scores - own).max(axis=1) < 1e-5 for own in (early, late))
    assert (cleared != passed_on).all() and cleared.any() and passed_on.any()
    assert not any(model.target.is_flagged(row) for row in scores[cleared])
    alone = np.concatenate([cascade.probabilities([text]) for text in TEXTS])
    assert alone == pytest.approx(scores, abs=1e-5)


def test_the_margin_lies_under_each_threshold_in_use(adapter):
    model = Classifier.load(adapter, fp32=True)
    model.scorer = replace(model.scorer, thresholds=(0.5, 0.5, score_at(-1)))
    for threshold, label, bar in (
        (None, 0, 0),
        (None, 2, -1),
        (score_at(-5), 0, -5),
        (score_at(1), 1, 1),
    ):
        logits = np.full((3, 3), -20.0)
        logits[:, label] = [bar - MARGIN - 0.01, bar - MARGIN + 0.01, 20]
        model.with_overrides(Overrides(threshold=threshold))
        assert Cascade(model, model).is_unsure(logits).tolist() == [False, True, True]


def test_two_faint_classes_count_together(trained):
    cascade, share = Cascade(*[Classifier.load(trained["ami"])] * 2), score_at(-MARGIN)
    logits = np.log([[1 - 2 * each, each, each] for each in (0.45 * share, 0.55 * share)])
    assert cascade.is_unsure(logits).tolist() == [False, True]


def test_a_cleared_text_keeps_the_first_models_calibration(model):
    first = student_of(model)
    first.scorer = replace(first.scorer, calibration_temperature=3.0)
    cascade = Cascade(first, model)
    cascade.margin = -50
    assert cascade.probabilities(TEXTS) == pytest.approx(first.probabilities(TEXTS), abs=1e-5)


def test_words_are_weighed_by_one_model(model):
    cascade, text = Cascade(student_of(model, 0.2), model), "oggi pioggia pioggia casa"
    logits = model.window_logits([text])[0]
    assert cascade.marked_words(text, logits, 1) == model.marked_words(text, logits, 1) != []


@pytest.mark.slow
def test_predict_and_serve_take_a_first_model(cli, trained, exported):
    model, options = trained["ami"], ("--first", exported["ami"], "--threshold", "0.3")
    first = Classifier.load(exported["ami"])
    cascade = Cascade(first, Classifier.load(model).with_overrides(Overrides(threshold=0.3)))
    expected = [pytest.approx(own.scores, abs=1e-5) for own in cascade.predict(TEXTS)]
    assert all(
        [own.scores for own in alone.predict(TEXTS)] != expected
        for alone in (first, cascade.second)
    )
    printed = cli("predict", model, *options, *(f"--text={text}" for text in TEXTS)).out
    assert [row["scores"] for row in json_lines(printed)] == expected
    with running_server(model, *options) as (_, url), httpx.Client(trust_env=False) as client:
        answer = client.post(url, json={"inputs": TEXTS, "parameters": {"top_k": 3}}, timeout=60)
        explained = client.post(f"{url}/explain", json={"inputs": "oggi tuono"}, timeout=60).json()
    assert [by_label(own) for own in answer.json()] == expected
    assert explained["digest"] == cascade.digest != cascade.second.digest
    weights = [word.weight for word in cascade.second.explain("oggi tuono")]
    assert [word["weight"] for word in explained["explanation"]] == pytest.approx(weights, abs=1e-3)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("config.json", {"id2label": {0: "ok", 1: "spam", 2: "odio"}}, "has the labels ok, spam"),
        ("config.json", {"trained_on": []}, "learnt from ami data and --first did not"),
        ("tokenizer.json", {"normalizer": {"type": "Lowercase"}}, "vocabulary, text rules"),
        ("export.json", {"max_length": 16}, "max_length"),
    ],
)
def test_a_first_model_that_does_not_fit_is_refused(cli, exported, tmp_path, file, change, message):
    first = shutil.copytree(exported["ami"], tmp_path / "first")
    write_json(first / file, read_json(first / file) | change)
    result = cli("predict", exported["ami"], "--first", first, "--text", "sole")
    assert result.status == 2 and message in result.err
