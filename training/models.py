"""Building the model that a recipe describes."""

import inspect
from pathlib import Path
from typing import Any

import torch

from modeling_onlstm_capsule.encoders import last_layer, with_weights
from onlstm_capsule.configuration.schema import ModelSettings, Recipe
from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.names import label_key
from onlstm_capsule.labels.tasks import Task
from onlstm_capsule.models.backbones import MODEL_CLASSES, as_xlm_roberta, trained_architecture
from onlstm_capsule.models.model import TorchModel
from onlstm_capsule.models.resolving import resolve
from onlstm_capsule.training.adapters import add_adapters

# A student is made for speed. This saves a third on long texts, and may cost a little accuracy.
STUDENT_WINDOW_OVERLAP = 0.125
# What a backbone's config says about the job that it was saved for.
_TASK_FIELDS = (
    "model_type",
    "architectures",
    "auto_map",
    "custom_pipelines",
    "num_labels",
    "neutral_label_id",
    "calibration_temperature",
    "label_thresholds",
)


def backbone_of(recipe: Recipe, earlier_stage: Path | None = None) -> TorchModel:
    """Find the model that a run starts from: its earlier stage, or the recipe's backbone."""
    name = earlier_stage or recipe.model.backbone
    return resolve(name).in_pytorch("Start from the model that it was made from.")


def build_config(recipe: Recipe, source: TorchModel, task: Task) -> Any:
    """Build the model's config, and check it against the backbone's before any download."""
    settings, labels, multi_label = recipe.model, task.labels, task.multi_label
    backbone = as_xlm_roberta(source)
    architecture: str = settings.architecture
    if architecture == "auto":
        architecture = trained_architecture(backbone) or "cnn_onlstm"
    fields = {name: value for name, value in backbone.items() if name not in _TASK_FIELDS}
    fields |= _head_fields(settings, architecture) | {
        "id2label": dict(enumerate(labels)),
        "label2id": {label: index for index, label in enumerate(labels)},
        "problem_type": f"{'multi' if multi_label else 'single'}_label_classification",
        "neutral_label_id": 0,
    }
    if recipe.distillation:
        fields["window_overlap"] = STUDENT_WINDOW_OVERLAP
    if settings.window_overlap is not None:
        fields["window_overlap"] = settings.window_overlap
    # A class is about a whole text, so a ready model's runs of sentences are not passed on to it.
    if settings.sentence_window or ("sentence_window" in fields and not multi_label):
        fields["sentence_window"] = settings.sentence_window
        fields["cut_long_sentences"] = bool(settings.sentence_window)
    if settings.latin_only:
        fields["latin_only"] = True
    if settings.layers:
        if settings.layers > (most := backbone["num_hidden_layers"]):
            raise InputError(
                f"model.layers can be at most {most} for this backbone, got {settings.layers}."
            )
        fields["num_hidden_layers"] = settings.layers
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


def build_model(recipe: Recipe, backbone: TorchModel, config: Any) -> Any:
    """Put the backbone's weights under a head, and freeze the layers that the recipe says.

    A backbone that is a trained classifier lends its head too, and its last layer for each label
    that both have.
    """
    adapter = recipe.adapter
    start = backbone.start(config, (adapter.rank, adapter.alpha) if adapter else None)
    model = start.network
    if trained_architecture(backbone.config()):
        model, _ = with_weights(config, start.network.state_dict())
        _reset_what_does_not_carry_over(model, start.network)
    kept = dict(model.named_modules())
    factors = {
        key: factor for key, factor in start.factors.items() if key.rpartition(".")[0] in kept
    }

    if recipe.training.encoder_dropout is False:
        for module in model.roberta.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0.0
    if recipe.adapter:
        add_adapters(model, recipe, factors)
        return model
    if recipe.training.freeze_word_embeddings:
        model.get_input_embeddings().requires_grad_(False)
    if frozen := recipe.training.frozen_layers:
        # With nothing trainable below them, the backward pass stops short of these layers.
        model.roberta.embeddings.requires_grad_(False)
        model.roberta.encoder.layer[:frozen].requires_grad_(False)
    return model


@torch.no_grad()
def _reset_what_does_not_carry_over(model: Any, start: Any) -> None:
    """Weights of the right name and shape load even where they meant something else."""
    config = model.config
    same_head = start.config.model_type == config.model_type
    if not same_head and getattr(model, "head", None) is not None:
        model.head = model.head_class(config)
    layer, earlier = last_layer(model), last_layer(start)
    rows = {
        label_key(label): (earlier.weight[index].clone(), earlier.bias[index].clone())
        for index, label in start.config.id2label.items()
        if same_head and earlier.in_features == layer.in_features
    }
    torch.nn.init.normal_(layer.weight, std=config.initializer_range)
    torch.nn.init.zeros_(layer.bias)
    for index, label in config.id2label.items():
        if label_key(label) in rows:
            layer.weight[index], layer.bias[index] = rows[label_key(label)]


def _head_fields(settings: ModelSettings, architecture: str) -> dict[str, Any]:
    fields = settings.head.model_dump(exclude_none=True)
    config_class = MODEL_CLASSES[architecture].config_class
    known = {"classifier_dropout", *inspect.signature(config_class.__init__).parameters}
    if foreign := sorted(fields.keys() - known):
        raise InputError(
            f"model.head.{foreign[0]} does not apply to the {architecture} architecture."
        )
    return fields
