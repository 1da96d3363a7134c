"""What a frozen model makes of each window of a text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule.inference.classifier import Classifier, load
from onlstm_capsule.labels.target import Overrides
from onlstm_capsule.models.model import Model


@dataclass(frozen=True)
class Features:
    """Per text, `(windows, width)` inputs of the last layer, and `(windows, labels)` logits."""

    hidden: list[NDArray]
    logits: list[NDArray]

    def only(self, rows: Sequence[int] | NDArray) -> "Features":
        return Features([self.hidden[i] for i in rows], [self.logits[i] for i in rows])

    def __add__(self, other: "Features") -> "Features":
        return Features(self.hidden + other.hidden, self.logits + other.logits)

    def scores(self, scorer: Scorer) -> NDArray:
        """The model's own. The logits here are already calibrated."""
        plain = replace(scorer, calibration_temperature=1.0)
        return np.array([plain.scores(own) for own in self.logits])


def load_for(model: Model, neutral: str | None) -> Classifier:
    """`neutral` may be a file's own word for harmless, which the model lacks."""
    return load(model, Overrides(neutral, is_neutral_optional=True))


def extract(classifier: Classifier, texts: Sequence[str]) -> Features:
    with classifier.showing_features():
        rows = classifier.window_logits(texts, progress=True)
    width = len(classifier.labels)
    temperature = classifier.scorer.calibration_temperature
    return Features(
        [own[:, width:].astype(float) for own in rows],
        [own[:, :width].astype(float) / temperature for own in rows],
    )


def spread(columns: NDArray) -> NDArray:
    """What to divide each column by. One that hardly varies in these rows is not blown up."""
    own = columns.std(axis=0)
    return np.maximum(own + own.sum() / max(len(own), 1) / 2, 1e-6)
