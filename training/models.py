"""Building the model that a recipe describes."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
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
from onlstm_capsule.errors import InputError, cannot_load
from onlstm_capsule.inference.export_folder import refuse_export
from onlstm_capsule.tables.labels import label_key
from onlstm_capsule.training import bert_backbones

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


def build_config(recipe: Recipe, labels: Sequence[str], multi_label: bool = False) -> Any:
    """The model's config, checked against the backbone's before any weights download."""
    settings = recipe.model
    refuse_export(settings.backbone, "Start from the model that it was made from.")
    backbone = _backbone_config(settings.backbone)
    if backbone.get("model_type") == "bert":
        with _loading(settings.backbone):
            backbone = bert_backbones.convert_config(settings.backbone, backbone)
    if not str(model_type := backbone.get("model_type")).startswith("xlm-roberta"):
        raise InputError(
            f"model.backbone must be an XLM-RoBERTa model; {settings.backbone} is {model_type!r}."
        )
    architecture = settings.architecture
    if architecture == "auto":
        architecture = _trained_architecture(backbone) or "cnn_onlstm"
    fields = {name: value for name, value in backbone.items() if name not in _TASK_FIELDS}
    fields |= _head_fields(settings, architecture) | {
        "id2label": dict(enumerate(labels)),
        "label2id": {label: index for index, label in enumerate(labels)},
        "problem_type": f"{'multi' if multi_label else 'single'}_label_classification",
        # A model inherits the licences of the data that its starting weights saw.
        "trained_on": list(dict.fromkeys([*backbone.get("trained_on", []), recipe.data.corpus])),
    }
    try:
        config = MODEL_CLASSES[architecture].config_class(**fields)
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
    """The backbone's weights under a head, with the recipe's layers frozen.

    A backbone that is a trained classifier lends its head too, and its last layer if it has
    the same labels.
    """
    backbone = recipe.model.backbone
    model_class = next(c for c in MODEL_CLASSES.values() if c.config_class is type(config))
    source = _backbone_config(backbone)
    with _loading(backbone), _without_load_report():
        if source["model_type"] == "bert":
            model, loading = bert_backbones.load_converted(model_class, backbone, config)
        else:
            model, loading = model_class.from_pretrained(
                backbone,
                config=config,
                dtype=torch.float32,
                output_loading_info=True,
                ignore_mismatched_sizes=True,
            )
    encoder = ("roberta.embeddings", "roberta.encoder")
    unloaded = [*loading["missing_keys"], *(key for key, *_ in loading["mismatched_keys"])]
    if missing := sorted(key for key in unloaded if key.startswith(encoder)):
        raise InputError(f"The weights of {backbone} lack {missing[0]}.")
    if _trained_architecture(source):
        _reset_what_does_not_carry_over(model, source)

    if recipe.training.freeze_word_embeddings:
        model.get_input_embeddings().requires_grad_(False)
    if frozen := recipe.training.frozen_layers:
        # With nothing trainable below them, the backward pass stops short of these layers.
        model.roberta.embeddings.requires_grad_(False)
        model.roberta.encoder.layer[:frozen].requires_grad_(False)
    return model


def _backbone_config(backbone: str) -> dict[str, Any]:
    with _loading(backbone):
        return PreTrainedConfig.get_config_dict(backbone)[0]


@contextmanager
def _loading(backbone: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, RuntimeError, ValueError) as error:
        raise cannot_load(backbone, error) from error


def _trained_architecture(config: Mapping[str, Any]) -> Architecture | None:
    saved_as = config.get("architectures") or ()
    return next((name for name, c in MODEL_CLASSES.items() if c.__name__ in saved_as), None)


def _reset_what_does_not_carry_over(model: Any, source: Mapping[str, Any]) -> None:
    """Weights of the right name and shape load even where they meant something else."""
    config = model.config
    same_head = source["model_type"] == config.model_type
    if not same_head and getattr(model, "head", None) is not None:
        model.head = model.head_class(config)
    old, new = (
        {int(index): label_key(label) for index, label in labels.items()}
        for labels in (source.get("id2label", {}), config.id2label)
    )
    if not same_head or old != new:
        last_layer = getattr(model.classifier, "out_proj", model.classifier)
        torch.nn.init.normal_(last_layer.weight, std=config.initializer_range)
        torch.nn.init.zeros_(last_layer.bias)


def _head_fields(settings: ModelSettings, architecture: Architecture) -> dict[str, Any]:
    fields = settings.head.model_dump(exclude_none=True)
    config_class = MODEL_CLASSES[architecture].config_class
    known = {"classifier_dropout", *inspect.signature(config_class.__init__).parameters}
    if foreign := sorted(fields.keys() - known):
        raise InputError(
            f"model.head.{foreign[0]} does not apply to the {architecture} architecture."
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
