"""How much each label counts for: in the loss, and in the trained model's scores."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from onlstm_capsule.corpora.examples import Example, label_counts, label_table
from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.names import label_key
from onlstm_capsule.labels.tasks import Task


def resolve_weights(
    setting: Literal["balanced"] | Mapping[str, float] | None,
    task: Task,
    examples: Sequence[Example],
) -> list[float] | None:
    """Give each label's weight. In a multi-label task, it weighs the rows that have it."""
    if setting is None:
        return None
    counts = np.maximum(label_counts(examples, task), 1)
    if isinstance(setting, Mapping):
        weights = np.array(_in_label_order(setting, task, 1.0, "class weights"))
    else:
        lacking = (label_table(examples, task) == 0).sum(axis=0)
        weights = np.maximum(lacking, 1) / counts if task.multi_label else 1 / counts
    # With a mean of 1 over the rows, the weights leave the size of the loss alone.
    return (weights if task.multi_label else weights / np.average(weights, weights=counts)).tolist()


def resolve_offsets(setting: Mapping[str, float] | None, task: Task) -> list[float]:
    """Give what is added to each label's logit once training is over."""
    return _in_label_order(setting or {}, task, 0.0, "logit offsets")


def _in_label_order(
    values: Mapping[str, float], task: Task, default: float, subject: str
) -> list[float]:
    keys = [label_key(label) for label in task.labels]
    if unknown := [label for label in values if label_key(label) not in keys]:
        raise InputError(
            f"The {subject} name {unknown[0]!r}, which is not one of {', '.join(task.labels)}."
        )
    given = {label_key(label): value for label, value in values.items()}
    return [given.get(key, default) for key in keys]
