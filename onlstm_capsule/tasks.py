"""The shared tasks: their labels, and how the organisers write and score them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Task:
    """A set of classes and the columns that the official score is averaged over.

    `columns` gives, for each gold column, the value that each class has in it.
    """

    labels: tuple[str, ...]
    columns: Mapping[str, tuple[int, ...]]


HATE_SPEECH = Task(("not_hate", "hate"), {"hs": (0, 1)})
MISOGYNY = Task(
    ("not_misogynous", "misogynous", "misogynous_aggressive"),
    {"misogynous": (0, 1, 1), "aggressiveness": (0, 0, 1)},
)


def task_for(labels: Sequence[str]) -> Task:
    """The shared task with these labels, or else one scored by plain macro-F1."""
    for task in (HATE_SPEECH, MISOGYNY):
        if task.labels == tuple(labels):
            return task
    return Task(tuple(labels), {"label": tuple(range(len(labels)))})
