"""The one loss: for labels, for rows that know only some of them, and for a teacher's scores."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional


def partial_loss(
    logits: Tensor,
    targets: Tensor,
    multi_label: bool,
    weights: Sequence[float] | None = None,
    temperature: float = 1.0,
) -> Tensor:
    """Compute cross-entropy with `(rows, labels)` probabilities, where NaN is unknown.

    Unknown labels are skipped. Unknown classes count as one, which has the probability that the
    known ones leave. A `temperature` softens the logits, as in Hinton et al. (2015).
    """
    logits = logits.float() / temperature
    known, targets = ~targets.isnan(), targets.nan_to_num()
    weight = logits.new_tensor(weights or [1.0] * logits.shape[1])
    if multi_label:
        losses = functional.binary_cross_entropy_with_logits(
            logits, targets, pos_weight=weight, reduction="none"
        )
        return (losses * known).sum() / known.sum().clamp(min=1) * temperature**2
    log_scores = logits.log_softmax(dim=1)
    unknown = (~known).sum(dim=1)
    # Not minus infinity, whose gradient is NaN in a row without unknown classes.
    log_rest = log_scores.masked_fill(known, torch.finfo(logits.dtype).min).logsumexp(dim=1)
    rest = (1 - targets.sum(dim=1)) * (weight * ~known).sum(dim=1) / unknown.clamp(min=1)
    # A mean over rows: one over their weights would cancel them in a batch of one class.
    return -((weight * targets * log_scores).sum(dim=1) + rest * log_rest).mean() * temperature**2
