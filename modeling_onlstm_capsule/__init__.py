"""The model code that a Hub repo carries. Names load on first use, so importing needs no torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .configuration_onlstm_capsule import (
        XLMRobertaCnnOnLstmConfig,
        XLMRobertaHeadConfig,
        XLMRobertaOnLstmCapsuleConfig,
        XLMRobertaPoolerConfig,
    )
    from .modeling_onlstm_capsule import (
        XLMRobertaCnnOnLstmForSequenceClassification,
        XLMRobertaHeadPreTrainedModel,
        XLMRobertaOnLstmCapsuleForSequenceClassification,
        XLMRobertaPoolerForSequenceClassification,
        register,
    )
    from .trees import word_tree

__all__ = [
    "XLMRobertaCnnOnLstmConfig",
    "XLMRobertaCnnOnLstmForSequenceClassification",
    "XLMRobertaHeadConfig",
    "XLMRobertaHeadPreTrainedModel",
    "XLMRobertaOnLstmCapsuleConfig",
    "XLMRobertaOnLstmCapsuleForSequenceClassification",
    "XLMRobertaPoolerConfig",
    "XLMRobertaPoolerForSequenceClassification",
    "register",
    "word_tree",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    kind = "configuration" if name.endswith("Config") else "modeling"
    module = ".trees" if name == "word_tree" else f".{kind}_onlstm_capsule"
    return getattr(import_module(module, __name__), name)
