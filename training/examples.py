"""Labelled texts, as training sees them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.tables.labels import gold_class
from onlstm_capsule.tables.rows import Row
from onlstm_capsule.tasks import Gold, Task
from onlstm_capsule.training.tokenizer import HANDLE_PATTERN, LINK_PATTERN

HANDLES_AND_LINKS = re.compile(rf"{LINK_PATTERN}|{HANDLE_PATTERN}|\bURL\b")


@dataclass(frozen=True)
class Example:
    """Examples of one `group` are repeats of each other."""

    id: str
    text: str
    label: Gold
    group: str

    @property
    def label_indices(self) -> list[int]:
        return [self.label] if isinstance(self.label, int) else np.flatnonzero(self.label).tolist()


@dataclass(frozen=True)
class Corpus:
    """`templates` and `extras` join the training rows of every fold, and never validate."""

    task: Task
    training: list[Example]
    tests: dict[str, list[Example]]
    templates: list[Example] = field(default_factory=list)
    extras: list[Example] = field(default_factory=list)

    @property
    def added_to_folds(self) -> list[Example]:
        return self.templates + self.extras


def label_counts(examples: Iterable[Example], task: Task) -> NDArray[np.int64]:
    indices = [index for example in examples for index in example.label_indices]
    return np.bincount(np.array(indices, dtype=np.int64), minlength=len(task.labels))


def repeat_group(text: str) -> str:
    """What is left of a text without its handles, links, punctuation and letter case."""
    return " ".join(re.findall(r"\w+", HANDLES_AND_LINKS.sub(" ", text).casefold())) or text


def to_examples(rows: Iterable[Row], task: Task, id_prefix: str = "") -> list[Example]:
    return [
        Example(f"{id_prefix}{row.id}", row.text, gold_class(row, task), repeat_group(row.text))
        for row in rows
    ]
