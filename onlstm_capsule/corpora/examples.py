"""Labelled texts, as training sees them."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.configuration.corpus_spec import Credit
from onlstm_capsule.labels.matrix import YesNoColumn
from onlstm_capsule.labels.tasks import Gold, Task

# What the models are for. Corpora in other languages lend them labels.
LANGUAGE = "it"


@dataclass(frozen=True)
class Example:
    """Examples of one `group` are repeats of each other."""

    id: str
    text: str
    label: Gold
    group: str
    language: str = LANGUAGE
    # In distillation, the share of its target that its label gives, if not the recipe's.
    label_share: float | None = None

    @property
    def label_indices(self) -> list[int]:
        """The labels that it is known to have."""
        if isinstance(self.label, int):
            return [self.label]
        return [index for index, flag in enumerate(self.label) if flag]


@dataclass(frozen=True)
class Corpus:
    """The examples of one run.

    `training` is cut into folds, unless the data has a `validation` set of its own.

    The rows of the `mixture`, by corpus, join the training rows of every fold.
    """

    task: Task
    training: list[Example]
    tests: dict[str, list[Example]]
    validation: list[Example] = field(default_factory=list)
    mixture: dict[str, list[Example]] = field(default_factory=dict)
    credits: dict[str, Credit] = field(default_factory=dict)
    hub_dataset: str | None = None
    file_digests: dict[str, list[str]] = field(default_factory=dict)
    unsettled: Sequence[YesNoColumn] = ()

    @property
    def added_to_folds(self) -> list[Example]:
        """The mixed corpora's examples, which every fold learns."""
        return [example for rows in self.mixture.values() for example in rows]


def unlabelled(example: Example, task: Task) -> Example:
    """Give an example with every label unknown."""
    return replace(example, label=(None,) * len(task.labels))


def weigh(examples: Sequence[Example], weight: float, seed: int) -> list[Example]:
    """Repeat examples `weight` times. For a fraction, that share of them is drawn."""
    whole, fraction = divmod(weight, 1)
    drawn = random.Random(seed).sample(examples, round(fraction * len(examples)))
    return [*examples] * int(whole) + drawn


def label_counts(examples: Iterable[Example], task: Task) -> NDArray[np.int64]:
    """Count the examples that have each label."""
    indices = [index for example in examples for index in example.label_indices]
    return np.bincount(np.array(indices, dtype=np.int64), minlength=len(task.labels))


def label_table(examples: Iterable[Example], task: Task) -> NDArray[np.float32]:
    """Give `(rows, labels)`: 1 where a row has the label, 0 where not, and NaN if unknown."""
    classes = np.eye(len(task.labels)).tolist()
    rows = [classes[e.label] if isinstance(e.label, int) else e.label for e in examples]
    return np.array(rows, dtype=np.float32).reshape(-1, len(task.labels))
