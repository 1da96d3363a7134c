"""How much each label counts for in the loss."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from onlstm_capsule.corpora.examples import Example, label_counts, label_table
from onlstm_capsule.errors import InputError
from onlstm_capsule.tables.labels import label_key
from onlstm_capsule.tasks import Task


def resolve_weights(
    setting: Literal["balanced"] | Mapping[str, float] | None,
    task: Task,
    examples: Sequence[Example],
) -> list[float] | None:
    """A weight for each label. In a multi-label task, it weighs the rows that have the label."""
    if setting is None:
        return None
    counts = np.maximum(label_counts(examples, task), 1)
    if isinstance(setting, Mapping):
        keys = [label_key(label) for label in task.labels]
        given = {label_key(label): weight for label, weight in setting.items()}
        if unknown := [label for label in setting if label_key(label) not in keys]:
            raise InputError(
                f"The class weights name {unknown[0]!r}, which is not one of "
                f"{', '.join(task.labels)}."
            )
        weights = np.array([given.get(key, 1.0) for key in keys])
    else:
        lacking = (label_table(examples, task) == 0).sum(axis=0)
        weights = np.maximum(lacking, 1) / counts if task.multi_label else 1 / counts
    # With a mean of 1 over the rows, the weights leave the size of the loss alone.
    return (weights if task.multi_label else weights / np.average(weights, weights=counts)).tolist()
