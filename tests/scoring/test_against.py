import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from onlstm_capsule import Classifier
from onlstm_capsule.scoring.contrast import contrast
from onlstm_capsule.scoring.thresholds import for_count
from tests.support import json_lines, made_up_rows, write_csv

ROWS = list(made_up_rows(40, 2, 6))
TEXTS = [text for _, text, _ in ROWS]
# A few are wrong, so that no figure is simply 1.
GOLD = [kind ^ (n % 7 == 0) for n, (_, _, kind) in enumerate(ROWS)]
THEIRS = np.random.default_rng(0).random(40).round(2)


def table(tmp_path, **columns):
    rows = zip(TEXTS, *columns.values(), strict=True)
    return write_csv(tmp_path / "rows.csv", [("text", *columns), *rows])


def evaluated(cli, *arguments):
    result = cli("evaluate", *arguments, "--json")
    assert result.status == 0, result.err
    return json.loads(result.out)


def test_a_files_labels_are_mapped_and_ranked(cli, trained, tmp_path):
    model = trained["haspeede2"]
    file = table(tmp_path, label=[["Passa", "Blocca"][flag] for flag in GOLD])
    assert cli("evaluate", model, file).status == 2
    found = evaluated(cli, model, file, "--map", "passa=not_hate", "--map", "blocca=hate")
    scores = (classifier := Classifier.load(model)).probabilities(TEXTS)[:, 1]
    assert found["auc"] == pytest.approx(roc_auc_score(GOLD, scores))
    assert found["average_precision"] == pytest.approx(average_precision_score(GOLD, scores))
    assert found["digest"] == classifier.digest


def test_a_column_is_mapped_to_one_of_several_labels(cli, adapter, tmp_path):
    found = evaluated(cli, adapter, table(tmp_path, odio=GOLD), "--map", "odio=hate")
    scores = Classifier.load(adapter).probabilities(TEXTS)[:, 1]
    assert found["auc"] == pytest.approx(roc_auc_score(GOLD, scores))


def test_two_models_differ_by_their_own_figures(cli, trained, adapter, tmp_path):
    file, models = table(tmp_path, label=GOLD), (adapter, trained["haspeede2"])
    ours, theirs = (evaluated(cli, model, file) for model in models)
    against = evaluated(cli, models[0], file, "--against", models[1])["against"]
    auc = against["contrast"]["auc"]
    assert auc["difference"] == pytest.approx(ours["auc"] - theirs["auc"])
    assert auc["interval"][0] < auc["difference"] < auc["interval"][1]
    first, second = (Classifier.load(model).predict(TEXTS) for model in models)
    pairs = zip(TEXTS, first, second, strict=True)
    differing = {text for text, a, b in pairs if bool(a.labels) != (b.label == "hate")}
    assert {row["text"] for row in against["disagreements"]} == differing != set()


def test_a_column_of_scores_gives_the_threshold_that_holds_back_as_many(cli, adapter, tmp_path):
    file = table(tmp_path, Perspective=[str(score).replace(".", ",") for score in THEIRS])
    against = evaluated(cli, adapter, file, "--against", "perspective")["against"]
    assert against["other_flagged"] == (THEIRS >= 0.8).sum() and against["contrast"] is None
    scored = cli("predict", adapter, file, "--threshold", against["matching_threshold"])
    assert sum(row["flagged"] for row in json_lines(scored.out)) == against["other_flagged"]


def test_a_missing_score_is_counted_and_a_bad_one_named(cli, adapter, tmp_path):
    file, page = table(tmp_path, label=GOLD, old=["", *THEIRS[1:]]), tmp_path / "report.html"
    result = cli("evaluate", adapter, file, "--against", "old", "--report", page)
    assert "no score for them: 1 rows" in result.out and "Against old" in page.read_text()
    result = cli("evaluate", adapter, table(tmp_path, old=[87, *THEIRS[1:]]), "--against", "old")
    assert result.status == 2 and "old must be a score from 0 to 1, got '87'" in result.err


def test_the_contrast_agrees_with_scikit_learn_despite_ties():
    other = THEIRS.round(1)
    found = contrast(np.array(GOLD), (THEIRS, THEIRS > 0.5), (other, other > 0.2))
    assert found.auc.theirs == pytest.approx(roc_auc_score(GOLD, other))
    assert found.macro_f1.ours == pytest.approx(f1_score(GOLD, THEIRS > 0.5, average="macro"))


@given(st.lists(st.floats(0.001, 0.999), min_size=1, max_size=30, unique=True), st.data())
def test_a_matching_threshold_flags_just_that_many(scores, data):
    count = data.draw(st.integers(0, len(scores)))
    assert (np.array(scores) >= for_count(np.array(scores), count)).sum() == count
