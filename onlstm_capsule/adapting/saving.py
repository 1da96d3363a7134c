"""Writing a model with a site's thresholds, and a policy in the place of its last layer."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from modeling_onlstm_capsule.encoders import last_layer
from onlstm_capsule.adapting.policy import Policy
from onlstm_capsule.corpora.credits import model_licence, with_own_table
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.models.model import TorchModel


def save_adapted(
    source: TorchModel,
    start: Classifier,
    policy: Policy | None,
    thresholds: Mapping[str, float],
    folder: Path,
) -> None:
    """Without a `policy`, `source` has learnt the labels itself."""
    weights = source.weights()
    credits, fields = with_own_table(start.config)
    if start.task.multi_label:
        fields["label_thresholds"] = dict(thresholds)
        fields["problem_type"] = "multi_label_classification"
    if policy:
        _fold(policy, last_layer(weights.network), start.scorer.calibration_temperature)
        fields |= {
            "id2label": dict(enumerate(policy.labels)),
            "label2id": {label: index for index, label in enumerate(policy.labels)},
            "neutral_label_id": start.scorer.neutral_label_id,
            "calibration_temperature": 1.0,
        }
    source.write_adapted(weights, fields, model_licence(credits), folder)


@torch.no_grad()
def _fold(policy: Policy, layer: Any, temperature: float) -> None:
    """The old logits are linear in the features, so the whole policy is one linear layer."""
    of_logits = np.array([line.scores for line in policy.lines]) / temperature
    weight = np.array([line.hidden for line in policy.lines]) + of_logits @ layer.weight.numpy()
    bias = np.array([line.bias for line in policy.lines]) + of_logits @ layer.bias.numpy()
    layer.weight, layer.bias = (nn.Parameter(torch.tensor(x).float()) for x in (weight, bias))
