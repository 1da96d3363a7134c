"""Which labels hold a comment, from which scores, and what a user may say otherwise."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from modeling_onlstm_capsule.scores import DEFAULT_THRESHOLD, Scorer
from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.names import find_label, index_of, no_neutral_label
from onlstm_capsule.labels.tasks import Labels, Task

# One for all the labels, or one for each of some.
Thresholds = float | Mapping[str, float]


@dataclass(frozen=True)
class Overrides:
    """What a user says in the place of a model's own settings.

    `positive` narrows the labels that hold a comment, `threshold` replaces their thresholds, and
    `label_thresholds` those of the labels that it names.
    With `is_neutral_optional`, `neutral` may be only a file's word, which the model lacks.
    """

    neutral: str | None = None
    positive: tuple[str, ...] = ()
    threshold: float | None = None
    is_neutral_optional: bool = False
    label_thresholds: tuple[tuple[str, float], ...] = ()

    def with_thresholds(self, thresholds: Thresholds | None) -> "Overrides":
        """Give the same overrides with one threshold for all labels, or one for each named."""
        named = thresholds if isinstance(thresholds, Mapping) else {}
        common = None if isinstance(thresholds, Mapping) else thresholds
        return replace(self, threshold=common, label_thresholds=tuple(named.items()))

    @property
    def sets_thresholds(self) -> bool:
        """Whether any of the model's own thresholds is replaced."""
        return self.threshold is not None or bool(self.label_thresholds)


@dataclass(frozen=True)
class FlagRule:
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
        """Make the rule of a model's labels and scorer, under a user's overrides."""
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
        rule = cls(task, (), scorer)
        named = sorted({index_of(name, labels, "--positive") for name in overrides.positive})
        indices = tuple(named or rule.harmful)
        if not overrides.sets_thresholds:
            return cls(task, indices, scorer)
        bars = _overridden(cls(task, indices, scorer), overrides)
        return cls(task, indices, replace(scorer, thresholds=bars), is_cut=True)

    def about(self, indices: Iterable[int]) -> "FlagRule":
        """Make a rule for other labels, under the same thresholds."""
        return FlagRule(self.task, tuple(indices), self.scorer)

    @property
    def harmful(self) -> list[int]:
        """All the labels but the neutral one."""
        skipped = None if self.task.multi_label else self.scorer.neutral_label_id
        return [index for index in range(len(self.task.labels)) if index != skipped]

    @property
    def is_narrowed(self) -> bool:
        """Whether some harmful labels do not count."""
        return list(self.indices) != self.harmful

    @property
    def labels(self) -> list[str]:
        """The labels that count."""
        return [self.task.labels[index] for index in self.indices]

    @property
    def name(self) -> str:
        """The labels that count, in words."""
        return " or ".join(self.labels)

    @property
    def bars(self) -> tuple[float, ...]:
        """A threshold for each of the task's labels."""
        return self.scorer.thresholds or (DEFAULT_THRESHOLD,) * len(self.task.labels)

    @property
    def thresholds(self) -> dict[str, float]:
        """For each harmful label. Where labels exclude each other, their scores add up to it."""
        return {self.task.labels[index]: self.bars[index] for index in self.harmful}

    def as_options(self, thresholds: Thresholds) -> str:
        """Spell the options that make `predict` or `serve` flag these labels from those scores."""
        each = thresholds.items() if isinstance(thresholds, Mapping) else ()
        values = [f"{label}={value}" for label, value in each] or [str(thresholds)]
        named = [("--positive", label) for label in self.labels if self.is_narrowed]
        options = [*(("--threshold", value) for value in values), *named]
        return shlex.join(part for option in options for part in option)

    def flag_scores(self, probabilities: NDArray) -> NDArray[np.float64]:
        """Reduce `(..., labels)` probabilities to one flag score for each text."""
        chosen = probabilities[..., self.indices]
        return chosen.max(axis=-1) if self.task.multi_label else chosen.sum(axis=-1)

    def is_positive(self, gold: Labels) -> NDArray[np.bool_]:
        """Tell which rows' gold labels include one that counts."""
        if self.task.multi_label:
            return np.asarray((np.asarray(gold, dtype=float)[:, self.indices] == 1).any(axis=1))
        return np.isin(gold, self.indices)

    def decide(self, probabilities: NDArray) -> list[int]:
        """List the labels that one text gets, best first. Only multi-label gives several."""
        return self.scorer.decide(probabilities, self.indices if self.is_cut else None)

    def is_flagged(self, probabilities: NDArray) -> bool:
        """Tell whether one text gets a label that counts."""
        return not set(self.decide(probabilities)).isdisjoint(self.indices)

    def flags(self, probabilities: NDArray) -> NDArray[np.bool_]:
        """Tell which texts are flagged, from their `(texts, labels)` scores."""
        if self.task.multi_label:
            return np.asarray(self.decisions(probabilities)[:, self.indices].any(axis=1))
        return np.array([self.is_flagged(row) for row in probabilities], dtype=bool)

    def decisions(self, probabilities: NDArray) -> NDArray[np.int64]:
        """Give each text's class or, in a multi-label task, its 0 or 1 for each label."""
        if self.task.multi_label:
            return (np.reshape(probabilities, (-1, len(self.bars))) >= self.bars).astype(np.int64)
        return np.array([self.decide(row)[0] for row in probabilities])


def _overridden(rule: FlagRule, overrides: Overrides) -> tuple[float, ...]:
    labels, common = rule.task.labels, overrides.threshold
    named = {index_of(k, labels, "--threshold"): value for k, value in overrides.label_thresholds}
    for value in (*named.values(), *([] if common is None else [common])):
        if not 0 <= value <= 1:
            raise InputError(f"A threshold must be between 0 and 1, got {value}.")
    if rule.task.multi_label:
        counted = {} if common is None else dict.fromkeys(rule.indices, common)
        return tuple((counted | named).get(index, bar) for index, bar in enumerate(rule.bars))
    if named and tuple(named) != rule.indices[:1] * (len(rule.indices) == 1):
        raise InputError(
            "This model's classes exclude each other, so they share one threshold. "
            "Give it without a label."
        )
    return (next(iter(named.values()), common or 0.0),) * len(labels)
