"""A trained model that scores texts."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from modeling_onlstm_capsule.scores import Scorer, window_length
from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.batches import Window
from onlstm_capsule.inference.explanation import MarkedWord, Occlusion
from onlstm_capsule.labels.target import Overrides, Target
from onlstm_capsule.labels.tasks import task_for
from onlstm_capsule.limits import MAX_TEXT_TOKENS, TooManyTokens, check_text
from onlstm_capsule.models.model import Model
from onlstm_capsule.models.resolving import resolve

DIVERGED = (
    "The model's weights or scores are not numbers, so its training diverged. "
    "Train it again with a lower training.learning_rate."
)

OnProgress = Callable[[int], object]


@dataclass(frozen=True)
class Prediction:
    """`scores` are calibrated probabilities, and `labels` those given, likeliest first.

    `label` is the first of them. It is None where a multi-label model gives none.
    """

    label: str | None
    scores: dict[str, float]
    labels: tuple[str, ...] = ()


class Classifier(ABC):
    """What PyTorch weights and exports share: windows, calibration and explanations."""

    def __init__(self, config: Mapping[str, Any], max_length: int) -> None:
        self.config = config
        names = {int(index): label for index, label in config["id2label"].items()}
        self.labels = tuple(names[index] for index in range(len(names)))
        self.scorer = Scorer.from_config(config)
        self.task = task_for(self.labels, multi_label=self.scorer.activation == "sigmoid")
        self.window_length = window_length(config, max_length)
        self.overrides = Overrides()

    @staticmethod
    def load(
        name: str | Path | Model,
        device: str | None = None,
        neutral_label: str | None = None,
        *,
        fp32: bool = False,
    ) -> "Classifier":
        """Load a ready model by name, or any model from a folder or the Hub.

        No code from it is run. On a CPU an adapter runs in int8, unless `fp32` is set. A ready
        model stays on the CPU unless `device` names another, and other weights go to a GPU if
        there is one. `neutral_label` is the harmless one, where the labels' names do not tell.
        """
        return load(resolve(name), Overrides(neutral_label), device, fp32)

    def with_overrides(self, overrides: Overrides) -> Self:
        """From here on, every label, flag and threshold that it gives obeys them."""
        self.overrides = overrides
        self.target = Target.choose(self.task, self.scorer, overrides)
        neutral = self.target.scorer.neutral_label_id
        if neutral != self.scorer.neutral_label_id:
            self.scorer = replace(self.scorer, neutral_label_id=neutral)
            self.config = {**self.config, "neutral_label_id": neutral}
        return self

    @cached_property
    def target(self) -> Target:
        """The labels that hold a comment, with the thresholds in force."""
        return Target.choose(self.task, self.scorer)

    @property
    def digest(self) -> str:
        """A short name for these weights, labels and calibration. An export has its model's."""
        return self.source_digest[:12]

    @property
    @abstractmethod
    def source_digest(self) -> str: ...

    @abstractmethod
    def fingerprint(self) -> list[float]:
        """Numbers that tell these weights from others, on any machine."""

    @abstractmethod
    def _token_ids(self, texts: list[str]) -> list[list[int]]: ...

    @abstractmethod
    def _token_pieces(self, ids: list[int]) -> list[str]: ...

    @abstractmethod
    def _token_offsets(self, text: str) -> list[tuple[int, int]]: ...

    @abstractmethod
    def _score(self, windows: Sequence[Window]) -> Iterator[tuple[list[Window], NDArray]]:
        """Batches that hold all the windows, in any order, each with its logits."""

    def share_cores(self) -> None:  # noqa: B027
        """From here on, fewer windows than cores still use them all, as in PyTorch they do."""

    def showing_features(self) -> AbstractContextManager[object]:
        """Within the block, each window's logits are followed by the last layer's inputs."""
        raise NotImplementedError

    def window_logits(
        self, texts: Sequence[str], progress: bool = False, on_progress: OnProgress | None = None
    ) -> list[NDArray]:
        """For each text, one row of logits for each of its windows.

        `progress` shows a bar. `on_progress` is told how many more texts are done.
        """
        if isinstance(texts, str):
            raise TypeError("texts must be a list of strings; for one text, pass [text]")
        if len(texts) == 0:
            return []
        by_text = self.windows(texts)
        # A window that repeats is scored once.
        windows = list(dict.fromkeys(window for own in by_text for window in own))
        ending_in = Counter(own[-1] for own in by_text)
        logits: dict[Window, NDArray] = {}
        with tqdm(None, "Scoring", len(texts), disable=not progress, delay=2, mininterval=1) as bar:
            for batch, rows in self._checked_scores(windows):
                logits.update(zip(batch, rows, strict=True))
                done = sum(ending_in[window] for window in batch)
                bar.update(done)
                if on_progress:
                    on_progress(done)
        return [np.array([logits[window] for window in own]) for own in by_text]

    def windows(self, texts: Sequence[str]) -> list[list[Window]]:
        for number, text in enumerate(texts, start=1):
            check_text(text, f"Text {number}")
        by_text = self._token_ids(list(texts))
        for index, ids in enumerate(by_text):
            if len(ids) > MAX_TEXT_TOKENS:
                raise TooManyTokens(index, len(ids))
        return [list(map(tuple, self._split(ids, ids))) for ids in by_text]

    def _split(self, items: Sequence[int], ids: list[int]) -> list[list[int]]:
        """`items` stand for the tokens of `ids`, one each."""
        pieces = self._token_pieces(ids) if self.scorer.sentence_window else []
        return self.scorer.windows(items, pieces, self.window_length)

    def score_windows(self, windows: Sequence[Window]) -> dict[Window, NDArray]:
        """Each window's logits."""
        batches = self._checked_scores(windows)
        return {w: row for batch, rows in batches for w, row in zip(batch, rows, strict=True)}

    def _checked_scores(self, windows: Sequence[Window]) -> Iterator[tuple[list[Window], NDArray]]:
        for batch, rows in self._score(windows):
            if not np.isfinite(rows).all():
                raise InputError(DIVERGED)
            yield batch, rows

    def window_spans(self, text: str) -> list[tuple[int, int]]:
        """Where in `text` each of its windows starts and ends, in characters."""
        offsets = self._token_offsets(text)
        windows = self._split(range(len(offsets)), self._token_ids([text])[0])
        return [(offsets[window[1]][0], offsets[window[-2]][1]) for window in windows]

    def probabilities(self, texts: Sequence[str], progress: bool = False) -> NDArray[np.float64]:
        """One row for each text, and one column for each of `labels`."""
        rows = [self.scorer.scores(logits) for logits in self.window_logits(texts, progress)]
        return np.reshape(rows, (len(rows), len(self.labels)))

    def predict(self, texts: Sequence[str], progress: bool = False) -> list[Prediction]:
        return [self.prediction(row) for row in self.probabilities(texts, progress)]

    def prediction(self, scores: NDArray) -> Prediction:
        given = tuple(self.labels[index] for index in self.target.decide(scores))
        by_label = dict(zip(self.labels, scores.tolist(), strict=True))
        return Prediction(given[0] if given else None, by_label, given)

    @property
    def explainer(self) -> "Classifier":
        """The one model that scores a text with and without each of its words."""
        return self

    def explain(self, text: str) -> list[MarkedWord]:
        """The words that drove the score of the text's label, if it gets one."""
        (logits,) = self.window_logits([text])
        given = self.target.decide(self.scorer.scores(logits))
        return self.marked_words(text, logits, given[0]) if given else []

    def marked_words(self, text: str, window_logits: NDArray, label: int) -> list[MarkedWord]:
        """Like `explain`, for any label of a text whose logits are known."""
        occlusion = Occlusion(self, text, window_logits, label)
        return occlusion.marked_words(self.explainer.window_logits(occlusion.texts))


def load(
    model: Model, overrides: Overrides, device: str | None = None, fp32: bool = False
) -> Classifier:
    """Each runtime is imported only if it is used."""
    if folder := model.graph(device, fp32):
        from onlstm_capsule.inference.onnx_classifier import OnnxClassifier

        return OnnxClassifier(folder).with_overrides(overrides)
    from onlstm_capsule.inference.torch_classifier import TorchClassifier

    classifier = TorchClassifier.of(model.in_pytorch(""), device)
    classifier.half_precision &= not fp32
    return classifier.with_overrides(overrides)
