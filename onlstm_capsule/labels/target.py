"""Which labels hold a comment, from which scores, and what a user may say otherwise."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from modeling_onlstm_capsule.scores import DEFAULT_THRESHOLD, Scorer
from onlstm_capsule.labels.names import find_label, index_of, no_neutral_label
from onlstm_capsule.labels.tasks import Labels, Task


@dataclass(frozen=True)
class Overrides:
    """`positive` narrows the labels that hold a comment, and `threshold` replaces theirs.

    With `is_neutral_optional`, `neutral` may be only a file's word, which the model lacks.
    """

    neutral: str | None = None
    positive: tuple[str, ...] = ()
    threshold: float | None = None
    is_neutral_optional: bool = False


@dataclass(frozen=True)
class Target:
    """Some of a task's labels, and a scorer with the thresholds in force.

    A text's flag score is the sum of their scores or, where labels do not exclude each other, the
    highest. With `is_cut`, that sum alone decides, and not the sum of all the harmful classes.
    """

    task: Task
    indices: tuple[int, ...]
    scorer: Scorer
    is_cut: bool = False

    @classmethod
    def choose(cls, task: Task, scorer: Scorer, overrides: Overrides | None = None) -> Self:
        overrides, labels = overrides or Overrides(), task.labels
        if scorer.activation == "softmax":
            is_foreign = (
                overrides.is_neutral_optional and find_label(overrides.neutral, labels) is None
            )
            if overrides.neutral is not None and not is_foreign:
                neutral = index_of(overrides.neutral, labels, "--neutral-label")
                scorer = replace(scorer, neutral_label_id=neutral)
            if scorer.neutral_label_id is None:
                raise no_neutral_label("This model's labels", labels)
        target = cls(task, (), scorer)
        named = sorted({index_of(name, labels, "--positive") for name in overrides.positive})
        indices = tuple(named or target.harmful)
        if overrides.threshold is None:
            return cls(task, indices, scorer)
        bars = tuple(
            overrides.threshold if index in indices or not task.multi_label else bar
            for index, bar in enumerate(target.bars)
        )
        return cls(task, indices, replace(scorer, thresholds=bars), is_cut=True)

    def about(self, indices: Iterable[int]) -> "Target":
        """Other labels, under the same thresholds."""
        return Target(self.task, tuple(indices), self.scorer)

    @property
    def harmful(self) -> list[int]:
        """All the labels but the neutral one."""
        skipped = None if self.task.multi_label else self.scorer.neutral_label_id
        return [index for index in range(len(self.task.labels)) if index != skipped]

    @property
    def is_narrowed(self) -> bool:
        return list(self.indices) != self.harmful

    @property
    def labels(self) -> list[str]:
        return [self.task.labels[index] for index in self.indices]

    @property
    def name(self) -> str:
        return " or ".join(self.labels)

    @property
    def bars(self) -> tuple[float, ...]:
        return self.scorer.thresholds or (DEFAULT_THRESHOLD,) * len(self.task.labels)

    @property
    def thresholds(self) -> dict[str, float]:
        """For each harmful label. Where labels exclude each other, their scores add up to it."""
        return {self.task.labels[index]: self.bars[index] for index in self.harmful}

    def as_options(self, threshold: float) -> str:
        """What makes `predict` or `serve` flag these labels from that score."""
        named = [f"--positive {shlex.quote(label)}" for label in self.labels if self.is_narrowed]
        return " ".join([f"--threshold {threshold}", *named])

    def flag_scores(self, probabilities: NDArray) -> NDArray[np.float64]:
        """`(..., labels)` to `(...)`."""
        chosen = probabilities[..., self.indices]
        return chosen.max(axis=-1) if self.task.multi_label else chosen.sum(axis=-1)

    def is_positive(self, gold: Labels) -> NDArray[np.bool_]:
        if self.task.multi_label:
            return np.asarray((np.asarray(gold, dtype=float)[:, self.indices] == 1).any(axis=1))
        return np.isin(gold, self.indices)

    def decide(self, probabilities: NDArray) -> list[int]:
        """The labels that one text gets, best first: one, unless the task is multi-label."""
        return self.scorer.decide(probabilities, self.indices if self.is_cut else None)

    def is_flagged(self, probabilities: NDArray) -> bool:
        return not set(self.decide(probabilities)).isdisjoint(self.indices)

    def flags(self, probabilities: NDArray) -> NDArray[np.bool_]:
        """`(texts, labels)` to whether each text is flagged."""
        return np.array([self.is_flagged(row) for row in probabilities], dtype=bool)

    def decisions(self, probabilities: NDArray) -> NDArray[np.int64]:
        """Each text's class or, in a multi-label task, its 0 or 1 for each label."""
        given = [self.decide(row) for row in probabilities]
        if not self.task.multi_label:
            return np.array([labels[0] for labels in given])
        return np.array(
            [np.isin(range(len(self.task.labels)), own) for own in given], dtype=np.int64
        )
