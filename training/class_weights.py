"""A loss in which some labels count for more."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from torch import Tensor
from torch.nn import functional

from onlstm_capsule.errors import InputError
from onlstm_capsule.tables.labels import label_key
from onlstm_capsule.tasks import Task
from onlstm_capsule.training.examples import Example, label_counts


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
        weights = np.maximum(len(examples) - counts, 1) / counts if task.multi_label else 1 / counts
    # With a mean of 1 over the rows, the weights leave the size of the loss alone.
    return (weights if task.multi_label else weights / np.average(weights, weights=counts)).tolist()


def weighted_loss(logits: Tensor, labels: Tensor, weights: Sequence[float]) -> Tensor:
    logits = logits.float()
    weight = logits.new_tensor(weights)
    if labels.ndim == 2:
        return functional.binary_cross_entropy_with_logits(logits, labels, pos_weight=weight)
    # Torch's own mean divides by the batch's weights, which cancels them in a batch of one class.
    return functional.cross_entropy(logits, labels, weight, reduction="none").mean()
