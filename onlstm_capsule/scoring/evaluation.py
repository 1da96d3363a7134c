"""Everything that `evaluate` finds."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score, roc_auc_score

from onlstm_capsule.errors import InputError, first_line
from onlstm_capsule.inference.classifier import load
from onlstm_capsule.labels.cells import NoGold
from onlstm_capsule.labels.matching import Matched
from onlstm_capsule.labels.reader import LabelReader
from onlstm_capsule.labels.target import Overrides, Target
from onlstm_capsule.models.model import Model
from onlstm_capsule.models.trained_texts import digests, read_digests
from onlstm_capsule.scoring import against as others
from onlstm_capsule.scoring.against import Against
from onlstm_capsule.scoring.report import Report, build_report, report_on_scores
from onlstm_capsule.scoring.thresholds import for_count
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
    """`ranking` is that of the flag score, and `by_label` that of each harmful label's."""

    matched: Matched
    probabilities: NDArray
    given: NDArray
    report: Report
    ranking: Ranking
    by_label: dict[str, Ranking]
    overlap: Overlap | None

    @property
    def flagging(self) -> tuple[NDArray, NDArray]:
        """Which rows should be flagged, and their flag scores."""
        target, gold = self.matched.target, self.matched.labelled.gold
        return target.is_positive(gold), target.flag_scores(self.probabilities)


@dataclass(frozen=True)
class Held:
    """`threshold` holds `flagged` of all the file's `rows`, labelled or not."""

    threshold: float
    flagged: int
    rows: int


@dataclass(frozen=True)
class Evaluation:
    """`scored` is None for a file without labels, which can only be compared."""

    model: str
    digest: str
    scored: Scored | None
    against: Against | None
    flagging: Target
    held: Held | None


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
    classifier = load(model, overrides, fp32=fp32)
    flagging, matched, every = classifier.target, None, rows
    try:
        matched = reader.matched(rows, flagging)
        rows, flagging = matched.labelled.rows, matched.flagging
    except InputError as error:
        if hold is None and (against is None or not isinstance(error, NoGold)):
            raise
        cause = "The file has no labels." if isinstance(error, NoGold) else first_line(error)
        logger.info("%s Only the flags are counted.", cause)
    labels = tuple(flagging.labels) if flagging.is_narrowed or len(flagging.indices) == 1 else ()
    for_other = Overrides(overrides.neutral, labels, against_threshold)
    # First, so that a bad column is found before the slow part.
    theirs = against and others.other_flags(against, rows, for_other, fp32)
    texts = [row.text for row in (rows if hold is None else every)]
    probabilities, held = classifier.probabilities(texts, progress=True), None
    if hold is not None:
        scores = flagging.flag_scores(probabilities)
        threshold = min(for_count(scores, round(hold * len(texts))), 1.0)
        held = Held(threshold, int((scores >= threshold).sum()), len(texts))
        by_text = dict(zip(texts, probabilities, strict=True))
        probabilities = np.array([by_text[row.text] for row in rows])
    scored = _score(model, matched, probabilities) if matched else None
    comparison = None
    if theirs:
        ours = flagging.flag_scores(probabilities), flagging.flags(probabilities)
        comparison = others.compare(rows, scored.flagging[0] if scored else None, ours, *theirs)
    return Evaluation(model.short_name, classifier.digest, scored, comparison, flagging, held)


def _score(model: Model, matched: Matched, probabilities: NDArray) -> Scored:
    target = matched.target
    gold: Any = matched.labelled.gold
    scores, given = matched.view(probabilities)
    table = (
        np.array(gold, dtype=float)
        if target.task.multi_label
        else np.eye(len(target.task.labels))[gold]
    )
    return Scored(
        matched,
        scores,
        given,
        report_on_scores(gold, scores, given, target.task),
        _ranking(target.is_positive(gold), target.flag_scores(scores)),
        {target.task.labels[i]: _ranking(table[:, i], scores[:, i]) for i in target.indices},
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
    is_new = ~np.isin(digests(row.text for row in matched.labelled.rows), learnt)
    gold: Any = list(compress(matched.labelled.gold, is_new))
    score = build_report(gold, given[is_new], matched.target.task).score if gold else None
    return Overlap(int((~is_new).sum()), score)
