"""A trained model that scores texts."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from modeling_onlstm_capsule.batches import Window
from onlstm_capsule.inference.backend import Backend
from onlstm_capsule.inference.ensemble_backend import EnsembleBackend
from onlstm_capsule.inference.explanation import MarkedWord, Occlusion
from onlstm_capsule.labels.flagging import FlagRule, Overrides, Thresholds
from onlstm_capsule.limits import check_text
from onlstm_capsule.models.model import Model
from onlstm_capsule.models.resolving import resolve

OnProgress = Callable[[int], object]


@dataclass(frozen=True)
class Prediction:
    """What a model says of one text.

    Attributes:
        label: The likeliest of `labels`, or None where a multi-label model gives none.
        scores: Each label's calibrated probability.
        labels: The labels that the text gets, likeliest first.
    """

    label: str | None
    scores: dict[str, float]
    labels: tuple[str, ...] = ()


class Classifier:
    """Scores texts with a trained model of any kind. Make one with `Classifier.load`.

    Attributes:
        labels: The model's labels, in the order of the columns of `probabilities`.

    Example:
        ```python
        from onlstm_capsule import Classifier

        classifier = Classifier.load("moderation")
        for result in classifier.predict(["Grazie mille!", "Sei un idiota"]):
            print(result.labels, result.scores["insult"])
        ```
    """

    def __init__(self, backend: Backend) -> None:
        self.backend, self.config, self.labels = backend, backend.config, backend.labels
        self.scorer, self.task = backend.scorer, backend.task
        self.window_length, self.overrides = backend.window_length, Overrides()

    @staticmethod
    def load(
        name: str | Path | Model,
        device: str | None = None,
        neutral_label: str | None = None,
        *,
        fp32: bool = False,
        thresholds: Thresholds | None = None,
    ) -> "Classifier":
        """Load a ready model by its name, or any model from a folder or the Hub.

        No code that comes with the model is run.

        Args:
            name: A ready model's name, a folder, or a Hub id with an optional `@REVISION`.
            device: Where to run it. By default a ready model stays on the CPU, and other
                weights go to a GPU if there is one.
            neutral_label: The harmless label, where the labels' names do not tell.
            fp32: Score exactly. Without it, an adapter runs in int8 on a CPU.
            thresholds: A threshold for each label that you name, or one for all of them, in the
                place of the model's own.

        Example:
            ```python
            classifier = Classifier.load("moderation-small", thresholds={"threat": 0.3})
            ```
        """
        return load(
            resolve(name), Overrides(neutral_label).with_thresholds(thresholds), device, fp32
        )

    def with_overrides(self, overrides: Overrides) -> Self:
        """Apply a user's overrides to every later label, flag and threshold."""
        self.overrides = overrides
        self.rule = FlagRule.choose(self.task, self.scorer, overrides)
        neutral = self.rule.scorer.neutral_label_id
        if neutral != self.scorer.neutral_label_id:
            self.scorer = replace(self.scorer, neutral_label_id=neutral)
            self.config = {**self.config, "neutral_label_id": neutral}
        return self

    @cached_property
    def rule(self) -> FlagRule:
        """The labels that hold a comment, with the thresholds in force."""
        return FlagRule.choose(self.task, self.scorer)

    @property
    def digest(self) -> str:
        """A short name for these weights, labels and calibration. An export has its model's."""
        return self.source_digest[:12]

    @property
    def source_digest(self) -> str:
        """The whole digest, which tells whether an export was made from this model."""
        return self.backend.source_digest(self.scorer)

    @property
    def half_precision(self) -> bool:
        """Whether it scores in fp16, as it does on a GPU until you set this to False."""
        return any(member.half_precision for member in self.backend.members)

    @half_precision.setter
    def half_precision(self, is_on: bool) -> None:
        for member in self.backend.members:
            member.half_precision = is_on

    @property
    def members(self) -> list["Classifier"]:
        """The single models behind it, which is itself unless it is an ensemble."""
        # Never cached as itself, or a replaced model would be freed only by the collector.
        return [self] if self.backend.members == [self.backend] else self._members

    @cached_property
    def _members(self) -> list["Classifier"]:
        neutral = replace(self.overrides, positive=()).with_thresholds(None)
        return [Classifier(member).with_overrides(neutral) for member in self.backend.members]

    def window_logits(
        self, texts: Sequence[str], progress: bool = False, on_progress: OnProgress | None = None
    ) -> list[NDArray]:
        """Score texts, and give for each a row of logits for each of its windows.

        `progress` shows a bar. `on_progress` is told how many more texts are done.
        """
        if isinstance(texts, str):
            raise TypeError("texts must be a list of strings; for one text, pass [text]")
        return self.logits_of(self.windows(texts), progress, on_progress) if len(texts) else []

    def logits_of(
        self,
        by_text: Sequence[Sequence[Window]],
        progress: bool = False,
        on_progress: OnProgress | None = None,
    ) -> list[NDArray]:
        """Do as `window_logits`, for texts that are already cut into windows."""
        # A window that repeats is scored once.
        windows = list(dict.fromkeys(window for text_windows in by_text for window in text_windows))
        ending_in = Counter(text_windows[-1] for text_windows in by_text)
        logits: dict[Window, NDArray] = {}
        with tqdm(
            None, "Scoring", len(by_text), disable=not progress, delay=2, mininterval=1
        ) as bar:
            for batch, rows in self.backend.score(windows, self.rule):
                logits.update(zip(batch, rows, strict=True))
                done = sum(ending_in[window] for window in batch)
                bar.update(done)
                if on_progress:
                    on_progress(done)
        return [np.array([logits[window] for window in text_windows]) for text_windows in by_text]

    def windows(self, texts: Sequence[str]) -> list[list[Window]]:
        """Cut each text into the windows of tokens that the model reads."""
        for number, text in enumerate(texts, start=1):
            check_text(text, f"Text {number}")
        by_text = self.backend.token_ids(list(texts))
        return [list(map(tuple, self._split(ids, ids))) for ids in by_text]

    def _split(self, items: Sequence[int], ids: list[int]) -> list[list[int]]:
        """`items` stand for the tokens of `ids`, one each."""
        pieces = self.backend.token_pieces(ids) if self.scorer.sentence_window else []
        return self.scorer.windows(items, pieces, self.window_length)

    def score_windows(self, windows: Sequence[Window]) -> dict[Window, NDArray]:
        """Score windows, and give each one's logits."""
        batches = self.backend.score(windows, self.rule)
        return {w: row for batch, rows in batches for w, row in zip(batch, rows, strict=True)}

    def window_spans(self, text: str) -> list[tuple[int, int]]:
        """Find where in `text` each of its windows starts and ends, in characters."""
        offsets = self.backend.token_offsets(text)
        windows = self._split(range(len(offsets)), self.backend.token_ids([text])[0])
        return [(offsets[window[1]][0], offsets[window[-2]][1]) for window in windows]

    def probabilities(self, texts: Sequence[str], progress: bool = False) -> NDArray[np.float64]:
        """Score texts into an array with a row for each, and a column for each of `labels`."""
        rows = [self.scorer.scores(logits) for logits in self.window_logits(texts, progress)]
        return np.reshape(rows, (len(rows), len(self.labels)))

    def predict(self, texts: Sequence[str], progress: bool = False) -> list[Prediction]:
        """Score texts, and give each the labels that reach their thresholds.

        Args:
            texts: A list of texts, each of up to 100,000 characters.
            progress: Show a bar on standard error if the scoring takes over two seconds.

        Returns:
            One prediction for each text, in the same order.

        Example:
            ```python
            (result,) = classifier.predict(["Sei un idiota, sparisci"])
            if result.labels:
                print("Hold it for", result.label)
            ```
        """
        return [self.prediction(row) for row in self.probabilities(texts, progress)]

    def prediction(self, scores: NDArray) -> Prediction:
        """Turn one row of `probabilities` into a prediction."""
        given = tuple(self.labels[index] for index in self.rule.decide(scores))
        by_label = dict(zip(self.labels, scores.tolist(), strict=True))
        return Prediction(given[0] if given else None, by_label, given)

    @property
    def explainer(self) -> "Classifier":
        """The classifier that scores a text with and without each of its words.

        It has no margin, since a step from one member to all would pass for a word's weight.
        """
        return self if self.backend.blend.margin is None else self._without_margin

    @cached_property
    def _without_margin(self) -> "Classifier":
        return Classifier(self.backend.without_margin()).with_overrides(self.overrides)

    def explain(self, text: str) -> list[MarkedWord]:
        """Find the words that drove the score of the text's label, if it gets one.

        Args:
            text: One text. It is scored again without each word, so this is slow.

        Example:
            ```python
            [marked.word for marked in classifier.explain("Sei un idiota, sparisci")]
            ```
        """
        (logits,) = self.window_logits([text])
        given = self.rule.decide(self.scorer.scores(logits))
        return self.marked_words(text, logits, given[0]) if given else []

    def marked_words(self, text: str, window_logits: NDArray, label: int) -> list[MarkedWord]:
        """Do as `explain`, for any label of a text whose logits are known."""
        occlusion = Occlusion(self, text, window_logits, label)
        return occlusion.marked_words(self.explainer.window_logits(occlusion.texts))


def load(
    model: Model,
    overrides: Overrides,
    device: str | None = None,
    fp32: bool = False,
    threads: int | None = None,
) -> Classifier:
    """Load a model that is already resolved. `threads` limits those of an ONNX graph."""
    backends = [_backend(member, device, fp32, threads) for member in model.members]
    if blend := model.blend:
        backends = [EnsembleBackend(backends, blend, [member.name for member in model.members])]
    return Classifier(backends[0]).with_overrides(overrides)


def load_with_file_neutral(model: Model, neutral: str | None) -> Classifier:
    """Load a model, where `neutral` may be a file's own word for harmless, which it lacks."""
    return load(model, Overrides(neutral, is_neutral_optional=True))


def _backend(model: Model, device: str | None, fp32: bool, threads: int | None) -> Backend:
    """Each runtime is imported only if it is used."""
    if folder := model.graph(device, fp32):
        from onlstm_capsule.inference.onnx_backend import OnnxBackend

        return OnnxBackend(folder, threads)
    from onlstm_capsule.inference.torch_backend import TorchBackend, load_weights

    backend = TorchBackend(load_weights(model.in_pytorch(""), device))
    backend.half_precision &= not fp32
    return backend
