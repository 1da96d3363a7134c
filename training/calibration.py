"""Fitting the temperature that makes a model's scores match how often it is right."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_expit, log_softmax

TEMPERATURE_BOUNDS = (0.1, 20.0)


def fit_temperature(logits: NDArray, gold: ArrayLike) -> float:
    """The temperature under which validation labels are likeliest.

    `gold` holds classes or, for a multi-label model, a column for each label. As in Platt
    scaling, the labels are doubted by one part in their number: otherwise a small set without
    mistakes would push every score to 0 or 1.
    """
    gold = np.asarray(gold)
    doubt = 1 / (len(gold) + 2)
    if gold.ndim == 2:
        targets = np.where(gold, 1 - doubt, doubt)
    else:
        classes = logits.shape[1]
        targets = np.where(np.eye(classes)[gold], 1 - doubt, doubt / (classes - 1))

    def loss(log_temperature: float) -> float:
        scaled = logits / np.exp(log_temperature)
        if gold.ndim == 2:
            return -np.sum(targets * log_expit(scaled) + (1 - targets) * log_expit(-scaled))
        return -np.sum(targets * log_softmax(scaled, axis=1))

    fitted = minimize_scalar(loss, bounds=np.log(TEMPERATURE_BOUNDS), method="bounded")
    return round(float(np.exp(fitted.x)), 4)
