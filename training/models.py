"""Building the model that a recipe describes."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from transformers import PreTrainedConfig, XLMRobertaForSequenceClassification
from transformers.utils import logging as transformers_logging

from modeling_onlstm_capsule import (
    XLMRobertaCnnOnLstmForSequenceClassification,
    XLMRobertaOnLstmCapsuleForSequenceClassification,
    XLMRobertaPoolerForSequenceClassification,
)
from onlstm_capsule.configuration.schema import Architecture, ModelSettings, Recipe
from onlstm_capsule.errors import InputError, first_line

MODEL_CLASSES: dict[Architecture, Any] = {
    "cnn_onlstm": XLMRobertaCnnOnLstmForSequenceClassification,
    "onlstm_capsule": XLMRobertaOnLstmCapsuleForSequenceClassification,
    "pooler": XLMRobertaPoolerForSequenceClassification,
    "stock": XLMRobertaForSequenceClassification,
}
# What a backbone's config says about the job that it was saved for.
_TASK_FIELDS = (
    "model_type",
    "architectures",
    "auto_map",
    "custom_pipelines",
    "num_labels",
    "neutral_label_id",
    "calibration_temperature",
)


def build_config(recipe: Recipe, labels: Sequence[str]) -> Any:
    """The model's config, checked against the backbone's before any weights download."""
    settings = recipe.model
    head = _head_fields(settings)
    try:
        backbone, _ = PreTrainedConfig.get_config_dict(settings.backbone)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot load {settings.backbone}: {first_line(error)}") from error
    if not str(model_type := backbone.get("model_type")).startswith("xlm-roberta"):
        raise InputError(
            f"model.backbone must be an XLM-RoBERTa model; {settings.backbone} is {model_type!r}."
        )
    fields = {name: value for name, value in backbone.items() if name not in _TASK_FIELDS}
    fields |= head | {
        "id2label": dict(enumerate(labels)),
        "label2id": {label: index for index, label in enumerate(labels)},
        "problem_type": "single_label_classification",
    }
    try:
        config = MODEL_CLASSES[settings.architecture].config_class(**fields)
    except ValueError as error:
        raise InputError(f"model.head: {error}.") from error

    positions = config.max_position_embeddings - config.pad_token_id - 1
    for key, value, limit in (
        ("model.max_length", settings.max_length, positions),
        ("training.frozen_layers", recipe.training.frozen_layers, config.num_hidden_layers),
    ):
        if value > limit:
            raise InputError(f"{key} can be at most {limit} for this backbone, got {value}.")
    return config


def build_model(recipe: Recipe, config: Any) -> Any:
    """The backbone's weights under a new head, with the recipe's layers frozen."""
    backbone = recipe.model.backbone
    try:
        with _without_load_report():
            model, loading = MODEL_CLASSES[recipe.model.architecture].from_pretrained(
                backbone, config=config, dtype=torch.float32, output_loading_info=True
            )
    except (OSError, RuntimeError) as error:
        raise InputError(f"Cannot load {backbone}: {first_line(error)}") from error
    encoder = ("roberta.embeddings", "roberta.encoder")
    if missing := sorted(key for key in loading["missing_keys"] if key.startswith(encoder)):
        raise InputError(f"The weights of {backbone} lack {missing[0]}.")

    if recipe.training.freeze_word_embeddings:
        model.get_input_embeddings().requires_grad_(False)
    if frozen := recipe.training.frozen_layers:
        # With nothing trainable below them, the backward pass stops short of these layers.
        model.roberta.embeddings.requires_grad_(False)
        model.roberta.encoder.layer[:frozen].requires_grad_(False)
    return model


def _head_fields(settings: ModelSettings) -> dict[str, Any]:
    fields = settings.head.model_dump(exclude_none=True)
    config_class = MODEL_CLASSES[settings.architecture].config_class
    known = {"classifier_dropout", *inspect.signature(config_class.__init__).parameters}
    if foreign := sorted(fields.keys() - known):
        raise InputError(
            f"model.head.{foreign[0]} does not apply to the {settings.architecture} architecture."
        )
    return fields


@contextmanager
def _without_load_report() -> Iterator[None]:
    """Hide transformers' table of missing weights, since a new head is meant to be missing."""
    verbosity = transformers_logging.get_verbosity()
    transformers_logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(verbosity)
