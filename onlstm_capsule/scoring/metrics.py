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
    """HaSpeeDe 2 task A: macro-F1 over `not_hate` and `hate`."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(HATE_SPEECH, **kwargs)


class AmiMetric(TaskMetric):
    """AMI 2020 subtask A: the mean of the macro-F1 for misogyny and that for aggressiveness."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(MISOGYNY, **kwargs)
