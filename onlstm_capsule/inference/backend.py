"""What a classifier needs from the runtime that holds its weights."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modeling_onlstm_capsule.batches import Window
from modeling_onlstm_capsule.scores import Scorer, window_length
from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.flagging import FlagRule
from onlstm_capsule.labels.tasks import task_for
from onlstm_capsule.models.records import Blend

DIVERGED = (
    "The model's weights or scores are not numbers, so its training diverged. "
    "Train it again with a lower training.learning_rate."
)

# Some windows, and a row of logits for each.
ScoredBatch = tuple[list[Window], NDArray]


def labels_in_order(config: Mapping[str, Any]) -> tuple[str, ...]:
    """List a config's labels by their index, which JSON stores as text."""
    names = {int(index): label for index, label in config["id2label"].items()}
    return tuple(names[index] for index in range(len(names)))


class Backend(ABC):
    """Turns texts into tokens, and windows of tokens into logits."""

    half_precision = False
    # A single model is the mean of itself.
    blend = Blend()

    def __init__(self, config: Mapping[str, Any], max_length: int) -> None:
        self.config = config
        self.labels = labels_in_order(config)
        self.scorer = Scorer.from_config(config)
        self.task = task_for(self.labels, multi_label=self.scorer.activation == "sigmoid")
        self.window_length = window_length(config, max_length)

    @abstractmethod
    def source_digest(self, scorer: Scorer) -> str:
        """Name these weights under this calibration. An export has its model's digest."""

    @abstractmethod
    def fingerprint(self) -> list[float]:
        """Give numbers that tell these weights from others, on any machine."""

    @abstractmethod
    def token_ids(self, texts: list[str]) -> list[list[int]]:
        """Tokenise each text whole."""

    @abstractmethod
    def token_pieces(self, ids: list[int]) -> list[str]:
        """Spell each token."""

    @abstractmethod
    def token_offsets(self, text: str) -> list[tuple[int, int]]:
        """Give each token's start and end in the text."""

    @abstractmethod
    def _score(self, windows: Sequence[Window], rule: FlagRule) -> Iterator[ScoredBatch]: ...

    def score(self, windows: Sequence[Window], rule: FlagRule) -> Iterator[ScoredBatch]:
        """Score all the windows, in batches of any order.

        An ensemble needs the `rule` in force to know which windows are plainly harmless.
        """
        for batch, logits in self._score(windows, rule):
            if not np.isfinite(logits).all():
                raise InputError(DIVERGED)
            yield batch, logits

    @property
    def members(self) -> Sequence["Backend"]:
        """The single models behind it, which is itself unless it is an ensemble."""
        return [self]

    def without_margin(self) -> "Backend":
        """Give a backend that sends every window through the same models."""
        return self

    def share_cores(self) -> None:  # noqa: B027
        """Use every core from now on, even when there are fewer windows than cores."""

    def showing_features(self) -> AbstractContextManager[object]:
        """Within the block, follow each window's logits with the last layer's inputs."""
        raise NotImplementedError
