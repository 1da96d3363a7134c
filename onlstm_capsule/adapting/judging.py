"""Setting an adapted model beside the one that it started from, on rows that it did not learn."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score

from modeling_onlstm_capsule.scores import DEFAULT_THRESHOLD
from onlstm_capsule.labels.flagging import FlagRule
from onlstm_capsule.labels.matrix import LabelMatrix
from onlstm_capsule.scoring.contrast import Contrast, contrast
from onlstm_capsule.scoring.direction import REVERSED_AUC
from onlstm_capsule.training.calibration import best_threshold

# With fewer rows of each kind, a best threshold or a lead is mostly luck.
FEWEST_TO_JUDGE = 20
# With this many of each kind, a threshold moves half way to the one that suits them best.
_HALF_WAY_ROWS = 50
MOST_PRECISION_LOST = 0.03
# A policy that trades one harm for another may fall to REVERSED_AUC, but not to this.
_SURELY_REVERSED_AUC = 0.15


@dataclass(frozen=True)
class LabelResult:
    """How the adapted model does on one label, beside the starting model.

    `can_tell` is whether enough of the rows were chosen by no model to trust `contrast`.
    """

    is_new: bool
    rows: int
    positives: int
    threshold: float
    contrast: Contrast
    can_tell: bool

    @property
    def beats(self) -> bool:
        """Whether the adapted model is shown to rank the rows better."""
        return self.can_tell and bool(self.contrast.auc and self.contrast.auc.interval[0] > 0)


def judge(
    start: FlagRule, decisions: LabelMatrix, before: NDArray, after: NDArray
) -> dict[str, LabelResult]:
    """Compare the adapted model with the starting one, label by label.

    `before` has the starting model's labels, and `after` the decided ones.
    """
    return {
        label: _judge_label(start, label, truth, decisions.is_fair, before, scores)
        for label, truth, scores in zip(decisions.labels, decisions.table.T, after.T, strict=True)
        if not np.isnan(truth).all()
    }


def _judge_label(
    start: FlagRule, label: str, truth: NDArray, is_fair: NDArray, before: NDArray, scores: NDArray
) -> LabelResult:
    """A new label is set against the starting model's flag for any label."""
    is_new, known = label not in start.task.labels, ~np.isnan(truth)
    theirs = start if is_new else start.about([start.task.labels.index(label)])
    fair_kinds = _of_each_kind(truth[is_fair])
    rows = known & is_fair if fair_kinds >= FEWEST_TO_JUDGE else known
    threshold = start.thresholds.get(label, DEFAULT_THRESHOLD)
    kinds = _of_each_kind(truth) if is_new else fair_kinds
    if start.task.multi_label and kinds >= FEWEST_TO_JUDGE:
        best = best_threshold(scores[rows], truth[rows])
        share = 1 if is_new else kinds / (kinds + _HALF_WAY_ROWS)
        threshold = round(threshold + share * (best - threshold), 2)
    figures = contrast(
        truth[rows] == 1,
        (scores[rows], scores[rows] >= threshold),
        (theirs.flag_scores(before[rows]), theirs.flags(before[rows])),
    )
    counts = int(known.sum()), int((truth == 1).sum())
    return LabelResult(is_new, *counts, threshold, figures, fair_kinds >= FEWEST_TO_JUDGE)


def _of_each_kind(truth: NDArray) -> int:
    return int(min((truth == 1).sum(), (truth == 0).sum()))


def verdict_precision(decisions: LabelMatrix, scores: NDArray) -> float | None:
    """Measure the average precision for having any label, where the fair rows can tell it."""
    has_any = (decisions.table == 1).any(axis=1)[decisions.is_fair]
    if _of_each_kind(has_any) < FEWEST_TO_JUDGE:
        return None
    return float(average_precision_score(has_any, scores[decisions.is_fair].max(axis=1)))


def fault(
    start: FlagRule,
    decisions: LabelMatrix,
    before: NDArray,
    after: NDArray,
    results: dict[str, LabelResult],
) -> str | None:
    """Explain why the held-out rows show the adapted model to be worse, or return None."""
    for label, result in results.items():
        auc = result.contrast.auc
        if not auc or not result.can_tell or result.is_new:
            continue
        truth = decisions.table[:, decisions.labels.index(label)]
        is_calmer = start.flags(before[truth == 1]).mean() < start.flags(before[truth == 0]).mean()
        if auc.theirs < (REVERSED_AUC if is_calmer else _SURELY_REVERSED_AUC):
            return f"the rows with {label} look far calmer than those without, as if reversed"
        if auc.interval[1] < -0.01:
            return f"its held-out AUC for {label} is {auc.ours:.3f}, down from {auc.theirs:.3f}"
    theirs = start.about(
        start.task.labels.index(k) for k in decisions.labels if k in start.task.labels
    )
    was = verdict_precision(
        decisions, (theirs if theirs.indices else start).flag_scores(before)[:, None]
    )
    now = verdict_precision(decisions, after)
    if was is not None and now is not None and now < was - MOST_PRECISION_LOST:
        return f"on held-out rows, its average precision is {now:.3f}, down from {was:.3f}"
    return None
