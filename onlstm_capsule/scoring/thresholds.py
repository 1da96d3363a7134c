"""The threshold that reaches a precision or a recall, and what it costs."""

import logging
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import beta, binomtest
from sklearn.metrics import precision_recall_curve

from onlstm_capsule.errors import InputError

logger = logging.getLogger(__name__)

# Under a tenth, since new rows are a sample too, and the best of many thresholds is taken.
RISK = 0.025


@dataclass(frozen=True)
class OperatingPoint:
    """The result of flagging each text whose score is at least `threshold`.

    The intervals are Wilson's, at 95%. A share of no texts is None, and so is the
    `threshold` where each label has its own.
    """

    threshold: float | None
    flagged: int
    precision: float | None
    recall: float | None
    precision_interval: tuple[float, float] | None
    recall_interval: tuple[float, float] | None


def operating_point(positive: NDArray, scores: NDArray, threshold: float) -> OperatingPoint:
    """Measure what flagging from a threshold gives."""
    return point_of_flags(positive, scores >= threshold, threshold)


def point_of_flags(
    positive: NDArray, flagged: NDArray, threshold: float | None = None
) -> OperatingPoint:
    """Measure the precision and the recall of some flags."""
    hits = int((flagged & positive).sum())
    precision, precision_interval = share_with_interval(hits, int(flagged.sum()))
    recall, recall_interval = share_with_interval(hits, int(positive.sum()))
    return OperatingPoint(
        threshold, int(flagged.sum()), precision, recall, precision_interval, recall_interval
    )


def for_precision(positive: NDArray, scores: NDArray, wanted: float) -> OperatingPoint:
    """Find the threshold with the best recall that should reach `wanted` on new rows."""
    _, recall, cuts = curve(positive, scores)
    flagged = len(scores) - np.searchsorted(np.sort(scores), cuts)
    hits = np.rint(recall * positive.sum())
    if not (reached := _lower_bound(hits, flagged) >= wanted).any():
        raise InputError(
            f"No threshold is sure enough to reach a precision of {wanted} on new rows. "
            + _advice(hits, flagged, wanted, len(scores))
        )
    best = np.flatnonzero(reached & (recall == recall[reached].max()))[-1]
    return operating_point(positive, scores, _round_down(cuts, best))


def for_recall(positive: NDArray, scores: NDArray, wanted: float) -> OperatingPoint:
    """Find the highest threshold that should reach `wanted` on new rows, or misses none."""
    _, recall, cuts = curve(positive, scores)
    total = np.full(len(cuts), positive.sum())
    hits = np.rint(recall * total)
    if not (reached := _lower_bound(hits, total) >= wanted).any():
        logger.warning(
            "This threshold misses none of these rows, but may not reach a recall of %s on new "
            "ones. %s",
            wanted,
            _advice(hits, total, wanted, len(scores)),
        )
        reached = hits == total
    return operating_point(positive, scores, _round_down(cuts, np.flatnonzero(reached)[-1]))


def is_sure_of_recall(positives: int, wanted: float) -> bool:
    """Tell whether finding all of so many harmful rows shows a recall of `wanted` on new ones."""
    return bool(_lower_bound(np.array(positives), np.array(positives)) >= wanted)


def for_count(scores: NDArray, count: int) -> float:
    """Find the threshold that flags `count` rows, or as near as tied scores allow."""
    cuts = np.append(np.unique(scores), max(1.0, np.nextafter(scores.max(), 2)))
    flagged = len(scores) - np.searchsorted(np.sort(scores), cuts)
    return _round_down(cuts, int(np.abs(flagged - count).argmin()))


def short_cut(scores: NDArray, threshold: float) -> float:
    """Give a threshold with few digits that flags the same rows."""
    flagged = (scores >= threshold).sum()
    rounded = (round(float(threshold), digits) for digits in range(2, 17))
    return next(
        (candidate for candidate in rounded if (scores >= candidate).sum() == flagged),
        float(threshold),
    )


def _lower_bound(part: NDArray, whole: NDArray) -> NDArray:
    """Clopper and Pearson's one-sided bound on a share."""
    return np.where(part > 0, beta.ppf(RISK, np.maximum(part, 1e-9), whole - part + 1), 0)


def _advice(part: NDArray, whole: NDArray, wanted: float, rows: int) -> str:
    """How many rows it would take, if more of them gave the same shares."""
    for growth in 1.1 ** np.arange(1, 100):
        if (_lower_bound(part * growth, whole * growth) >= wanted).any():
            return f"About {math.ceil(rows * growth):,} rows like these {rows:,} are needed."
    return f"More rows would not help: the highest here is {(part / whole).max():.4f}."


def curve(positive: NDArray, scores: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Compute precision and recall at each distinct score, from the lowest up."""
    if not positive.any():
        raise InputError("No row has a label to flag, so there is no threshold to find.")
    precision, recall, cuts = precision_recall_curve(positive, scores)
    return precision[:-1], recall[:-1], cuts


def _round_down(cuts: NDArray, index: int) -> float:
    """A short number well inside the gap below a score, so that rounding noise flips no text."""
    high, low = float(cuts[index]), float(cuts[index - 1]) if index else 0.0
    middle = (low + high) / 2
    rounded = (round(middle, digits) for digits in range(1, 17))
    return next((value for value in rounded if abs(value - middle) < (high - low) / 4), high)


def share_with_interval(part: int, whole: int) -> tuple[float | None, tuple[float, float] | None]:
    """Give a share with its 95% Wilson interval, or None for both if `whole` is 0."""
    if whole == 0:
        return None, None
    low, high = binomtest(part, whole).proportion_ci(method="wilson")
    return part / whole, (float(low), float(high))
