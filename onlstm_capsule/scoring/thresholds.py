"""The threshold that reaches a precision or a recall, and what it costs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest
from sklearn.metrics import precision_recall_curve

from onlstm_capsule.errors import InputError


@dataclass(frozen=True)
class OperatingPoint:
    """The result of flagging each text whose score is at least `threshold`.

    The intervals are Wilson's, at 95%. A share of no texts is None.
    """

    threshold: float
    flagged: int
    precision: float | None
    recall: float | None
    precision_interval: tuple[float, float] | None
    recall_interval: tuple[float, float] | None


def operating_point(positive: NDArray, scores: NDArray, threshold: float) -> OperatingPoint:
    flagged = scores >= threshold
    hits = int((flagged & positive).sum())
    precision, precision_interval = share_with_interval(hits, int(flagged.sum()))
    recall, recall_interval = share_with_interval(hits, int(positive.sum()))
    return OperatingPoint(
        threshold, int(flagged.sum()), precision, recall, precision_interval, recall_interval
    )


def for_precision(positive: NDArray, scores: NDArray, wanted: float) -> OperatingPoint:
    """Of the thresholds that reach `wanted`, the one with the best recall."""
    precision, recall, cuts = curve(positive, scores)
    if not (reached := precision >= wanted).any():
        raise InputError(
            f"No threshold reaches a precision of {wanted} on these rows. "
            f"The highest is {precision.max():.4f}."
        )
    best = np.flatnonzero(reached & (recall == recall[reached].max()))[-1]
    return operating_point(positive, scores, _round_down(cuts, best))


def for_recall(positive: NDArray, scores: NDArray, wanted: float) -> OperatingPoint:
    """The highest threshold that reaches `wanted`."""
    _, recall, cuts = curve(positive, scores)
    best = np.flatnonzero(recall >= wanted)[-1]
    return operating_point(positive, scores, _round_down(cuts, best))


def curve(positive: NDArray, scores: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Precision and recall at each distinct score, from the lowest up."""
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
    if whole == 0:
        return None, None
    low, high = binomtest(part, whole).proportion_ci(method="wilson")
    return part / whole, (float(low), float(high))
