"""Toxicity, hate speech and misogyny detection in Italian."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from onlstm_capsule.inference.classifier import Classifier

__all__ = ["Classifier"]


def __getattr__(name: str) -> Any:
    # On first use, so that the command's help does not wait for numpy.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from onlstm_capsule.inference.classifier import Classifier

    return Classifier
