"""Scores where a text may have any number of labels."""

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.labels.tasks import Labels
from onlstm_capsule.scoring.bootstrap import percentile_interval, resample
from onlstm_capsule.scoring.official import ratio

DRAWS = 2_000
OUTCOMES = ("true negative", "false positive", "false negative", "true positive")


def outcomes(gold: Labels, predicted: Labels) -> NDArray[np.int64]:
    """Mark which of `OUTCOMES` each row and label is, as `(rows, labels, 4)`.

    A gold label that is unknown has no outcome.
    """
    kinds = 2 * np.asarray(gold, float) + np.asarray(predicted, int)
    return (kinds[..., None] == np.arange(4)).astype(np.int64)


def label_f1(counts: NDArray) -> NDArray[np.float64]:
    """Compute each label's F1, from `(..., labels, 4)` counts."""
    return ratio(2 * counts[..., 3], counts[..., 1:].sum(axis=-1) + counts[..., 3])


def macro_f1(counts: NDArray) -> NDArray[np.float64]:
    """Compute the mean F1 of the labels that some row has."""
    return ratio(label_f1(counts).sum(axis=-1), (counts[..., 2:].sum(axis=-1) > 0).sum(axis=-1))


def bootstrap_interval(by_row: NDArray) -> tuple[float, float]:
    """Give the 95% interval of the macro-F1, over rows drawn with replacement."""
    kinds, sizes = np.unique(by_row, axis=0, return_counts=True)
    scores = resample(sizes, lambda counts: macro_f1(np.tensordot(counts, kinds, axes=1)), DRAWS)
    return percentile_interval(scores)
