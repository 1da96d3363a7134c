"""What a moderator wants flagged, as one score that a threshold can cut."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule.errors import InputError
from onlstm_capsule.tables.labels import label_key
from onlstm_capsule.tasks import Labels, Task


@dataclass(frozen=True)
class Target:
    """Some of a task's labels. A text's flag score is the sum of their scores or, where labels
    do not exclude each other, the highest."""

    task: Task
    indices: tuple[int, ...]
    scorer: Scorer

    @classmethod
    def choose(cls, task: Task, scorer: Scorer, positive: str | None = None) -> Self:
        """The label `positive`, or else all but the neutral one."""
        keys = [label_key(label) for label in task.labels]
        if positive is None:
            skipped = None if task.multi_label else scorer.neutral_label_id
            return cls(task, tuple(index for index in range(len(keys)) if index != skipped), scorer)
        if label_key(positive) not in keys:
            raise InputError(f"--positive {positive} is not one of {', '.join(task.labels)}.")
        return cls(task, (keys.index(label_key(positive)),), scorer)

    @property
    def name(self) -> str:
        return " or ".join(self.task.labels[index] for index in self.indices)

    def flag_scores(self, probabilities: NDArray) -> NDArray[np.float64]:
        """`(..., labels)` to `(...)`."""
        chosen = probabilities[..., self.indices]
        return chosen.max(axis=-1) if self.task.multi_label else chosen.sum(axis=-1)

    def is_positive(self, gold: Labels) -> NDArray[np.bool_]:
        if self.task.multi_label:
            return np.asarray((np.asarray(gold, dtype=float)[:, self.indices] == 1).any(axis=1))
        return np.isin(gold, self.indices)

    def decide(self, probabilities: NDArray, threshold: float | None = None) -> list[int]:
        """The labels that one text gets, best first. Only a multi-label task gives other than one.

        With a `threshold`, it gets a label of the target only if its flag score reaches that.
        """
        return self.scorer.decide(probabilities, self.indices, threshold)

    def is_flagged(self, probabilities: NDArray, threshold: float | None = None) -> bool:
        return not set(self.decide(probabilities, threshold)).isdisjoint(self.indices)

    def decisions(self, probabilities: NDArray) -> NDArray[np.int64]:
        """Each text's class or, in a multi-label task, its 0 or 1 for each label."""
        given = [self.decide(row) for row in probabilities]
        if not self.task.multi_label:
            return np.array([labels[0] for labels in given])
        return np.array(
            [np.isin(range(len(self.task.labels)), own) for own in given], dtype=np.int64
        )
