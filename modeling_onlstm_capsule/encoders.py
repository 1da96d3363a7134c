"""An encoder's weights under one of the classifiers.

BERT and CamemBERT become the XLM-RoBERTa that computes the same. CamemBERT differs only in name.
BERT numbers positions from 0, and XLM-R from the id of its padding token plus one, so BERT's table
of positions moves down by that many rows.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import BertModel, PreTrainedConfig, XLMRobertaForSequenceClassification
from transformers.utils import logging

from .modeling_onlstm_capsule import (
    XLMRobertaCnnOnLstmForSequenceClassification,
    XLMRobertaOnLstmCapsuleForSequenceClassification,
    XLMRobertaPoolerForSequenceClassification,
)

CLASSIFIERS = (
    XLMRobertaCnnOnLstmForSequenceClassification,
    XLMRobertaOnLstmCapsuleForSequenceClassification,
    XLMRobertaPoolerForSequenceClassification,
    XLMRobertaForSequenceClassification,
)
_POSITIONS = "embeddings.position_embeddings.weight"


def model_class_of(model_type: str) -> Any:
    """Find the classifier class for a config's `model_type`."""
    return next(
        candidate for candidate in CLASSIFIERS if candidate.config_class.model_type == model_type
    )


def last_layer(model: Any) -> Any:
    """Give the linear layer that makes a classifier's logits."""
    return getattr(model.classifier, "out_proj", model.classifier)


@torch.no_grad()
def fold_temperature(model: Any, temperature: float) -> None:
    """Divide the last layer by a temperature, so that every loader gets calibrated scores."""
    for weight in last_layer(model).parameters():
        weight /= temperature


def load_encoder(source: str, config: Any, **hub: Any) -> tuple[Any, list[str]]:
    """Load a classifier in fp32 with the weights that fit `config`, and name the rest."""
    kind = PreTrainedConfig.get_config_dict(source, **hub)[0]
    if kind.get("model_type") == "bert":
        model, unloaded = with_weights(config, _bert_weights(source, config, hub))
    else:
        model, unloaded = _load(source, config, **hub)
    if missing := [k for k in unloaded if k.startswith(("roberta.embeddings", "roberta.encoder"))]:
        raise ValueError(f"its weights lack {missing[0]}.")
    return model, unloaded


def with_weights(config: Any, weights: Mapping[str, Tensor]) -> tuple[Any, list[str]]:
    """Build a classifier from tensors, and name the weights that they did not fill."""
    return _load(None, config, state_dict=weights)


def _load(source: str | None, config: Any, **options: Any) -> tuple[Any, list[str]]:
    with _without_load_report():
        model, report = model_class_of(config.model_type).from_pretrained(
            source,
            config=config,
            output_loading_info=True,
            ignore_mismatched_sizes=True,
            dtype=torch.float32,
            **options,
        )
    return model, sorted([*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])])


def _bert_weights(source: str, config: Any, hub: Mapping[str, Any]) -> dict[str, Tensor]:
    with _without_load_report():
        bert, report = BertModel.from_pretrained(
            source, output_loading_info=True, dtype=torch.float32, **hub
        )
    weights = {k: v for k, v in bert.state_dict().items() if k not in report["missing_keys"]}
    if _POSITIONS in weights:
        rows = (0, 0, config.pad_token_id + 1, 0)
        weights[_POSITIONS] = functional.pad(weights[_POSITIONS], rows)
    return {f"roberta.{key}": value for key, value in weights.items()}


@contextmanager
def _without_load_report() -> Iterator[None]:
    """Hide transformers' table of missing weights, since a new head is meant to be missing."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
