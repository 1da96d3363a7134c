"""The scores of several runs on the same rows, drawn again and again with replacement."""

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.labels.tasks import Labels, Task
from onlstm_capsule.scoring import multi_label, official
from onlstm_capsule.scoring.bootstrap import resample


def resampled_scores(gold: Labels, predictions: Labels, task: Task) -> NDArray[np.float64]:
    """Bootstrap each run's score, as `(runs, draws)`. All runs share each draw."""
    labels = np.concatenate([[gold], predictions]).swapaxes(0, 1)
    # Rows on which the gold and every run are alike are drawn as one kind.
    kinds, sizes = np.unique(labels, axis=0, return_counts=True)
    tallies = [_tally(kinds[:, 0], given, task) for given in kinds.swapaxes(0, 1)[1:]]

    def scores(counts: NDArray) -> NDArray:
        return np.transpose(
            [_score(np.tensordot(counts, tally, axes=1), task) for tally in tallies]
        )

    return resample(sizes, scores).T


def _tally(gold: NDArray, predicted: NDArray, task: Task) -> NDArray[np.float64]:
    """What each row adds to the counts that the score is computed from."""
    if task.multi_label:
        return multi_label.outcomes(gold, predicted).astype(float)
    classes = np.eye(len(task.labels))
    return classes[gold][:, :, None] * classes[predicted][:, None, :]


def _score(counts: NDArray, task: Task) -> NDArray[np.float64]:
    if task.multi_label:
        return multi_label.macro_f1(counts)
    return official.official_score(counts, task)
