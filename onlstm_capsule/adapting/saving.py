"""Writing a model with a policy in the place of its last layer."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from modeling_onlstm_capsule.encoders import last_layer
from onlstm_capsule.adapting.policy import Policy
from onlstm_capsule.configuration.corpus_spec import OWN_TABLE
from onlstm_capsule.configuration.schema import CUSTOM
from onlstm_capsule.corpora.credits import credit_fields, model_licence, stored_credits
from onlstm_capsule.inference.torch_classifier import TorchClassifier
from onlstm_capsule.models.model import TorchModel


@torch.no_grad()
def save_adapted(
    start: TorchModel,
    classifier: TorchClassifier,
    policy: Policy,
    thresholds: Mapping[str, float],
    folder: Path,
) -> None:
    layer = last_layer(classifier.model.cpu())
    # The old logits are linear in the features, so the whole policy is one linear layer.
    of_logits = np.array([line.scores for line in policy.lines])
    of_logits /= classifier.scorer.calibration_temperature
    weight = np.array([line.hidden for line in policy.lines]) + of_logits @ layer.weight.numpy()
    bias = np.array([line.bias for line in policy.lines]) + of_logits @ layer.bias.numpy()
    layer.weight, layer.bias = (nn.Parameter(torch.tensor(x).float()) for x in (weight, bias))

    credits = stored_credits(classifier.config) | {CUSTOM: OWN_TABLE}
    fields: dict[str, Any] = credit_fields(credits) | {
        "id2label": dict(enumerate(policy.labels)),
        "label2id": {label: index for index, label in enumerate(policy.labels)},
        "neutral_label_id": classifier.scorer.neutral_label_id,
        "calibration_temperature": 1.0,
    }
    if classifier.task.multi_label:
        fields |= {
            "label_thresholds": dict(thresholds),
            "problem_type": "multi_label_classification",
        }
    start.write_adapted(classifier.weights, fields, model_licence(credits), folder)
