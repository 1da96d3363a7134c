"""What a frozen model makes of each window of a text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from onlstm_capsule.inference.classifier import Classifier


@dataclass(frozen=True)
class Features:
    """Per text, `(windows, width)` inputs of the last layer, and `(windows, labels)` logits."""

    hidden: list[NDArray]
    logits: list[NDArray]

    def only(self, rows: Sequence[int] | NDArray) -> "Features":
        return Features([self.hidden[i] for i in rows], [self.logits[i] for i in rows])


def extract(classifier: Classifier, texts: Sequence[str]) -> Features:
    """An export shows only its logits, so its `hidden` has no columns."""
    model: Any = getattr(classifier, "model", None)
    width = len(classifier.labels)
    if model is None:
        rows = classifier.window_logits(texts, progress=True)
    else:
        import torch

        from onlstm_capsule.inference.backbones import last_layer

        def with_inputs(_: Any, inputs: Any, logits: Any) -> Any:
            return torch.cat([logits, inputs[0]], dim=1)

        with last_layer(model).register_forward_hook(with_inputs):
            rows = classifier.window_logits(texts, progress=True)
    temperature = classifier.scorer.calibration_temperature
    return Features(
        [own[:, width:].astype(float) for own in rows],
        [own[:, :width].astype(float) / temperature for own in rows],
    )
