"""Writing a model with a policy in the place of its last layer."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import nn

from onlstm_capsule.adapting.policy import Policy
from onlstm_capsule.configuration.corpus_spec import OWN_TABLE
from onlstm_capsule.configuration.schema import CUSTOM
from onlstm_capsule.corpora.credits import credit_fields, model_licence, stored_credits
from onlstm_capsule.files import file_digest, write_json
from onlstm_capsule.inference.backbones import last_layer
from onlstm_capsule.inference.torch_classifier import TorchClassifier
from onlstm_capsule.publishing.merge import save_checkpoint
from onlstm_capsule.runs import adapter_folder as folders


@torch.no_grad()
def save_adapted(
    start: str | Path,
    classifier: TorchClassifier,
    policy: Policy,
    thresholds: Mapping[str, float],
    folder: Path,
) -> None:
    model, layer = classifier.model.cpu(), last_layer(classifier.model)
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
    if (adapter := folders.adapter_folder(start)) is None:
        model.config.update(fields)
        save_checkpoint(TorchClassifier(model, classifier.tokenizer), folder)
        return
    weights = load_file(adapter / folders.WEIGHTS_FILE)
    own = {weight: name for name, weight in model.named_parameters()}
    # In fp32, since large weights on features that hardly vary would not survive rounding.
    weights |= {own[part]: part.data for part in (layer.weight, layer.bias)}
    (folder / folders.WEIGHTS_FILE).write_bytes(save(weights))
    shutil.copyfile(adapter / folders.RULES_FILE, folder / folders.RULES_FILE)
    record = folders.read_adapter_record(adapter)
    record.config |= fields
    record.temperature, record.licence = 1.0, model_licence(credits)
    record.weights_digest = file_digest(folder / folders.WEIGHTS_FILE)
    write_json(folder / folders.RECORD_FILE, record.model_dump(mode="json"))
