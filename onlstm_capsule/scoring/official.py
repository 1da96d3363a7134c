"""The organisers' scores, computed from confusion matrices."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.labels.tasks import Labels, Task
from onlstm_capsule.scoring.bootstrap import percentile_interval, resample


def confusion_matrix(gold: Labels, predicted: Labels, num_classes: int) -> NDArray[np.int64]:
    """Count the rows, with a line for each gold class and a column for each predicted one."""
    pairs = np.array([gold, predicted], dtype=np.int64)
    if len(outside := pairs[(pairs < 0) | (pairs >= num_classes)]):
        raise ValueError(f"classes run from 0 to {num_classes - 1}, got {outside[0]}")
    cells = np.bincount(pairs[0] * num_classes + pairs[1], minlength=num_classes**2)
    return cells.reshape(num_classes, num_classes)


def ratio(part: NDArray, whole: NDArray) -> NDArray[np.float64]:
    """Divide `part` by `whole`, and give 0 where `whole` is 0."""
    return np.divide(part, whole, out=np.zeros(np.shape(whole)), where=whole > 0)


def class_f1(confusion: NDArray) -> NDArray[np.float64]:
    """Compute each class's F1, for one matrix or a stack of them."""
    correct = np.diagonal(confusion, axis1=-2, axis2=-1)
    return ratio(2 * correct, confusion.sum(axis=-1) + confusion.sum(axis=-2))


def macro_f1(confusion: NDArray) -> NDArray[np.float64]:
    """Average the F1 of the classes that are gold or predicted somewhere, as scikit-learn."""
    occurs = confusion.sum(axis=-1) + confusion.sum(axis=-2) > 0
    return ratio(class_f1(confusion).sum(axis=-1), occurs.sum(axis=-1))


def _merge_classes(confusion: NDArray, values: Sequence[int]) -> NDArray:
    membership = np.eye(max(values) + 1, dtype=np.int64)[list(values)]
    return membership.T @ confusion @ membership


def column_scores(confusion: NDArray, task: Task) -> dict[str, NDArray[np.float64]]:
    """Compute the macro-F1 of each of the task's gold columns, over all rows."""
    return {
        column: macro_f1(_merge_classes(confusion, values))
        for column, values in task.columns.items()
    }


def official_score(confusion: NDArray, task: Task) -> NDArray[np.float64]:
    """Compute macro-F1 for HaSpeeDe 2 task A, or the mean of two for AMI subtask A."""
    return np.mean(list(column_scores(confusion, task).values()), axis=0)


def bootstrap_interval(confusion: NDArray, task: Task) -> tuple[float, float]:
    """Give the 95% interval of the official score, over rows drawn with replacement."""

    def scores(counts: NDArray) -> NDArray:
        return official_score(counts.reshape(-1, *confusion.shape), task)

    return percentile_interval(resample(confusion.ravel(), scores))
