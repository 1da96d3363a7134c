"""BERT and CamemBERT, as the XLM-RoBERTa that computes the same.

CamemBERT differs only in name. BERT numbers positions from 0, and XLM-R from the id of its padding
token plus one, so BERT's table of positions moves down by that many rows.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch.nn import functional
from transformers import AutoConfig, BertModel

from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.tokenizer import load_tokenizer
from onlstm_capsule.runs.sources import split_revision

_POSITIONS = "embeddings.position_embeddings.weight"


def convert_config(backbone: str, config: Mapping[str, Any]) -> dict[str, Any]:
    """That of any other kind of model comes back as it is."""
    if (kind := config.get("model_type")) not in ("bert", "camembert"):
        return dict(config)
    if config.get("position_embedding_type", "absolute") != "absolute":
        raise InputError(f"model.backbone must have absolute positions, and {backbone} has not.")
    converted = {key: value for key, value in config.items() if key != "gradient_checkpointing"}
    # Defaults differ between the kinds, and a saved config may leave them out.
    converted = {**AutoConfig.for_model(kind).to_dict(), **converted, "model_type": "xlm-roberta"}
    if kind == "bert":
        # Multilingual MiniLM has XLM-R's vocabulary, under a config with BERT's ids.
        tokenizer = load_tokenizer(backbone)
        converted |= {
            "bos_token_id": tokenizer.cls_token_id,
            "eos_token_id": tokenizer.sep_token_id,
            "pad_token_id": tokenizer.pad_token_id,
        }
        converted["max_position_embeddings"] += tokenizer.pad_token_id + 1
    return converted


def load_bert(model_class: Any, backbone: str, config: Any) -> tuple[Any, dict[str, Any]]:
    """A classifier on the converted encoder, and what transformers says of the loading."""
    name, revision = split_revision(backbone)
    bert, loading = BertModel.from_pretrained(
        name, revision=revision, dtype=torch.float32, output_loading_info=True
    )
    weights = {k: v for k, v in bert.state_dict().items() if k not in loading["missing_keys"]}
    if _POSITIONS in weights:
        weights[_POSITIONS] = functional.pad(
            weights[_POSITIONS], (0, 0, config.pad_token_id + 1, 0)
        )
    return model_class.from_pretrained(
        None,
        config=config,
        state_dict={f"roberta.{key}": value for key, value in weights.items()},
        output_loading_info=True,
    )
