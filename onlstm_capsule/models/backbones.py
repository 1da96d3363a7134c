"""The architectures that a recipe can name, and the encoders that they can stand on."""

from collections.abc import Mapping
from typing import Any

from transformers import AutoConfig

from modeling_onlstm_capsule import encoders
from onlstm_capsule.errors import InputError
from onlstm_capsule.models.model import TorchModel

MODEL_CLASSES: dict[str, Any] = dict(
    zip(("cnn_onlstm", "onlstm_capsule", "pooler", "stock"), encoders.CLASSIFIERS, strict=True)
)


def trained_architecture(config: Mapping[str, Any]) -> str | None:
    """Name the architecture that a config was trained as, or None for a bare encoder."""
    saved_as = config.get("architectures") or ()
    return next((name for name, c in MODEL_CLASSES.items() if c.__name__ in saved_as), None)


def as_xlm_roberta(backbone: TorchModel) -> dict[str, Any]:
    """Give the config of the XLM-RoBERTa that computes what `backbone` does."""
    config = backbone.config()
    if str(kind := config.get("model_type")).startswith("xlm-roberta"):
        return config
    if kind not in ("bert", "camembert"):
        raise InputError(
            "model.backbone must be an XLM-RoBERTa, BERT or CamemBERT model; "
            f"{backbone} is {kind!r}."
        )
    if config.get("position_embedding_type", "absolute") != "absolute":
        raise InputError(f"model.backbone must have absolute positions, and {backbone} has not.")
    converted = {key: value for key, value in config.items() if key != "gradient_checkpointing"}
    # Defaults differ between the kinds, and a saved config may leave them out.
    converted = {**AutoConfig.for_model(kind).to_dict(), **converted, "model_type": "xlm-roberta"}
    if kind == "bert":
        # Multilingual MiniLM has XLM-R's vocabulary, under a config with BERT's ids.
        tokenizer = backbone.tokenizer()
        converted |= {
            "bos_token_id": tokenizer.cls_token_id,
            "eos_token_id": tokenizer.sep_token_id,
            "pad_token_id": tokenizer.pad_token_id,
        }
        converted["max_position_embeddings"] += tokenizer.pad_token_id + 1
    return converted
