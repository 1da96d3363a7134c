"""Two ways of flagging the same rows, and by how much one beats the other."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.scoring.bootstrap import percentile_interval, resample
from onlstm_capsule.scoring.official import macro_f1

DRAWS = 1000

# Each row's score, and whether it is flagged.
Flags = tuple[NDArray, NDArray]


@dataclass(frozen=True)
class Difference:
    """One figure of two models.

    `interval` is a paired 95% bootstrap interval of `ours` less `theirs`.
    """

    ours: float
    theirs: float
    difference: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Contrast:
    """Two models' macro-F1 and, given rows of both kinds, their AUC."""

    macro_f1: Difference
    auc: Difference | None


def contrast(truth: NDArray, ours: Flags, theirs: Flags) -> Contrast:
    """Compare two ways of flagging the same rows, by macro-F1 and by AUC."""
    truth = np.asarray(truth, dtype=bool)
    sides = [(_ranks(scores), 2 * truth + flags) for scores, flags in (ours, theirs)]

    def figures(counts: NDArray) -> list[tuple[float, float]]:
        return [(_f1(outcomes, counts), _auc(ranks, truth, counts)) for ranks, outcomes in sides]

    once = np.ones(len(truth), dtype=int)
    whole, draws = np.array(figures(once)), resample(once, lambda c: [*map(figures, c)], DRAWS)

    def difference(index: int) -> Difference:
        first, second = whole[:, index].tolist()
        gaps = draws[:, 0, index] - draws[:, 1, index]
        return Difference(first, second, first - second, percentile_interval(gaps))

    return Contrast(difference(0), difference(1) if 0 < truth.sum() < len(truth) else None)


def auc_interval(truth: NDArray, scores: NDArray) -> tuple[float, float]:
    """Give the 95% interval of an AUC."""
    ranks, once = _ranks(scores), np.ones(len(truth), dtype=int)
    aucs = resample(once, lambda counts: [_auc(ranks, truth, tally) for tally in counts], DRAWS)
    return percentile_interval(aucs)


def _ranks(scores: NDArray) -> NDArray:
    return np.unique(scores, return_inverse=True)[1]


def _f1(outcomes: NDArray, counts: NDArray) -> float:
    return float(macro_f1(np.bincount(outcomes, counts, minlength=4).reshape(2, 2)))


def _auc(ranks: NDArray, truth: NDArray, counts: NDArray) -> float:
    """From each distinct score's rank, which spares a sort for every draw."""
    yes, no = (np.bincount(ranks, counts * side) for side in (truth, ~truth))
    pairs = yes.sum() * no.sum()
    return float(yes @ (no.cumsum() - no / 2) / pairs) if pairs else np.nan
