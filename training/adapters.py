"""Training low-rank adapters and a head on a frozen base, and saving only those."""

from collections.abc import Mapping
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from torch import Tensor, nn

from modeling_onlstm_capsule.adapters import DOWN
from onlstm_capsule.configuration.schema import Recipe
from onlstm_capsule.errors import InputError
from onlstm_capsule.models.records import AdapterRecord, Base

# What peft appends to the names of a linear map's two factors.
_PEFT_ENDING = ".default.weight"


def add_adapters(model: Any, recipe: Recipe, earlier: Mapping[str, Tensor]) -> None:
    """Leave trainable only the adapters and what lies above the encoder.

    `earlier` are the factors of an adapter to go on from.
    """
    assert recipe.adapter is not None
    layers = model.roberta.encoder.layer[recipe.training.frozen_layers :]
    adapted = {module for module in layers.modules() if isinstance(module, nn.Linear)}
    targets = [name for name, module in model.named_modules() if module in adapted]
    if not targets:
        raise InputError("training.frozen_layers leaves no layer for the adapters.")
    # What the earlier adapter did to a layer that is now frozen stays as it is.
    lower = sorted({key.removesuffix(DOWN) for key in earlier if key.endswith(DOWN)} - {*targets})
    config = LoraConfig(
        r=recipe.adapter.rank, lora_alpha=recipe.adapter.alpha, target_modules=targets + lower
    )
    inject_adapter_in_model(config, model)
    model.load_state_dict({key + _PEFT_ENDING: w for key, w in earlier.items()}, strict=False)
    for name in lower:
        model.get_submodule(name).requires_grad_(False)
    for name, weight in model.named_parameters():
        if not name.startswith(("roberta.embeddings", "roberta.encoder")):
            weight.requires_grad_(True)
    # The Trainer's checkpoints then leave the base out too.
    model._keys_to_ignore_on_save = [n for n, w in model.named_parameters() if not w.requires_grad]


def round_frozen_maps(model: Any) -> None:
    """Cast them to bf16 once. Autocast would at every step, for a fifth of a CPU's time."""
    for name, module in model.roberta.encoder.named_modules():
        if (
            isinstance(module, nn.Linear)
            and not module.weight.requires_grad
            and "lora_" not in name
        ):
            module.to(torch.bfloat16)


def trained_tensors(model: Any) -> dict[str, Tensor]:
    """Collect the weights that an adapter stores, in fp16."""
    return {
        name.removesuffix(_PEFT_ENDING): weight.detach().to("cpu", torch.float16)
        for name, weight in model.named_parameters()
        if weight.requires_grad or name.endswith(_PEFT_ENDING)
    }


def adapter_record(model: Any, recipe: Recipe, base: Base, licence: str | None) -> AdapterRecord:
    """Describe a trained adapter. Saving it fills in the digest."""
    assert recipe.adapter is not None
    config = model.config.to_dict() | {"architectures": [type(model).__name__]}
    return AdapterRecord(
        base=base,
        licence=licence,
        rank=recipe.adapter.rank,
        alpha=recipe.adapter.alpha,
        max_length=recipe.model.max_length,
        weights_digest="",
        config={key: value for key, value in config.items() if not key.startswith("_")},
    )
