"""What a frozen model makes of each window of a text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.inference.classifier import Classifier


@dataclass(frozen=True)
class Features:
    """Each text's `(windows, width)` inputs of the last layer, and its windows' logits."""

    hidden: list[NDArray]
    logits: list[NDArray]

    def only(self, rows: Sequence[int] | NDArray) -> "Features":
        """Keep the texts with these indices."""
        return Features([self.hidden[i] for i in rows], [self.logits[i] for i in rows])

    def __add__(self, other: "Features") -> "Features":
        return Features(self.hidden + other.hidden, self.logits + other.logits)


def blended_scores(
    by_member: Sequence[Sequence[NDArray]], classifier: Classifier
) -> NDArray[np.float64]:
    """Score each text from its members' calibrated `(windows, labels)` logits, with no margin."""
    scorer = replace(
        classifier.scorer, calibration_temperature=classifier.backend.blend.temperature
    )
    return np.array(
        [scorer.scores(np.mean(per_member, axis=0)) for per_member in zip(*by_member, strict=True)]
    )


def own_scores(features: Sequence[Features], classifier: Classifier) -> NDArray[np.float64]:
    """Give the scores of the classifier that the features of its members came from."""
    return blended_scores([member.logits for member in features], classifier)


def extract(classifier: Classifier, texts: Sequence[str]) -> list[Features]:
    """Find the features of each of the classifier's members. A single model is its only one."""
    windows, width, found = classifier.windows(texts), len(classifier.labels), []
    for member in classifier.members:
        with member.backend.showing_features():
            rows = member.logits_of(windows, progress=True)
        logits = [row[:, :width] / member.scorer.calibration_temperature for row in rows]
        hidden = [row[:, width:].astype(float) for row in rows]
        found.append(Features(hidden, [row.astype(float) for row in logits]))
    return found


def spread(columns: NDArray) -> NDArray:
    """Give what to divide each column by, so that a nearly constant one is not blown up."""
    deviations = columns.std(axis=0)
    return np.maximum(deviations + deviations.sum() / max(len(deviations), 1) / 2, 1e-6)
