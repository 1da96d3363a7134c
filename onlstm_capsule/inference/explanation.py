"""The words that drove a score, found by deleting each in turn and scoring what is left."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule.addresses import LINK_PATTERN

MAX_MARKED_WORDS = 5
# Three times what a window of prose has.
PASSAGE_CHARACTERS = 2000
_SHORTEST_PIECE = 24
MIN_SHARE_OF_TOP_WEIGHT = 0.2
# Below this change in log-odds, a word's effect is rounding noise.
MIN_WEIGHT = 1e-3

# A link, a word with its accents and any @ or #, or a run of emoji.
WORD = re.compile(
    rf"{LINK_PATTERN}|[@#]?\w[\w\u0300-\u036f]*"
    r"|(?:[\u2600-\u27bf\U0001f000-\U0001faff][\ufe0f\u200d]*)+"
)

Span = tuple[int, int]


class Windowing(Protocol):
    """What an explanation needs to know of a classifier."""

    scorer: Scorer
    window_length: int

    def window_spans(self, text: str) -> list[tuple[int, int]]:
        """Find where in `text` each of its windows starts and ends, in characters."""


@dataclass(frozen=True)
class MarkedWord:
    """A word that drove a score.

    `word` is `text[start:end]`. Without it, the log-odds of the label fall by `weight`.
    """

    word: str
    start: int
    end: int
    weight: float


def delete_spans(text: str, spans: Sequence[Span]) -> str:
    """Remove these ranges of characters from a text."""
    for start, end in sorted(spans, reverse=True):
        text = f"{text[:start].rstrip()} {text[end:].lstrip()}"
    return text.strip()


class Occlusion:
    """The `texts` to score in order to explain a label, and what their logits then say.

    Of a long text, only the window where that label is likeliest is examined, which bounds the
    cost at one pass for each of a window's tokens.
    """

    def __init__(self, classifier: Windowing, text: str, logits: NDArray, label: int) -> None:
        self.scorer, self.text, self.label = classifier.scorer, text, label
        start, end = 0, len(text)
        if len(logits) > 1:
            likeliest = int(np.argmax([self._log_odds(window[None]) for window in logits]))
            start, end = classifier.window_spans(text)[likeliest]
        words = (match.span() for match in WORD.finditer(text))
        # Signs that the tokenizer does not know run together, so words can outnumber tokens.
        self.spans = [s for s in words if s[1] > start and s[0] < end][: classifier.window_length]
        if self.spans:
            start, end = min(start, self.spans[0][0]), max(end, self.spans[-1][1])
        bounds = [start, *(bound for span in self.spans for bound in span), end]
        # Gaps and words in turn. Padding adds no token, but would be read again for each word.
        pieces = [text[first:last] for first, last in pairwise(bounds)]
        if end - start > PASSAGE_CHARACTERS:
            half = max(PASSAGE_CHARACTERS // len(pieces), _SHORTEST_PIECE) // 2
            pieces = [p if len(p) <= 2 * half else p[:half] + p[-half:] for p in pieces]
        ends, passage = list(accumulate(map(len, pieces))), "".join(pieces)
        inside = zip(ends[:-1:2], ends[1::2], strict=True)
        self.texts = [passage, *(delete_spans(passage, [span]) for span in inside)]

    def marked_words(self, logits: Sequence[NDArray]) -> list[MarkedWord]:
        """List the weightiest words in their order, given the logits of `texts`."""
        whole, *without = map(self._log_odds, logits)
        weights = whole - np.array(without)
        least = max(MIN_WEIGHT, MIN_SHARE_OF_TOP_WEIGHT * weights.max(initial=0))
        top = np.argsort(-weights, kind="stable")[:MAX_MARKED_WORDS]
        return [
            MarkedWord(self.text[start:end], start, end, float(weights[i]))
            for i, (start, end) in enumerate(self.spans)
            if i in top and weights[i] >= least
        ]

    def _log_odds(self, window_logits: NDArray) -> float:
        logits = self.scorer.join(window_logits) / self.scorer.calibration_temperature
        if self.scorer.activation != "softmax":
            return logits[self.label]
        return logits[self.label] - np.logaddexp.reduce(np.delete(logits, self.label))
