"""From what a row is known to be, to the labels of the model that learns from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from onlstm_capsule.configuration.corpus_spec import CorpusSpec
from onlstm_capsule.labels.names import label_key
from onlstm_capsule.labels.tasks import Gold, Task, task_for

# A 0 or 1 for each label that a row knows, by the label's key.
Facts = Mapping[str, int]


@dataclass(frozen=True)
class ClassRules:
    """The 0s and 1s that make each of a task's classes. A multi-label task has no `classes`."""

    task: Task
    classes: tuple[Facts, ...] = ()

    @classmethod
    def of_spec(cls, spec: CorpusSpec) -> Self:
        """Make the rules that a corpus's spec states."""
        if spec.classes is None:
            return cls(task_for(list(spec.labels), multi_label=True))
        facts = ({label_key(k): v for k, v in flags.items()} for flags in spec.classes.values())
        return cls(task_for(list(spec.classes)), tuple(facts))

    @classmethod
    def of_task(cls, task: Task) -> Self:
        """Make rules in which each class but the first, the neutral one, excludes the others."""
        if task.multi_label:
            return cls(task)
        keys = [label_key(label) for label in task.labels]
        return cls(task, tuple({k: int(k == class_key) for k in keys[1:]} for class_key in keys))

    @property
    def names(self) -> list[str]:
        """The facts that matter to the task."""
        return list(self.classes[0] if self.classes else map(label_key, self.task.labels))

    def gold(self, facts: Facts) -> Gold | None:
        """Turn what a row knows into its gold label.

        A row that fits several classes leaves each unknown. None if it fits no class.
        """
        if self.task.multi_label:
            return tuple(facts.get(name) for name in self.names)
        fits = [all(facts.get(k, v) == v for k, v in needed.items()) for needed in self.classes]
        if sum(fits) > 1:
            return tuple(None if fit else 0 for fit in fits)
        return fits.index(True) if any(fits) else None
