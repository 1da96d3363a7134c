import numpy as np
import pytest
from scipy.special import expit, softmax
from transformers import pipeline

from onlstm_capsule.corpora.folds import split_fold
from onlstm_capsule.corpora.loading import load_corpus
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import read_json
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.scoring.reliability import calibration_error
from onlstm_capsule.training import results
from onlstm_capsule.training.calibration import (
    best_threshold,
    choose_temperature,
    fit_temperature,
    fit_thresholds,
)
from onlstm_capsule.training.run import train


@pytest.mark.parametrize("temperature", [0.5, 3.0])
@pytest.mark.parametrize("multi_label", [False, True])
def test_the_temperature_that_made_the_labels_is_found(temperature, multi_label):
    generator = np.random.default_rng(0)
    true_logits = generator.normal(0, 2, (5000, 3))
    if multi_label:
        gold, activate = generator.binomial(1, expit(true_logits)), expit
    else:
        gold = (true_logits + generator.gumbel(size=true_logits.shape)).argmax(axis=1)
        activate = lambda logits: softmax(logits, axis=1)  # noqa: E731
    logits = true_logits * temperature
    fitted = fit_temperature(logits, gold)
    assert fitted == pytest.approx(temperature, rel=0.06)
    before, after = (calibration_error(gold, activate(logits / t)) for t in (1, fitted))
    assert after < 0.025 < before


def test_a_few_right_answers_do_not_make_a_model_certain():
    logits = np.array([[2.0, 0], [0, 2]] * 4)
    scores = softmax(logits / fit_temperature(logits, [0, 1] * 4), axis=1)
    assert scores.max() == pytest.approx(9 / 10, abs=1e-3)


def test_the_error_is_the_gap_of_each_bin_weighted_by_its_rows():
    probabilities = np.array([[0.9, 0.1]] * 4 + [[0.45, 0.55]])
    assert calibration_error([0, 0, 0, 1, 1], probabilities) == pytest.approx((4 * 0.15 + 0.45) / 5)


def test_a_temperature_that_raises_the_error_is_not_kept():
    logits, gold = np.array([[3.0, 0], [0, 3]] * 4), [0, 1] * 4
    worse = softmax(logits / fit_temperature(logits, gold), axis=1)
    assert calibration_error(gold, worse) > calibration_error(gold, softmax(logits, axis=1))
    assert choose_temperature(logits, gold) == 1


def test_a_threshold_follows_its_own_label_and_ignores_the_rows_that_do_not_know_it():
    scores = np.tile(np.linspace(0, 1, 401), (3, 1)).T
    gold = np.stack([scores[:, 0] >= 0.3, scores[:, 0] >= 0.7, np.full(401, np.nan)], axis=1)
    gold[::3, 0] = np.nan
    many = fit_thresholds(np.tile(scores, (20, 1)), np.tile(gold, (20, 1)))
    assert many == pytest.approx([0.3, 0.7, 0.5], abs=0.011)


def test_a_label_with_few_rows_keeps_near_the_default_threshold():
    scores = np.linspace(0, 1, 26)[:, None]
    assert best_threshold(scores[:, 0], scores[:, 0] > 0.82) > 0.8
    assert fit_thresholds(scores, scores > 0.82) == pytest.approx([0.57], abs=0.011)


def test_a_runs_calibration_is_in_its_weights(tiny_recipe, corpora, tmp_path, monkeypatch):
    recipe, scores = tiny_recipe("ami"), {}
    for temperature in (1.0, 2.5):
        monkeypatch.setattr(results, "choose_temperature", lambda *_, t=temperature: t)
        metrics = train(recipe, folder := tmp_path / str(temperature), corpora)
        assert metrics["calibration"]["temperature"] == temperature
        assert read_json(folder / "config.json")["calibration_temperature"] == 1
        scores[temperature] = Classifier.load(folder)
    _, validation = split_fold(load_corpus(recipe.data, corpora), recipe.data, 1)
    texts, gold = [e.text for e in validation], [e.label for e in validation]
    logits, calibrated = np.concatenate(scores[1].window_logits(texts)), scores[2.5]
    expected = softmax(logits / 2.5, axis=1)
    assert calibrated.probabilities(texts) == pytest.approx(expected, abs=1e-5)
    stock = pipeline(
        "text-classification", calibrated.backend.model, tokenizer=calibrated.backend.tokenizer
    )
    assert stock(texts[0])[0]["score"] == pytest.approx(expected[0].max(), abs=1e-5)
    errors = [calibration_error(gold, softmax(logits / t, axis=1)) for t in (1, 2.5)]
    recorded = metrics["calibration"]["error_before"], metrics["scores"]["validation"]
    assert [recorded[0]["validation"], recorded[1]["calibration_error"]] == pytest.approx(
        errors, abs=1e-5
    )
    assert (folder / "learning-curves.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("changes", [(), ("adapter.rank=4",)])
def test_offsets_reach_the_saved_logits(tiny_recipe, corpora, tmp_path, monkeypatch, changes):
    monkeypatch.setattr(results, "choose_temperature", lambda *_: 2.0)
    logits = []
    for offset in (0, -1.5):
        key = f"training.logit_offsets.Misogynous={offset}"
        train(tiny_recipe("ami", key, *changes), folder := tmp_path / str(offset), corpora)
        logits.append(Classifier.load(folder).window_logits(["oggi pioggia"])[0][0])
    assert logits[1] - logits[0] == pytest.approx([0, -0.75, 0], abs=1e-3)


def test_an_offset_of_an_unknown_label_is_refused_before_training(tiny_recipe, corpora, tmp_path):
    with pytest.raises(InputError, match="offsets name 'spam'"):
        train(tiny_recipe("ami", "training.logit_offsets.spam=1"), tmp_path / "run", corpora)
    assert not (tmp_path / "run").exists()


def test_weighing_a_miss_more_lowers_the_threshold():
    scores = np.linspace(0, 1, 2001)[:, None]
    gold = np.random.default_rng(0).random(scores.shape) < scores
    (plain,), (weighted,) = (fit_thresholds(scores, gold, weight) for weight in (1, 3))
    assert weighted < plain - 0.05
