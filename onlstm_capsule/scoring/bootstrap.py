"""The bootstrap behind every interval: rows drawn again and again with replacement."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

DRAWS = 10_000
# Keeps the counts of one round to some tens of megabytes.
_COUNTS_AT_ONCE = 2_000_000


def resample(
    sizes: NDArray, statistic: Callable[[NDArray], ArrayLike], draws: int = DRAWS
) -> NDArray[np.float64]:
    """Compute a statistic on each draw of the rows. The draws are the same at every call.

    `sizes` counts the rows of each kind, since drawing rows that are alike is the same as drawing
    their counts. `statistic` maps `(draws, kinds)` counts to a result for each draw.
    """
    generator, rows, at_once = np.random.default_rng(0), sizes.sum(), _COUNTS_AT_ONCE // len(sizes)
    rounds = np.diff([*range(0, draws, max(at_once, 1)), draws])
    counts = (generator.multinomial(rows, sizes / rows, size=size) for size in rounds)
    return np.concatenate([np.asarray(statistic(tally), dtype=float) for tally in counts])


def percentile_interval(draws: NDArray) -> tuple[float, float]:
    """Give the bounds of the middle 95% of the draws that have a value."""
    low, high = np.nanpercentile(draws, [2.5, 97.5])
    return float(low), float(high)
