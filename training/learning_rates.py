"""A learning rate for each layer of the encoder, and one for the head."""

from collections import defaultdict
from typing import Any

from torch import Tensor
from torch.optim import Optimizer

from onlstm_capsule.configuration.schema import TrainingSettings


def spread_rates(optimizer: Optimizer, model: Any, settings: TrainingSettings) -> None:
    """Split a new optimiser's groups by rate. Each part keeps its group's other settings."""
    from_the_top = [*reversed(model.roberta.encoder.layer), model.roberta.embeddings]
    encoder_rates = {
        weight: settings.learning_rate * (settings.layer_decay or 1) ** depth
        for depth, layer in enumerate(from_the_top)
        for weight in layer.parameters()
    }
    head_rate = settings.head_learning_rate or settings.learning_rate
    groups, optimizer.param_groups = optimizer.param_groups, []
    for group in groups:
        by_rate: dict[float, list[Tensor]] = defaultdict(list)
        for weight in group["params"]:
            by_rate[encoder_rates.get(weight, head_rate)].append(weight)
        for rate, weights in by_rate.items():
            optimizer.add_param_group(group | {"params": weights, "lr": rate})
