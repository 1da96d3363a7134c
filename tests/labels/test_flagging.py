"""Which labels hold a comment, and the other services' names for them."""

import numpy as np
import pytest

from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule.labels.attributes import resolve_attributes
from onlstm_capsule.labels.flagging import FlagRule, Overrides
from onlstm_capsule.labels.matching import infer_task, match
from onlstm_capsule.labels.reader import LabelReader
from onlstm_capsule.labels.tasks import task_for
from onlstm_capsule.tables.reader import read_rows
from tests.support import json_lines, write_csv

LABELS = ("toxicity", "insult", "profanity", "threat", "hate", "misogyny")


def verdict(**overrides):
    scorer = Scorer("sigmoid", thresholds=(0.6,) * len(LABELS))
    return FlagRule.choose(task_for(LABELS, multi_label=True), scorer, Overrides(**overrides))


def scores(**high):
    return np.array([high.get(label, 0.1) for label in LABELS])


@pytest.mark.parametrize("label", LABELS)
def test_every_label_counts_unless_positive_leaves_it_out(label):
    own = scores(**{label: 0.9})
    narrowed = verdict(positive=tuple(other for other in LABELS if other != "profanity"))
    assert verdict().is_flagged(own) and narrowed.is_flagged(own) == (label != "profanity")
    toxicity = resolve_attributes(narrowed, {})["TOXICITY"].score(own)
    assert toxicity == (0.1 if label == "profanity" else 0.9)


def test_a_threshold_replaces_only_those_of_the_positive_labels():
    target = verdict(positive=("Hate", "threat"), threshold=0.2)
    assert target.thresholds == dict.fromkeys(LABELS, 0.6) | {"hate": 0.2, "threat": 0.2}
    assert resolve_attributes(target, {})["violence"].is_flagged(scores(threat=0.3))
    assert target.as_options(0.2) == "--threshold 0.2 --positive threat --positive hate"


@pytest.mark.parametrize(
    ("high", "flagged"),
    [
        ("toxicity insult", "TOXICITY INSULT harassment"),
        ("profanity", "TOXICITY PROFANITY"),
        ("misogyny", "TOXICITY IDENTITY_ATTACK hate"),
        ("toxicity hate", "TOXICITY SEVERE_TOXICITY IDENTITY_ATTACK hate harassment"),
        ("threat hate", "TOXICITY THREAT IDENTITY_ATTACK violence hate hate/threatening"),
        (
            "toxicity threat",
            "TOXICITY SEVERE_TOXICITY THREAT violence harassment harassment/threatening",
        ),
    ],
)
def test_each_attribute_needs_its_labels(high, flagged):
    own = scores(**dict.fromkeys(high.split(), 0.9))
    attributes = resolve_attributes(verdict(), {})
    assert {name for name, a in attributes.items() if a.is_flagged(own)} == {*flagged.split()}
    assert {name for name, a in attributes.items() if a.score(own) > 0.5} == {*flagged.split()}


def test_predict_takes_several_positive_labels_with_no_threshold(cli, adapter, tagged):
    options = ("--positive", "hate", "--positive", "misogyny")
    rows = json_lines(cli("predict", adapter, tagged.with_suffix(".csv"), *options).out)
    expected = [bool({"hate", "misogyny"} & {*row["labels"]}) for row in rows]
    assert [row["flagged"] for row in rows] == expected != [bool(row["labels"]) for row in rows]


def gold_in(tmp_path, table):
    rows = read_rows(write_csv(tmp_path / "a.csv", table))
    matched = match(LabelReader().read([rows], verdict()), verdict())
    return matched.gold, matched.matrix.unlabelled


def test_a_file_with_some_labels_says_nothing_of_the_others_nor_of_a_blank_row(tmp_path):
    table = [("text", "toxicity", "hate"), ("a", 1, 0), ("b", 0, 1), ("c", 0, 0), ("d", "", "")]
    expected = [(t, None, None, None, h, None) for t, h in ((1, 0), (0, 1), (0, 0))]
    assert gold_in(tmp_path, table) == (expected, 1)


def test_a_picked_label_leaves_the_others_unknown_and_ok_denies_them_all(tmp_path):
    table = [("text", "label"), ("a", "toxicity"), ("b", "hate"), ("c", "ok"), ("d", "")]
    expected = [(1, *[None] * 5), (*[None] * 4, 1, None), (0,) * 6]
    assert gold_in(tmp_path, table) == (expected, 1)


def test_a_blank_is_harmless_where_a_file_has_no_other_way_to_say_so(tmp_path):
    table = [("text", "label"), ("a", "toxicity"), ("b", "hate"), ("c", "")]
    matrix = LabelReader(multi_label=True).read([read_rows(write_csv(tmp_path / "a.csv", table))])
    assert infer_task(matrix, True)[1] == [(0, 1), (1, 0), (0, 0)]
