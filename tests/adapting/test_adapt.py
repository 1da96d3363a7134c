import json
import random

import numpy as np
import pytest

from onlstm_capsule import Classifier
from onlstm_capsule.adapting.features import Features
from onlstm_capsule.adapting.regression import Evidence, fit_line
from onlstm_capsule.files import read_json
from tests.support import AWKWARD_TEXTS, FILLER, made_up_rows, write_csv

pytestmark = pytest.mark.slow


def policy_table(path, heading, count=80, names=(0, 1)):
    """This site lets `sole` pass, which the models flag as toxic, and rejects `tuono`."""
    rows = [(i, text, names[kind == 2]) for i, text, kind in made_up_rows(count, 3, 7)]
    return write_csv(path, [("id", "text", heading), *rows])


FRESH = [(text, kind == 2) for _, text, kind in made_up_rows(30, 3, 8)]
TEXTS, REJECTED = ([row[part] for row in FRESH] for part in (0, 1))


def test_a_known_label_is_fitted_again_and_the_others_stay(cli, adapter, tmp_path):
    table = policy_table(tmp_path / "labels.csv", "Toxicity", 150)
    result = cli("adapt", adapter, table, "--output", tmp_path / "out")
    assert "toxicity: fitted again. 50 of 150" in result.out and "model beats the one" in result.out
    start, adapted = (
        Classifier.load(adapter, fp32=True),
        Classifier.load(tmp_path / "out", fp32=True),
    )
    assert ["toxicity" in own.labels for own in adapted.predict(TEXTS)] == REJECTED
    before, after = (own.probabilities(AWKWARD_TEXTS)[:, 1:] for own in (start, adapted))
    assert after == pytest.approx(before, abs=1e-4)
    assert adapted.rule.thresholds["hate"] == start.rule.thresholds["hate"]


def test_a_new_label_is_added_and_the_output_is_a_model_like_any_other(cli, adapter, tmp_path):
    table = policy_table(tmp_path / "labels.csv", "esito", names=("ok", "spam"))
    out = tmp_path / "out"
    result = cli("adapt", adapter, table, "--label-column", "esito", "--output", out, "--json")
    assert json.loads(result.out)["spam"]["is_new"]
    adapted = Classifier.load(out, fp32=True)
    assert adapted.labels == ("toxicity", "hate", "misogyny", "spam")
    assert ["spam" in own.labels for own in adapted.predict(TEXTS)] == REJECTED
    assert cli("merge", out, "--output", tmp_path / "merged").status == 0
    assert cli("export", out, "--output", tmp_path / "onnx", "--precision", "fp32").status == 0
    for name in ("merged", "onnx"):
        scores = Classifier.load(tmp_path / name).probabilities(AWKWARD_TEXTS)
        assert scores == pytest.approx(adapted.probabilities(AWKWARD_TEXTS), abs=1e-4)
    evaluated = cli("evaluate", out, table, "--label-column", "esito", "--positive", "spam")
    assert "trained on 80 of these rows" in evaluated.out
    again = cli("adapt", out, table, "--label-column", "esito", "--output", tmp_path / "again")
    assert again.status == 0 and "has already learnt 80" in again.err


def test_a_checkpoint_with_exclusive_classes_gains_one(cli, trained, tmp_path):
    names = ("not_hate", "hate", "spam")
    rows = [(text, names[kind]) for _, text, kind in made_up_rows(150, 3, 7)]
    table = write_csv(tmp_path / "labels.csv", [("text", "label"), *rows])
    assert cli("adapt", trained["haspeede2"], table, "--output", tmp_path / "out").status == 0
    given = [own.label for own in Classifier.load(tmp_path / "out", fp32=True).predict(TEXTS)]
    assert np.mean(np.array(given) == names * 10) >= 0.8


def test_labels_that_are_noise_are_not_said_to_help(cli, adapter, tmp_path):
    generator = random.Random(0)
    rows = [(" ".join(generator.choices(FILLER, k=6)), generator.randint(0, 1)) for _ in range(60)]
    table = write_csv(tmp_path / "labels.csv", [("text", "hate"), *rows])
    result = cli("adapt", adapter, table, "--output", tmp_path / "out")
    assert "not shown to beat" in result.out


def test_a_refusal_loses_nothing(cli, adapter, exported, tmp_path):
    table, out = policy_table(tmp_path / "labels.csv", "hate", 30), tmp_path / "out"
    few = policy_table(tmp_path / "few.csv", "spam", 6)
    assert cli("adapt", adapter, table, "--output", out).status == 0
    (out / "notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in out.iterdir()}
    for arguments, cause in (
        ((adapter, table, "--output", out), "--overwrite"),
        (
            (adapter, few, "--label-column", "spam", "--output", out, "--overwrite"),
            "needs 3 of each",
        ),
        ((out, table, "--output", out, "--overwrite"), "is the model itself"),
        ((exported["ami"], table, "--output", out, "--overwrite"), "Adapt the model that"),
        ((adapter, table, "--output", tmp_path, "--overwrite"), "not an adapted model"),
    ):
        result = cli("adapt", *arguments)
        assert result.status == 2 and cause in result.err
    assert {path: path.read_bytes() for path in out.iterdir()} == before
    assert cli("adapt", adapter, table, "--output", out, "--overwrite").status == 0
    assert (out / "notes.txt").read_text() == "mine"


def test_a_long_text_is_learnt_from_the_window_that_decides_it():
    truth = np.arange(40) % 2
    # Each text has two windows. Only the second, where the model already leans, tells them apart.
    hidden = [np.array([[0.0], [2.0 * flag - 1]]) for flag in truth]
    features = Features(hidden, [np.array([[-9.0], [0.0]])] * 40)
    line = fit_line(features, Evidence(truth, np.ones(40), np.zeros(40, bool)), np.ones(1))
    assert [own.max() > 0 for own in line.logits(features)] == truth.astype(bool).tolist()


def test_with_many_rows_the_adapter_is_trained_if_that_wins(cli, adapter, tmp_path, monkeypatch):
    monkeypatch.setattr("onlstm_capsule.adapting.adapt.FEWEST_TO_TUNE", 100)
    monkeypatch.setattr("onlstm_capsule.adapting.tuning._RATE", 5e-3)
    monkeypatch.setattr("onlstm_capsule.adapting.tuning._EPOCHS", 4)
    # The starting model has learnt to overlook this word, so its features hardly show it.
    rows = [(text, int("mare" in text)) for _, text, _ in made_up_rows(700, 3, 7)]
    table = write_csv(tmp_path / "labels.csv", [("text", "spam"), *rows])
    result = cli("adapt", adapter, table, "--label-column", "spam", "--output", tmp_path / "out")
    assert read_json(tmp_path / "out" / "adapt.json")["trained"] == "the adapter", result.err
    given = ["spam" in own.labels for own in Classifier.load(tmp_path / "out").predict(TEXTS)]
    assert np.mean(np.array(given) == ["mare" in text for text in TEXTS]) > 0.9
