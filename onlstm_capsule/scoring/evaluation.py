"""Everything that `evaluate` finds."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score, roc_auc_score

from onlstm_capsule.errors import InputError, first_line
from onlstm_capsule.inference.classifier import load
from onlstm_capsule.labels.columns import NoGold
from onlstm_capsule.labels.flagging import FlagRule, Overrides
from onlstm_capsule.labels.matching import Matched, match
from onlstm_capsule.labels.reader import LabelReader
from onlstm_capsule.models.model import Model
from onlstm_capsule.models.trained_texts import digests, read_digests
from onlstm_capsule.scoring import against as others
from onlstm_capsule.scoring.against import Against
from onlstm_capsule.scoring.direction import check_directions
from onlstm_capsule.scoring.holding import Held, hold_share
from onlstm_capsule.scoring.report import Report, build_report, report_on_scores
from onlstm_capsule.tables.rows import Row

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ranking:
    """How well scores order the rows. Both are None without rows of both kinds."""

    auc: float | None
    average_precision: float | None


@dataclass(frozen=True)
class Overlap:
    """How many of the rows the model learnt, and its score on the others."""

    rows: int
    score_without: float | None


@dataclass(frozen=True)
class Scored:
    """A model's scores on labelled rows, and the figures that follow from them.

    `ranking` is that of the flag score, and `by_label` that of each harmful label's.
    """

    matched: Matched
    probabilities: NDArray
    given: NDArray
    report: Report
    ranking: Ranking
    by_label: dict[str, Ranking]
    overlap: Overlap | None

    @property
    def flagging(self) -> tuple[NDArray, NDArray]:
        """Of the rows whose verdict is known, which should be flagged, and their flag scores."""
        rule, judged = self.matched.rule, self.matched.is_judged
        scores = rule.flag_scores(self.probabilities)
        return rule.is_positive(self.matched.gold)[judged], scores[judged]


@dataclass(frozen=True)
class Evaluation:
    """All that `evaluate` found.

    `scored` is None for a file without labels, which can only be compared.
    """

    model: str
    digest: str
    scored: Scored | None
    against: Against | None
    rule: FlagRule
    held: Held | None
    # Which of the labelled rows the thresholds of `held` flag, for the labels that the file judges.
    held_flags: NDArray | None = None


def evaluate(
    model: Model,
    rows: Sequence[Row],
    overrides: Overrides,
    reader: LabelReader,
    against: str | None = None,
    against_threshold: float | None = None,
    fp32: bool = False,
    hold: float | None = None,
) -> Evaluation:
    """Score a model on a file's rows, and compare the result with their labels.

    The rows need no labels if `hold` asks for the thresholds that hold that share of them, or if
    `against` names another model or a column of scores to compare with.
    """
    classifier = load(model, overrides, fp32=fp32)
    flagging, matched, every = classifier.rule, None, rows
    try:
        matched = match(reader.read([rows], flagging), flagging)
        rows, flagging = matched.matrix.rows, matched.flagging
    except InputError as error:
        if hold is None and (against is None or not isinstance(error, NoGold)):
            raise
        cause = "The file has no labels." if isinstance(error, NoGold) else first_line(error)
        logger.info("%s Only the flags are counted.", cause)
    check_directions(matched.matrix.unsettled if matched else (), classifier)
    labels = tuple(flagging.labels) if flagging.is_narrowed or len(flagging.indices) == 1 else ()
    for_other = replace(overrides, positive=labels).with_thresholds(against_threshold)
    # First, so that a bad column is found before the slow part.
    theirs = against and others.other_flags(against, rows, for_other, fp32)
    texts = [row.text for row in (rows if hold is None else every)]
    probabilities, held, held_flags = classifier.probabilities(texts, progress=True), None, None
    if hold is not None:
        held = hold_share(classifier.rule, probabilities, hold)
        by_text = dict(zip(texts, probabilities, strict=True))
        probabilities = np.array([by_text[row.text] for row in rows])
        holding = replace(overrides, positive=tuple(flagging.labels)).with_thresholds(
            held.thresholds
        )
        held_flags = FlagRule.choose(classifier.task, classifier.scorer, holding).flags(
            probabilities
        )
    scored = _score(model, matched, probabilities) if matched else None
    comparison = None
    if theirs:
        ours = flagging.flag_scores(probabilities), flagging.flags(probabilities)
        comparison = others.compare(rows, matched.verdicts if matched else None, ours, *theirs)
    return Evaluation(
        model.short_name, classifier.digest, scored, comparison, classifier.rule, held, held_flags
    )


def _score(model: Model, matched: Matched, probabilities: NDArray) -> Scored:
    rule = matched.rule
    gold: Any = matched.gold
    scores, given = matched.view(probabilities)
    table = (
        np.array(gold, dtype=float)
        if rule.task.multi_label
        else np.eye(len(rule.task.labels))[gold]
    )
    return Scored(
        matched,
        scores,
        given,
        report_on_scores(gold, scores, given, rule.task),
        _ranking(matched.verdicts, rule.flag_scores(scores)),
        {rule.task.labels[i]: _ranking(table[:, i], scores[:, i]) for i in rule.indices},
        _overlap(model, matched, given),
    )


def _ranking(truth: NDArray, scores: NDArray) -> Ranking:
    known = ~np.isnan(truth)
    if len(np.unique(truth := truth[known])) < 2:
        return Ranking(None, None)
    return Ranking(
        float(roc_auc_score(truth, scores[known])),
        min(float(average_precision_score(truth, scores[known])), 1.0),
    )


def _overlap(model: Model, matched: Matched, given: NDArray) -> Overlap | None:
    if (learnt := read_digests(model)) is None:
        logger.info("Only a run's folder knows its training texts, so no overlap is checked.")
        return None
    is_new = ~np.isin(digests(row.text for row in matched.matrix.rows), learnt)
    gold: Any = list(compress(matched.gold, is_new))
    score = build_report(gold, given[is_new], matched.rule.task).score if gold else None
    return Overlap(int((~is_new).sum()), score)
