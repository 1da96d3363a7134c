"""What a frozen model makes of each window of a text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.inference.onnx_classifier import OnnxClassifier
from onlstm_capsule.labels.names import find_label
from onlstm_capsule.labels.target import Overrides
from onlstm_capsule.models.model import Model, TorchModel

if TYPE_CHECKING:
    from onlstm_capsule.inference.torch_classifier import TorchClassifier


@dataclass(frozen=True)
class Features:
    """Per text, `(windows, width)` inputs of the last layer, and `(windows, labels)` logits."""

    hidden: list[NDArray]
    logits: list[NDArray]

    def only(self, rows: Sequence[int] | NDArray) -> "Features":
        return Features([self.hidden[i] for i in rows], [self.logits[i] for i in rows])

    def scores(self, scorer: Scorer) -> NDArray:
        """The model's own. The logits here are already calibrated."""
        plain = replace(scorer, calibration_temperature=1.0)
        return np.array([plain.scores(own) for own in self.logits])


def with_features(model: Model, neutral: str | None) -> Classifier:
    """In PyTorch where it can be. `neutral` may be a file's own word, which the model lacks."""
    if graph := model.stored_graph():
        return OnnxClassifier(graph).with_overrides(Overrides(neutral))
    return in_pytorch(model.in_pytorch(""), neutral)


def in_pytorch(model: TorchModel, neutral: str | None) -> "TorchClassifier":
    from onlstm_capsule.inference.torch_classifier import TorchClassifier

    classifier = TorchClassifier.of(model)
    is_its_own = neutral is not None and find_label(neutral, classifier.labels) is not None
    return classifier.with_overrides(Overrides(neutral if is_its_own else None))


def extract(classifier: Classifier, texts: Sequence[str]) -> Features:
    """An export shows only its logits, so its `hidden` has no columns."""
    model: Any = getattr(classifier, "model", None)
    width = len(classifier.labels)
    if model is None:
        rows = classifier.window_logits(texts, progress=True)
    else:
        import torch

        from modeling_onlstm_capsule.encoders import last_layer

        def with_inputs(_: Any, inputs: Any, logits: Any) -> Any:
            return torch.cat([logits, inputs[0]], dim=1)

        with last_layer(model).register_forward_hook(with_inputs):
            rows = classifier.window_logits(texts, progress=True)
    temperature = classifier.scorer.calibration_temperature
    return Features(
        [own[:, width:].astype(float) for own in rows],
        [own[:, :width].astype(float) / temperature for own in rows],
    )


def spread(columns: NDArray) -> NDArray:
    """What to divide each column by. One that hardly varies in these rows is not blown up."""
    own = columns.std(axis=0)
    return np.maximum(own + own.sum() / max(len(own), 1) / 2, 1e-6)
