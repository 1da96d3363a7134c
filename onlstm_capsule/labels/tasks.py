"""The shared tasks: their labels, and how the organisers write and score them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

# A class's index, or else a 0 or 1 for each label, and None for each that is unknown.
Gold = int | tuple[int | None, ...]
# One `Gold` for each row, as a list or an array.
Labels = Sequence[Any] | NDArray


@dataclass(frozen=True)
class Task:
    """A set of classes and the columns that the official score is averaged over.

    `columns` gives, for each gold column, the value that each class has in it. A multi-label
    task has none: a text has any number of its labels, and the score is their mean F1.
    """

    labels: tuple[str, ...]
    columns: Mapping[str, tuple[int, ...]]
    multi_label: bool = False


HATE_SPEECH = Task(("not_hate", "hate"), {"hs": (0, 1)})
MISOGYNY = Task(
    ("not_misogynous", "misogynous", "misogynous_aggressive"),
    {"misogynous": (0, 1, 1), "aggressiveness": (0, 0, 1)},
)
SHARED_TASKS = (HATE_SPEECH, MISOGYNY)


def task_for(labels: Sequence[str], multi_label: bool = False) -> Task:
    """Find the shared task with these labels, or else make one scored by macro-F1."""
    if multi_label:
        return Task(tuple(labels), {}, multi_label=True)
    for task in SHARED_TASKS:
        if task.labels == tuple(labels):
            return task
    return Task(tuple(labels), {"label": tuple(range(len(labels)))})
