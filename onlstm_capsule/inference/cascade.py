"""A fast model that clears the plainly harmless texts, ahead of a more accurate one."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.batches import Window
from onlstm_capsule.inference.classifier import Classifier, load
from onlstm_capsule.labels.target import Overrides
from onlstm_capsule.models.model import Model

# How far under a threshold, in log-odds, the first model must be to clear a text.
MARGIN = 2.0
_PROBE = ["Perché NON ve ne andate?! @anna 1d10t1 🙄 https://example.org &amp; #via"]


def with_first(model: Classifier, first: Model | None, fp32: bool = False) -> Classifier:
    if first is None:
        return model
    return Cascade(load(first, Overrides(model.overrides.neutral), fp32=fp32), model)


class Cascade(Classifier):
    """Each window gets the logits of one of the two, by its own scores alone.

    Whatever may be flagged goes to the second, so no flag rests on the first.
    """

    def __init__(self, first: Classifier, model: Classifier) -> None:
        _check_pair(first, model)
        super().__init__(model.config, model.window_length)
        self.with_overrides(model.overrides)
        self.first, self.second, self.margin = first, model, MARGIN
        self.bars = np.array(list(model.target.thresholds.values()))
        self.harmful = model.target.harmful

    @property
    def source_digest(self) -> str:
        parts = (self.first.source_digest, self.second.source_digest, self.margin)
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def fingerprint(self) -> list[float]:
        return [*self.first.fingerprint(), *self.second.fingerprint(), self.margin]

    @property
    def explainer(self) -> Classifier:
        # A step from one model to the other would pass for a word's weight.
        return self.second

    def share_cores(self) -> None:
        self.first.share_cores()
        self.second.share_cores()

    def is_unsure(self, logits: NDArray) -> NDArray[np.bool_]:
        """For each row of the first model's logits, whether the text may be harmful."""
        scores = np.array([self.scorer.scores(row[None]) for row in logits])[:, self.harmful]
        if not self.task.multi_label:
            scores = scores.sum(axis=1, keepdims=True)
        lowered = self.bars / (self.bars + (1 - self.bars) * np.exp(self.margin))
        return np.asarray((scores >= lowered).any(axis=1))

    def _token_ids(self, texts: list[str]) -> list[list[int]]:
        return self.second._token_ids(texts)

    def _token_pieces(self, ids: list[int]) -> list[str]:
        return self.second._token_pieces(ids)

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
