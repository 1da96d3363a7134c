"""A fast model that settles the clear cases, ahead of the model that it learnt from."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.batches import Window
from onlstm_capsule.inference.classifier import Classifier

# In log-odds, how far under and over a threshold the first model is unsure.
BAND = (-1.5, 1.5)
_PROBE = ["Perché NON ve ne andate?! @anna 1d10t1 🙄 https://example.org &amp; #via"]


def with_first(model: Classifier, first: str | None, threshold: float | None = None) -> Classifier:
    """`threshold` is one that the caller will apply, in place of the model's own."""
    return model if first is None else Cascade(Classifier.load(first), model, threshold)


class Cascade(Classifier):
    """Each window gets the logits of one of the two, by its own scores alone."""

    def __init__(
        self, first: Classifier, model: Classifier, threshold: float | None = None
    ) -> None:
        _check_pair(first, model)
        super().__init__(model.config, model.window_length)
        self.first, self.second, self.band = first, model, BAND
        own = list(model.thresholds.values())
        # Both, since a threshold may replace that of one label alone.
        self.bars = np.array([own] if threshold is None else [own, [threshold] * len(own)])
        self.harmful = list(model.target().indices)

    @property
    def source_digest(self) -> str:
        parts = (self.first.source_digest, self.second.source_digest, self.band)
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def fingerprint(self) -> list[float]:
        return [*self.first.fingerprint(), *self.second.fingerprint(), *self.band]

    @property
    def explainer(self) -> Classifier:
        # A step from one model to the other would pass for a word's weight.
        return self.second

    def is_unsure(self, logits: NDArray) -> NDArray[np.bool_]:
        """For each row of the first model's logits, whether a score is near a threshold."""
        scores = np.array([self.scorer.scores(row[None]) for row in logits])[:, None, self.harmful]
        if not self.task.multi_label:
            # Their sum flags the text, and each may be the label that it then gets.
            scores = np.concatenate([scores, scores.sum(axis=2, keepdims=True)], axis=2)
        bars = self.bars if self.task.multi_label else self.bars[:, :1]
        distance = _log_odds(scores) - _log_odds(bars)
        return np.asarray(((self.band[0] < distance) & (distance < self.band[1])).any(axis=(1, 2)))

    def _token_ids(self, texts: list[str]) -> list[list[int]]:
        return self.second._token_ids(texts)

    def _token_offsets(self, text: str) -> list[tuple[int, int]]:
        return self.second._token_offsets(text)

    def _score(self, windows: Sequence[Window]) -> Iterator[tuple[list[Window], NDArray]]:
        rescaling = self.scorer.calibration_temperature / self.first.scorer.calibration_temperature
        passed_on: list[Window] = []
        for batch, logits in self.first._checked_scores(windows):
            unsure = self.is_unsure(logits * rescaling)
            passed_on += compress(batch, unsure)
            yield list(compress(batch, ~unsure)), logits[~unsure] * rescaling
        yield from self.second._score(passed_on)


def _log_odds(shares: NDArray) -> NDArray:
    shares = np.clip(shares, 1e-9, 1 - 1e-9)
    return np.log(shares / (1 - shares))


def _check_pair(first: Classifier, model: Classifier) -> None:
    if first.task != model.task:
        raise InputError(
            f"--first has the labels {', '.join(first.labels)}, "
            f"and the model has {', '.join(model.labels)}."
        )
    # A student is credited with all that its teacher learnt.
    learnt = first.config.get("trained_on", ())
    if unknown := [name for name in model.config.get("trained_on", ()) if name not in learnt]:
        raise InputError(
            f"The model learnt from {unknown[0]} data and --first did not, so it would overrule "
            "what was learnt. Adapt or train both on that data, or leave --first out."
        )
    if first.window_length < model.window_length or first.windows(_PROBE) != model.windows(_PROBE):
        raise InputError("--first must have the model's vocabulary, text rules and max_length.")
