"""From an adapter and its base to a whole model."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor

from onlstm_capsule.errors import InputError
from onlstm_capsule.files import read_json
from onlstm_capsule.inference import backbones
from onlstm_capsule.inference.tokenizer import (
    PortableTokenizer,
    keep_latin_pieces,
    load_tokenizer,
    with_rules,
)
from onlstm_capsule.runs import adapter_folder as folders
from onlstm_capsule.runs.adapter_folder import DOWN, UP, AdapterRecord


def merged_model(folder: Path) -> Any:
    model, factors, record = unmerged_model(folder)
    with torch.no_grad():
        for name in (key.removesuffix(DOWN) for key in factors if key.endswith(DOWN)):
            update = factors[name + UP] @ factors[name + DOWN]
            model.get_submodule(name).weight.add_(update, alpha=record.alpha / record.rank)
    return model


def unmerged_model(folder: Path) -> tuple[Any, dict[str, Tensor], AdapterRecord]:
    """The base under the adapter's head, and the factors that are yet to be added to it."""
    record = folders.read_adapter_record(folder)
    _check_base(folder, record.base)
    config = backbones.model_class_of(record.config["model_type"]).config_class(**record.config)
    model, unloaded = backbones.load_backbone(record.base.source, config)
    weights = {k: v.float() for k, v in load_file(folder / folders.WEIGHTS_FILE).items()}
    factors = {key: weights.pop(key) for key in list(weights) if key.endswith((DOWN, UP))}
    if missing := [key for key in unloaded if key not in weights]:
        raise InputError(f"{folder} is not a trained classifier: it lacks {missing[0]}.")
    model.load_state_dict(weights, strict=False)
    backbones.fold_temperature(model, record.temperature)
    # Or saving the model would take the base's tokenizer along, without the adapter's rules.
    model.config.name_or_path = ""
    return model, factors, record


def adapter_tokenizer(folder: Path) -> PortableTokenizer:
    record = folders.read_adapter_record(folder)
    with backbones.loading(record.base.source):
        original = load_tokenizer(record.base.source)
    if record.config.get("latin_only"):
        keep_latin_pieces(original)
    with backbones.loading(folder):
        return with_rules(original, read_json(folder / folders.RULES_FILE), record.max_length)


def _check_base(folder: Path, base: folders.Base) -> None:
    if base.revision is None and not (
        Path(base.name).is_dir() and backbones.pin(base.name) == base
    ):
        raise InputError(
            f"{folder} was trained on the model in {base.name}, which has since moved or changed. "
            "Put it back as it was."
        )
