"""Encoders with XLM-R's vocabulary that are saved as BERT, such as multilingual MiniLM.

The two differ only in how they number positions: BERT from 0, and XLM-R from the id of its
padding token plus one. So the table of positions moves down by that many rows.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch.nn import functional
from transformers import BertModel

from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.tokenizer import load_tokenizer
from onlstm_capsule.runs.sources import split_revision

SPECIAL_IDS = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
FIRST_POSITION = SPECIAL_IDS["pad_token_id"] + 1
_POSITIONS = "embeddings.position_embeddings.weight"


def convert_config(backbone: str, config: Mapping[str, Any]) -> dict[str, Any]:
    tokenizer = load_tokenizer(backbone)
    has_vocabulary = all(getattr(tokenizer, key) == value for key, value in SPECIAL_IDS.items())
    if not has_vocabulary or config.get("position_embedding_type", "absolute") != "absolute":
        raise InputError(
            f"model.backbone must be an XLM-RoBERTa model; {backbone} is 'bert', "
            "and lacks XLM-R's vocabulary or absolute positions."
        )
    return {
        **{key: value for key, value in config.items() if key != "gradient_checkpointing"},
        **SPECIAL_IDS,
        "model_type": "xlm-roberta",
        "max_position_embeddings": config["max_position_embeddings"] + FIRST_POSITION,
    }


def load_converted(model_class: Any, backbone: str, config: Any) -> tuple[Any, dict[str, Any]]:
    """A classifier on the converted encoder, and what transformers says of the loading."""
    name, revision = split_revision(backbone)
    bert, loading = BertModel.from_pretrained(
        name, revision=revision, dtype=torch.float32, output_loading_info=True
    )
    weights = {k: v for k, v in bert.state_dict().items() if k not in loading["missing_keys"]}
    if _POSITIONS in weights:
        weights[_POSITIONS] = functional.pad(weights[_POSITIONS], (0, 0, FIRST_POSITION, 0))
    return model_class.from_pretrained(
        None,
        config=config,
        state_dict={f"roberta.{key}": value for key, value in weights.items()},
        output_loading_info=True,
    )
