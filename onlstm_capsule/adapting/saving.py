"""Writing a model with a site's thresholds, and a policy in the place of its last layer."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from modeling_onlstm_capsule.encoders import last_layer
from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule.adapting.policy import Policy
from onlstm_capsule.corpora.credits import model_licence, stored_credits, with_own_table
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.inference.torch_backend import network_digest
from onlstm_capsule.models.ensemble import member_names, write_ensemble
from onlstm_capsule.models.model import Model
from onlstm_capsule.models.resolving import resolve


def save_adapted(
    source: Model,
    start: Classifier,
    policies: Sequence[Policy] | None,
    thresholds: Mapping[str, float],
    folder: Path,
    has_learnt: bool = True,
) -> None:
    """Write a model of the same kind as `source`, with a policy on each of its members.

    Without `policies`, `source` has learnt the labels itself or, unless it `has_learnt`, only
    its thresholds change.
    """
    if source.blend is None:
        _save_member(
            source, start, policies[0] if policies else None, thresholds, folder, has_learnt
        )
        return
    names = member_names(len(source.members))
    for index, name in enumerate(names):
        (folder / name).mkdir()
        policy = policies[index] if policies else None
        _save_member(
            source.members[index],
            start.members[index],
            policy,
            thresholds,
            folder / name,
            has_learnt,
        )
    changes = {"thresholds": _for_every_label(thresholds, start)}
    write_ensemble(folder, names, source.blend.model_copy(update=changes))


def _save_member(
    model: Model,
    start: Classifier,
    policy: Policy | None,
    thresholds: Mapping[str, float],
    folder: Path,
    has_learnt: bool,
) -> None:
    source = model.in_pytorch("")
    network = source.network_on_demand()
    credits, fields = (
        with_own_table(start.config) if has_learnt else (stored_credits(start.config), {})
    )
    fields["label_thresholds"] = _for_every_label(thresholds, start)
    if start.task.multi_label:
        fields["problem_type"] = "multi_label_classification"
    if policy:
        _fold(policy, last_layer(network), start.scorer.calibration_temperature)
        fields |= {
            "id2label": dict(enumerate(policy.labels)),
            "label2id": {label: index for index, label in enumerate(policy.labels)},
            "neutral_label_id": start.scorer.neutral_label_id,
            "calibration_temperature": 1.0,
        }
    source.write_adapted(network, fields, model_licence(credits), folder)

    def written_digest() -> str:
        # The network in memory is now the one that was written, but for its config.
        config = resolve(folder).in_pytorch("").config()
        config = type(network.config)(**config).to_dict()
        return network_digest(network, config, Scorer.from_config(config), start.window_length)

    source.lend_graph(folder, written_digest)


def _for_every_label(thresholds: Mapping[str, float], start: Classifier) -> dict[str, float]:
    """Classes that exclude each other share one threshold, which each of them stores."""
    if start.task.multi_label:
        return dict(thresholds)
    return dict.fromkeys([*start.labels, *thresholds], next(iter(thresholds.values())))


@torch.no_grad()
def _fold(policy: Policy, layer: Any, temperature: float) -> None:
    """The old logits are linear in the features, so the whole policy is one linear layer."""
    of_logits = np.array([line.scores for line in policy.lines]) / temperature
    weight = np.array([line.hidden for line in policy.lines]) + of_logits @ layer.weight.numpy()
    bias = np.array([line.bias for line in policy.lines]) + of_logits @ layer.bias.numpy()
    layer.weight, layer.bias = (nn.Parameter(torch.tensor(x).float()) for x in (weight, bias))
