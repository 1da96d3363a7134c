"""How well a model's confidence matches its accuracy."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.labels.tasks import Labels

BINS = 15


@dataclass(frozen=True)
class Bin:
    """The decisions in one band of scores: their mean score, and the share that is right."""

    rows: int
    confidence: float
    accuracy: float


def reliability_bins(gold: Labels, probabilities: NDArray) -> list[Bin]:
    """Group decisions by their score, in bins of equal width. Empty bins are left out.

    A decision is a text's top label or, where `gold` has a column for each label, each yes or no.
    """
    gold = np.asarray(gold)
    if gold.ndim == 2:
        known = ~np.isnan(gold := gold.astype(float))
        confidence = np.maximum(probabilities, 1 - probabilities)[known]
        correct = ((probabilities >= 0.5) == gold)[known]
    else:
        confidence, correct = probabilities.max(axis=1), probabilities.argmax(axis=1) == gold
    places = np.minimum(np.ceil(confidence * BINS), BINS)
    members = (places == place for place in np.unique(places))
    return [
        Bin(int(inside.sum()), float(confidence[inside].mean()), float(correct[inside].mean()))
        for inside in members
    ]


def calibration_error(gold: Labels, probabilities: NDArray) -> float:
    """Compute the mean gap between confidence and accuracy."""
    bins = reliability_bins(gold, probabilities)
    gaps = [abs(group.confidence - group.accuracy) for group in bins]
    return float(np.average(gaps, weights=[group.rows for group in bins]))
