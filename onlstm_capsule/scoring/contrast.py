"""Two ways of flagging the same rows, and by how much one beats the other."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.scoring.official import macro_f1, percentile_interval

BOOTSTRAP_SAMPLES = 1000

# Each row's score, and whether it is flagged.
Flags = tuple[NDArray, NDArray]


@dataclass(frozen=True)
class Difference:
    """`interval` is a paired 95% bootstrap interval of `ours` less `theirs`."""

    ours: float
    theirs: float
    difference: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Contrast:
    """AUC needs rows of both kinds."""

    macro_f1: Difference
    auc: Difference | None


def contrast(truth: NDArray, ours: Flags, theirs: Flags) -> Contrast:
    generator, truth = np.random.default_rng(0), np.asarray(truth, dtype=bool)
    sides = [
        (np.unique(s, return_inverse=True)[1], 2 * truth + flags) for s, flags in (ours, theirs)
    ]

    def figures(counts: NDArray) -> list[tuple[float, float]]:
        return [(_f1(outcomes, counts), _auc(ranks, truth, counts)) for ranks, outcomes in sides]

    def draw() -> NDArray:
        return np.bincount(generator.integers(len(truth), size=len(truth)), minlength=len(truth))

    whole = np.array(figures(np.ones(len(truth))))
    draws = np.array([figures(draw()) for _ in range(BOOTSTRAP_SAMPLES)])

    def difference(index: int) -> Difference:
        gaps = draws[:, 0, index] - draws[:, 1, index]
        first, second = whole[:, index].tolist()
        return Difference(first, second, first - second, percentile_interval(gaps[~np.isnan(gaps)]))

    return Contrast(difference(0), difference(1) if 0 < truth.sum() < len(truth) else None)


def _f1(outcomes: NDArray, counts: NDArray) -> float:
    return float(macro_f1(np.bincount(outcomes, counts, minlength=4).reshape(2, 2)))


def _auc(ranks: NDArray, truth: NDArray, counts: NDArray) -> float:
    """From each distinct score's rank, which spares a sort for every draw."""
    yes, no = (np.bincount(ranks, counts * side) for side in (truth, ~truth))
    pairs = yes.sum() * no.sum()
    return float(yes @ (no.cumsum() - no / 2) / pairs) if pairs else np.nan
