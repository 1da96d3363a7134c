"""The official scores as `evaluate.Metric`s. They need no network."""

from collections.abc import Sequence
from typing import Any

import datasets
import evaluate

from onlstm_capsule.labels.tasks import HATE_SPEECH, MISOGYNY, Task
from onlstm_capsule.scoring.official import column_scores, confusion_matrix, official_score


class TaskMetric(evaluate.Metric):
    """Takes class indices. Returns the official `score`, and `macro_f1_COLUMN` for each column."""

    def __init__(self, task: Task, **kwargs: Any) -> None:
        self.task = task
        super().__init__(**{"keep_in_memory": True, **kwargs})

    def _info(self) -> evaluate.MetricInfo:
        index = datasets.Value("int64")
        return evaluate.MetricInfo(
            description=f"The mean macro-F1 over {', '.join(self.task.columns)}.",
            citation="",
            inputs_description=f"Indices into {self.task.labels}.",
            features=datasets.Features({"predictions": index, "references": index}),
        )

    def _compute(self, predictions: Sequence[int], references: Sequence[int]) -> dict[str, float]:
        confusion = confusion_matrix(list(references), list(predictions), len(self.task.labels))
        by_column = column_scores(confusion, self.task)
        return {
            "score": float(official_score(confusion, self.task)),
            **{f"macro_f1_{column}": float(score) for column, score in by_column.items()},
        }


class HaSpeeDe2Metric(TaskMetric):
    """The official score of HaSpeeDe 2 task A, macro-F1, as an `evaluate` metric.

    Its classes are 0 for `not_hate` and 1 for `hate`.

    Example:
        ```python
        HaSpeeDe2Metric().compute(predictions=[0, 1, 1], references=[0, 1, 0])
        ```
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(HATE_SPEECH, **kwargs)


class AmiMetric(TaskMetric):
    """The official score of AMI 2020 subtask A, as an `evaluate` metric.

    It is the mean of the macro-F1 for misogyny and that for aggressiveness. Its classes are 0 for
    not misogynous, 1 for misogynous, and 2 for aggressive too.

    Example:
        ```python
        AmiMetric().compute(predictions=[0, 1, 2], references=[0, 2, 2])
        ```
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(MISOGYNY, **kwargs)
