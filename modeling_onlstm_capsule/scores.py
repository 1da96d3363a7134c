"""Windows over a long text, and the way from their logits to its calibrated scores.

Every way of predicting shares this module, so it needs only numpy.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .labels import neutral_by_name

WINDOW_RULES = ("max", "mean")
DEFAULT_THRESHOLD = 0.5
_SENTENCE_ENDS = (".", "!", "?")
_FEWEST_TOKENS = 6
# A text or a sentence stays whole unless it is this many times as long as `sentence_window`.
_SLACK = 1.5
_SENTENCE_OVERLAP = 0.25


def window_length(config: Mapping[str, Any], requested: int) -> int:
    """Give `requested` tokens, or as many as the backbone has positions for."""
    return min(requested, config["max_position_embeddings"] - config["pad_token_id"] - 1)


def split_windows(ids: Sequence[int], length: int, overlap: float) -> list[list[int]]:
    """Cut `<s> ... </s>` into evenly spaced windows of that form, which share `overlap` or more."""
    if length < 3:
        raise ValueError(f"a window needs at least 3 tokens, got {length}")
    if len(ids) <= length:
        return [list(ids)]
    first, *text, last = ids
    width = length - 2
    last_start = len(text) - width
    steps = -(-last_start // max(int(width * (1 - overlap)), 1))
    starts = (last_start * step // steps for step in range(steps + 1))
    return [[first, *text[start : start + width], last] for start in starts]


def sentence_starts(pieces: Sequence[str], most: int) -> list[int]:
    """Find where to cut tokens into runs of whole sentences, of `most` tokens if they fit.

    A text that is not half as long again stays whole, and a quotation stays with its reply.
    """
    if len(pieces) <= _SLACK * most:
        return []
    starts, is_quoted = [], False
    for index, (piece, following) in enumerate(pairwise(pieces), start=1):
        is_quoted = "«" in piece or (is_quoted and "»" not in piece)
        if piece.endswith(_SENTENCE_ENDS) and following.startswith("▁") and not is_quoted:
            starts.append(index)
    cuts = [1]
    for start, end in pairwise([*starts, len(pieces) - 1]):
        if end - cuts[-1] > most and start - cuts[-1] >= _FEWEST_TOKENS:
            cuts.append(start)
    return cuts[1:]


def overlapping_spans(
    pieces: Sequence[str], start: int, end: int, most: int
) -> list[tuple[int, int]]:
    """Cut a long run of tokens into spans of about `most`, which overlap and keep words whole."""
    if end - start <= _SLACK * most:
        return [(start, end)]

    def next_word(index: int, step: int) -> int:
        nearby = range(index, index + step * _FEWEST_TOKENS, step)
        return next((i for i in nearby if i in (start, end) or pieces[i].startswith("▁")), index)

    windows = split_windows(range(start - 1, end + 1), most + 2, _SENTENCE_OVERLAP)
    return [(next_word(window[1], -1), next_word(window[-2] + 1, 1)) for window in windows]


def _activate(logits: NDArray[np.float64], activation: str) -> NDArray[np.float64]:
    if activation == "sigmoid":
        return np.exp(-np.logaddexp(0, -logits))
    return np.exp(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))


def _neutral_label_id(config: Mapping[str, Any], labels: Sequence[str]) -> int | None:
    """The stored choice, or else the label whose name says so."""
    if (stored := config.get("neutral_label_id")) is not None:
        return stored
    if "neutral_label_id" not in config:
        # Format 1 stores no choice for the stock classifier, whose runs put that label first.
        return 0 if "trained_on" in config else neutral_by_name(labels)
    is_unnamed = list(labels) == [f"LABEL_{index}" for index in range(len(labels))]
    return 0 if is_unnamed else neutral_by_name(labels)


@dataclass(frozen=True)
class Scorer:
    """Joins a text's windows, and turns the result into scores.

    The rule `max` takes the window that is least likely to be neutral or, where labels do
    not exclude each other, each label's highest logit. The rule `mean` averages the logits.
    """

    activation: str = "softmax"
    window_rule: str = "max"
    neutral_label_id: int | None = 0
    calibration_temperature: float = 1.0
    # These are not in its repr, which the digests of exports are made from.
    thresholds: tuple[float, ...] = field(default=(), repr=False)
    window_overlap: float = field(default=0.5, repr=False)
    sentence_window: int | None = field(default=None, repr=False)
    cut_long_sentences: bool = field(default=False, repr=False)

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Scorer":
        """Read a model's config. The activation is the one that the stock pipeline picks."""
        problem_type = config.get("problem_type")
        if problem_type == "regression":
            activation = "none"
        elif problem_type == "multi_label_classification" or len(config["id2label"]) == 1:
            activation = "sigmoid"
        else:
            activation = "softmax"
        keys = ("window_rule", "window_overlap", "calibration_temperature")
        sentence_keys = ("sentence_window", "cut_long_sentences")
        labels = [config["id2label"][index] for index in sorted(config["id2label"], key=int)]
        stored = config.get("label_thresholds") or {}
        return cls(
            activation,
            neutral_label_id=_neutral_label_id(config, labels) if activation == "softmax" else 0,
            thresholds=tuple(stored.get(label, DEFAULT_THRESHOLD) for label in labels if stored),
            **{key: config[key] for key in (*keys, *sentence_keys) if key in config},
        )

    def windows(self, ids: Sequence[int], pieces: Sequence[str], length: int) -> list[list[int]]:
        """Cut a text's tokens into windows.

        `pieces` spell the `ids`. Short windows keep harmless sentences from hiding an insult.
        """
        if not (most := self.sentence_window):
            return split_windows(ids, length, self.window_overlap)
        spans = list(pairwise([1, *sentence_starts(pieces, most), len(ids) - 1]))
        if self.cut_long_sentences:
            spans = [part for span in spans for part in overlapping_spans(pieces, *span, most)]
        runs = ([ids[0], *ids[start:end], ids[-1]] for start, end in spans)
        return [piece for run in runs for piece in split_windows(run, length, self.window_overlap)]

    def deciding_windows(self, window_logits: NDArray) -> NDArray[np.intp]:
        """Find, for each label, the window whose logit the rule `max` takes."""
        if self.activation != "softmax":
            return window_logits.argmax(axis=0)
        if len(window_logits) == 1:
            return np.zeros(window_logits.shape[1], dtype=np.intp)
        if self.neutral_label_id is None:
            raise ValueError("To read a long text, set the config's neutral_label_id.")
        neutral = _activate(window_logits, "softmax")[:, self.neutral_label_id]
        return np.full(window_logits.shape[1], neutral.argmin())

    def join(self, window_logits: ArrayLike) -> NDArray[np.float64]:
        """Join a text's `(windows, labels)` logits into `(labels,)`."""
        logits = np.asarray(window_logits, dtype=np.float64)
        if self.window_rule == "mean":
            return logits.mean(axis=0)
        return logits[self.deciding_windows(logits), np.arange(logits.shape[1])]

    def scores(
        self, window_logits: ArrayLike, activation: str | None = None
    ) -> NDArray[np.float64]:
        """Give one text's score for each label, or its logits with the activation `none`."""
        logits, activation = self.join(window_logits), activation or self.activation
        if activation == "none":
            return logits
        return _activate(logits / self.calibration_temperature, activation)

    def activate(self, logits: NDArray) -> NDArray[np.float64]:
        """Turn each row of logits into calibrated scores, as if it were a text's only window."""
        return _activate(logits / self.calibration_temperature, self.activation)

    def decide(self, scores: NDArray, harmful: Sequence[int] | None = None) -> list[int]:
        """List the labels that a text gets, likeliest first. Only multi-label gives several.

        A text is harmful if its `harmful` labels, by default all but the neutral one, together
        reach the threshold. Where labels do not exclude each other, each must reach its own.
        """
        ranked = np.argsort(-scores, kind="stable").tolist()
        if self.activation != "softmax":
            bars = self.thresholds or [DEFAULT_THRESHOLD] * len(scores)
            return [index for index in ranked if scores[index] >= bars[index]]
        if self.neutral_label_id is None:
            return ranked[:1]
        if harmful is None:
            harmful = [index for index in range(len(scores)) if index != self.neutral_label_id]
        flagged = scores[list(harmful)].sum() >= max(self.thresholds, default=DEFAULT_THRESHOLD)
        return [index for index in ranked if (index in harmful) == flagged][:1]
