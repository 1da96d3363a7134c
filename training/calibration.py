"""Fitting the temperature that makes scores match how often they are right, and thresholds."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_expit, log_softmax, softmax
from sklearn.model_selection import KFold

from modeling_onlstm_capsule.scores import DEFAULT_THRESHOLD
from onlstm_capsule.labels.tasks import Labels
from onlstm_capsule.scoring.official import confusion_matrix, macro_f1
from onlstm_capsule.scoring.reliability import calibration_error

TEMPERATURE_BOUNDS = (0.1, 20.0)
CHECKING_FOLDS = 5
THRESHOLDS = np.arange(10, 91) / 100
THRESHOLDS_AVERAGED = 21
# With so many rows of its rarer kind, a label's threshold moves half of the way from the default.
HALF_WAY_ROWS = 20


def fit_temperature(logits: NDArray, gold: Labels) -> float:
    """Find the temperature under which the validation labels are likeliest.

    `gold` holds classes or, for a multi-label model, a column for each label. As in Platt
    scaling, the labels are doubted by one part in their number: otherwise a small set without
    mistakes would push every score to 0 or 1.
    """
    gold = np.asarray(gold, dtype=float if np.ndim(gold) == 2 else int)
    fitted = minimize_scalar(
        lambda log_temperature: _loss(logits / np.exp(log_temperature), gold, 1 / (len(gold) + 2)),
        bounds=np.log(TEMPERATURE_BOUNDS),
        method="bounded",
    )
    return round(float(np.exp(fitted.x)), 4)


def choose_temperature(logits: NDArray, gold: Labels) -> float:
    """Give the fitted temperature where it helps, and otherwise 1.

    It must lower the calibration error, and make likelier the rows that it was not fitted on.
    """
    gold = np.asarray(gold, dtype=float if np.ndim(gold) == 2 else int)
    if len(gold) < CHECKING_FOLDS:
        return 1.0
    fitted = fit_temperature(logits, gold)
    activate = expit if gold.ndim == 2 else partial(softmax, axis=1)
    before, after = (calibration_error(gold, activate(logits / t)) for t in (1, fitted))
    gain = 0.0
    for rest, held in KFold(CHECKING_FOLDS, shuffle=True, random_state=0).split(logits):
        temperature = fit_temperature(logits[rest], gold[rest])
        gain += _loss(logits[held], gold[held]) - _loss(logits[held] / temperature, gold[held])
    return fitted if after < before and gain > 0 else 1.0


def fit_thresholds(scores: NDArray, gold: Labels, miss_weight: float = 1) -> list[float]:
    """Fit each label's threshold, the nearer to the best one the more rows can show it."""
    thresholds = []
    for label_scores, truth in zip(scores.T, np.asarray(gold, dtype=float).T, strict=True):
        known = ~np.isnan(truth)
        rarer = min(int((truth == kind).sum()) for kind in (0, 1))
        best = (
            best_threshold(label_scores[known], truth[known], miss_weight)
            if rarer
            else DEFAULT_THRESHOLD
        )
        share = rarer / (rarer + HALF_WAY_ROWS)
        thresholds.append(round(DEFAULT_THRESHOLD + share * (best - DEFAULT_THRESHOLD), 2))
    return thresholds


def best_threshold(scores: NDArray, truth: NDArray, miss_weight: float = 1) -> float:
    """Find the threshold with the best macro-F1, smoothed so that no lucky gap decides."""
    weights = np.array([[1], [miss_weight]])
    f1 = [macro_f1(weights * confusion_matrix(truth, scores >= t, 2)) for t in THRESHOLDS]
    smooth = uniform_filter1d(f1, THRESHOLDS_AVERAGED, mode="nearest").round(9)
    best = THRESHOLDS[smooth == smooth.max()]
    return float(best[np.abs(best - DEFAULT_THRESHOLD).argmin()])


def _loss(logits: NDArray, gold: NDArray, doubt: float = 0.0) -> float:
    if gold.ndim == 2:
        targets = doubt + (1 - 2 * doubt) * gold
        return -np.nansum(targets * log_expit(logits) + (1 - targets) * log_expit(-logits))
    classes = logits.shape[1]
    targets = np.where(np.eye(classes)[gold], 1 - doubt, doubt / (classes - 1))
    return -np.sum(targets * log_softmax(logits, axis=1))
