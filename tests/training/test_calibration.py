import numpy as np
import pytest
from scipy.special import expit, softmax

from onlstm_capsule.files import read_json
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.scoring.reliability import calibration_error
from onlstm_capsule.training.calibration import fit_temperature
from onlstm_capsule.training.corpora import load_corpus
from onlstm_capsule.training.folds import split_fold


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


def test_a_run_stores_the_temperature_of_its_validation_fold(trained, tiny_recipe, corpora):
    settings = tiny_recipe("ami").data
    _, validation = split_fold(load_corpus(settings, corpora), settings, 1)
    classifier = Classifier.load(trained["ami"])
    texts, gold = [e.text for e in validation], [e.label for e in validation]
    logits = np.concatenate(classifier.window_logits(texts))
    recorded = read_json(trained["ami"] / "metrics.json")["calibration"]
    assert recorded["temperature"] == pytest.approx(fit_temperature(logits, gold), rel=1e-3) != 1
    expected = softmax(logits / recorded["temperature"], axis=1)
    assert classifier.probabilities(texts) == pytest.approx(expected, abs=1e-5)
    before = calibration_error(gold, softmax(logits, axis=1))
    assert recorded["error_before"]["validation"] == pytest.approx(before, abs=1e-5)
    assert (trained["ami"] / "learning-curves.png").read_bytes().startswith(b"\x89PNG")
