"""Logistic regression on a frozen model's features and scores, drawn towards what it said before.

With few rows the prior wins and the model hardly changes. With many, the rows do.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from onlstm_capsule.adapting.features import Features, spread

# A long text's deciding window depends on the fit, and the fit on that window.
_ROUNDS = 2
# How far a logit may move, as a standard deviation: through all the features together, through
# each of the model's logits, and through the bias. A new label has nothing to keep.
KNOWN_PRIOR, NEW_PRIOR = (3.0, 0.3, 1.0), (9.0, 0.5, 3.0)
# How likely a comment without the label is taken to be rejected, for spam or the like.
OTHER_REASONS = 0.3


@dataclass(frozen=True)
class Line:
    """One label's logit, from a window's features."""

    hidden: NDArray
    scores: NDArray
    bias: float

    def logits(self, features: Features) -> list[NDArray]:
        """Compute this label's logit for each window of each text."""
        pairs = zip(features.hidden, features.logits, strict=True)
        return [hidden @ self.hidden + logits @ self.scores + self.bias for hidden, logits in pairs]


@dataclass(frozen=True)
class Evidence:
    """Each text's chance of having the label, how much it counts, and whether a yes is unsure."""

    truth: NDArray
    weights: NDArray
    is_rejection: NDArray


def chance_of_label(logits: NDArray) -> NDArray:
    """Give the probability that a rejected comment has a label, from the model's log-odds."""
    return expit(logits - np.log(OTHER_REASONS))


def fit_line(
    features: Features,
    evidence: Evidence,
    start: NDArray,
    rivals: Sequence[NDArray] | None = None,
) -> Line:
    """Fit one label's logistic regression on the last layer's inputs and the logits.

    `start` weighs the model's logits into its answer for this label. A new label's is 0.

    Under a softmax, `rivals` are the logits of all the other classes together, by text and window.
    """
    rivals = rivals or [np.zeros(len(logits)) for logits in features.logits]
    line = Line(np.zeros(features.hidden[0].shape[1]), start, 0.0)
    # For a new label, the first guess is the window with the highest logit.
    by_window = line.logits(features) if start.any() else [z.max(axis=1) for z in features.logits]
    for _ in range(_ROUNDS if max(map(len, by_window)) > 1 else 1):
        deciding = [int((z - other).argmax()) for z, other in zip(by_window, rivals, strict=True)]
        hidden, logits, others = (
            np.array([windows[window] for windows, window in zip(part, deciding, strict=True)])
            for part in (features.hidden, features.logits, rivals)
        )
        line = _fit(hidden, logits, others, evidence, start)
        by_window = line.logits(features)
    return line


def _fit(
    hidden: NDArray, logits: NDArray, rivals: NDArray, evidence: Evidence, start: NDArray
) -> Line:
    hidden_prior, score_prior, bias_prior = KNOWN_PRIOR if start.any() else NEW_PRIOR
    inputs = np.hstack([hidden, logits])
    mean, width = inputs.mean(axis=0), hidden.shape[1]
    scale = np.r_[
        hidden_prior / max(width, 1) ** 0.5 / spread(hidden),
        score_prior / np.maximum(logits.std(axis=0), 1e-6),
    ]
    design = np.c_[(inputs - mean) * scale, np.full(len(inputs), bias_prior)]
    offset, counts = logits @ start - rivals, evidence.weights
    # By the starting model, and once: judged by the fit itself, a run of spam would feed on itself.
    is_unsure = evidence.is_rejection & (evidence.truth == 1) & start.any()
    truth = np.where(is_unsure, chance_of_label(offset), evidence.truth)

    def loss(weights: NDArray) -> tuple[float, NDArray]:
        fitted = design @ weights + offset
        gradient = weights + design.T @ (counts * (expit(fitted) - truth))
        return weights @ weights / 2 - counts @ (log_expit(fitted) - (1 - truth) * fitted), gradient

    fitted = minimize(loss, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B").x
    weights = fitted[:-1] * scale
    return Line(weights[:width], start + weights[width:], fitted[-1] * bias_prior - weights @ mean)
