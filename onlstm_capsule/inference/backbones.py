"""Loading an encoder's weights into one of our classifiers, and pinning where they came from."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import PreTrainedConfig, XLMRobertaForSequenceClassification
from transformers.utils import cached_file
from transformers.utils import logging as transformers_logging

from modeling_onlstm_capsule import (
    XLMRobertaCnnOnLstmForSequenceClassification,
    XLMRobertaOnLstmCapsuleForSequenceClassification,
    XLMRobertaPoolerForSequenceClassification,
)
from onlstm_capsule.errors import InputError, cannot_load
from onlstm_capsule.files import file_digest
from onlstm_capsule.inference import other_encoders
from onlstm_capsule.runs.adapter_folder import Base
from onlstm_capsule.runs.sources import split_revision

MODEL_CLASSES: dict[str, Any] = {
    "cnn_onlstm": XLMRobertaCnnOnLstmForSequenceClassification,
    "onlstm_capsule": XLMRobertaOnLstmCapsuleForSequenceClassification,
    "pooler": XLMRobertaPoolerForSequenceClassification,
    "stock": XLMRobertaForSequenceClassification,
}


def model_class_of(model_type: str) -> Any:
    return next(c for c in MODEL_CLASSES.values() if c.config_class.model_type == model_type)


def last_layer(model: Any) -> Any:
    return getattr(model.classifier, "out_proj", model.classifier)


@torch.no_grad()
def fold_temperature(model: Any, temperature: float) -> None:
    """In the weights, a calibration reaches every loader, and further training moves it along."""
    for weight in last_layer(model).parameters():
        weight /= temperature


@torch.no_grad()
def fold_offsets(model: Any, offsets: list[float]) -> None:
    bias = last_layer(model).bias
    bias += bias.new_tensor(offsets)


def backbone_config(backbone: str) -> dict[str, Any]:
    name, revision = split_revision(backbone)
    with loading(backbone):
        return PreTrainedConfig.get_config_dict(name, revision=revision)[0]


def load_backbone(backbone: str, config: Any) -> tuple[Any, list[str]]:
    """A classifier with the weights of `backbone` that fit `config`, and the names of the rest."""
    name, revision = split_revision(backbone)
    model_class = model_class_of(config.model_type)
    with loading(backbone), without_load_report():
        if backbone_config(backbone).get("model_type") == "bert":
            model, report = other_encoders.load_bert(model_class, backbone, config)
        else:
            model, report = model_class.from_pretrained(
                name,
                revision=revision,
                config=config,
                dtype=torch.float32,
                output_loading_info=True,
                ignore_mismatched_sizes=True,
            )
    unloaded = sorted([*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])])
    if missing := [k for k in unloaded if k.startswith(("roberta.embeddings", "roberta.encoder"))]:
        raise InputError(f"The weights of {backbone} lack {missing[0]}.")
    return model, unloaded


def pin(backbone: str) -> Base:
    name, revision = split_revision(backbone)
    if (folder := Path(name)).is_dir():
        files = sorted([*folder.glob("model*.safetensors"), *folder.glob("pytorch_model*.bin")])
        digest = hashlib.sha256("".join(map(file_digest, files)).encode()).hexdigest()
        return Base(name=str(folder.resolve()), weights_digest=digest)
    with loading(backbone):
        # The cache keeps a commit's files in a folder of its name.
        commit = Path(cached_file(name, "config.json", revision=revision)).parent.name
    return Base(name=name, revision=commit)


def trained_architecture(config: Mapping[str, Any]) -> str | None:
    saved_as = config.get("architectures") or ()
    return next((name for name, c in MODEL_CLASSES.items() if c.__name__ in saved_as), None)


@contextmanager
def loading(model: str | Path) -> Iterator[None]:
    """Turns the libraries' many failures into a message that names `model`."""
    try:
        yield
    except InputError:
        raise
    except (
        OSError,
        RuntimeError,
        ValueError,
        SafetensorError,
        UnpicklingError,
        EOFError,
        KeyError,
    ) as error:
        raise cannot_load(model, error) from error


@contextmanager
def without_load_report() -> Iterator[None]:
    """Hide transformers' table of missing weights, since a new head is meant to be missing."""
    verbosity = transformers_logging.get_verbosity()
    transformers_logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(verbosity)
