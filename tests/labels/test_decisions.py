from types import SimpleNamespace

import numpy as np
import pytest

from onlstm_capsule.adapting.site_labels import read_site_labels
from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.reader import LabelReader
from onlstm_capsule.labels.tasks import task_for
from onlstm_capsule.tables.columns import ReadOptions
from tests.support import INPUTS, rule_of, write_csv

LABELS = ["toxicity", "hate", "misogyny"]
MODEL = SimpleNamespace(rule=rule_of(task_for(LABELS, multi_label=True)), labels=LABELS)
OK, TOXIC = dict.fromkeys(LABELS, 0), {"toxicity": 1}


def known(*files, options=None, labels=None):
    """For each row, the labels that are known."""
    paths = [INPUTS / "decisions" / own for own in files]
    found = read_site_labels(paths, MODEL, options or ReadOptions(), labels or LabelReader())
    return [
        {label: flag for label, flag in zip(found.labels, row, strict=True) if not np.isnan(flag)}
        for row in found.table
    ]


def test_an_approval_is_a_no_for_every_label_and_a_rejection_a_yes_for_one():
    rows = known("approvals.csv")
    assert rows[0] == OK and rows[30] == TOXIC


def test_for_each_label_the_last_decision_counts():
    assert known("two-attributes.csv") == [
        {"toxicity": 1, "hate": 0, "misogyny": 0},
        OK,
        {"toxicity": 1, "hate": 1},
    ]


def test_a_row_marked_with_one_label_says_nothing_of_the_others(tmp_path):
    table = write_csv(tmp_path / "a.csv", [("text", "label"), ("a", "hate"), ("b", "ok")])
    assert known(table) == [{"hate": 1}, OK]


def test_a_column_of_approvals_is_turned_round():
    options = ReadOptions(label_columns=["approvato"])
    assert known("approved-column.csv", options=options) == known("plain.csv")


def test_files_are_pooled_before_they_are_checked():
    assert known("plain.csv", "all-ok.csv") == [OK] * 8 + [TOXIC] * 8 + [OK] * 8


@pytest.mark.parametrize(
    ("file", "slip", "meant"),
    [("misspelt-label.csv", "toxicty", "toxicity"), ("ok-with-a-stop.csv", "ok.", "ok")],
)
def test_a_near_miss_is_refused_with_the_way_out(file, slip, meant):
    with pytest.raises(InputError, match=f"--map '{slip}={meant}'"):
        known(file)
    assert known(file, labels=LabelReader(mapping={slip: meant})) == known("plain.csv")


def test_a_feedback_file_without_a_decision_yet_is_passed_over(tmp_path):
    (empty := tmp_path / "decisions.csv").touch()
    assert known("plain.csv", empty) == known("plain.csv")
    with pytest.raises(InputError, match="no row is labelled"):
        known(empty)
