"""Comparing an export with the PyTorch model that it was made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.labels.flagging import FlagRule
from onlstm_capsule.labels.tasks import Gold
from onlstm_capsule.scoring.report import build_report

TOLERANCE = 1e-4
MIN_SAME_LABEL = 0.97
MAX_MEAN_GAP = 0.03
MAX_SCORE_LOSS = 0.005
# Among a few dozen texts, this many can lie on a boundary by chance.
FLIPS_BY_CHANCE = 3
# A label that changes while no score moves this far was a tie.
TIE = 0.02
SCORED_ALONE = 16


@dataclass(frozen=True)
class Check:
    """A text's gap is the largest difference between its scores in the two runtimes."""

    texts: int
    same_label: float
    clear_flips: int
    mean_gap: float
    largest_gap: float
    neighbour_shift: float
    pytorch_score: float | None = None
    export_score: float | None = None

    def fault(self, is_quantised: bool) -> str | None:
        """Explain why the export must not be used, or return None. A NaN fails every test."""
        if not self.neighbour_shift <= TOLERANCE:
            return f"a text's neighbours move its score by {self.neighbour_shift:.2g}"
        if not is_quantised and not self.largest_gap <= TOLERANCE:
            return f"a score differs from PyTorch's by {self.largest_gap:.2g}"
        if not self.mean_gap <= MAX_MEAN_GAP:
            return f"its scores differ from PyTorch's by {self.mean_gap:.3f} on average"
        if self.clear_flips > max((1 - MIN_SAME_LABEL) * self.texts, FLIPS_BY_CHANCE):
            return f"it gives PyTorch's label to only {self.same_label:.1%} of the texts"
        return None


@dataclass(frozen=True)
class Expected:
    """Some texts with PyTorch's scores, the model's rule, and any gold labels that are known."""

    texts: Sequence[str]
    scores: NDArray
    rule: FlagRule
    gold: Sequence[Gold | None] | None


def compare(model: Expected, export: Classifier) -> Check:
    """Score the texts with an export, and measure how far it is from its model."""
    texts, expected, gold = model.texts, model.scores, model.gold
    got = export.probabilities(texts, progress=True)
    alone = np.concatenate([export.probabilities([text]) for text in texts[:SCORED_ALONE]])
    labels = [model.rule.decisions(scores) for scores in (expected, got)]
    flipped = (labels[0] != labels[1]).reshape(len(texts), -1).any(axis=1)
    gaps = np.abs(expected - got).max(axis=1)
    known = [index for index, label in enumerate(gold or ()) if label is not None]
    truth: Any = [label for label in gold or () if label is not None]
    return Check(
        len(texts),
        1 - float(flipped.mean()),
        int((flipped & (gaps > TIE)).sum()),
        float(gaps.mean()),
        float(gaps.max()),
        float(np.abs(alone - got[:SCORED_ALONE]).max()),
        *(build_report(truth, given[known], model.rule.task).score for given in labels if known),
    )
