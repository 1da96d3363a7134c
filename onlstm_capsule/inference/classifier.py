"""A trained model that scores texts."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from modeling_onlstm_capsule.scores import DEFAULT_THRESHOLD, Scorer, split_windows, window_length
from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.batches import Window
from onlstm_capsule.inference.explanation import MarkedWord, Occlusion
from onlstm_capsule.inference.ready import cached_export
from onlstm_capsule.limits import check_text
from onlstm_capsule.runs.export_folder import fetch_export, is_export
from onlstm_capsule.runs.sources import is_ready_model
from onlstm_capsule.scoring.target import Target
from onlstm_capsule.tables.labels import label_key, no_neutral_label
from onlstm_capsule.tasks import task_for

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

    @staticmethod
    def load(
        name: str | Path, device: str | None = None, neutral_label: str | None = None
    ) -> "Classifier":
        """Load a ready model by name, or a model or an export from a folder or the Hub.

        No code from it is run. A model runs on a GPU if there is one. An export runs on the CPU,
        and so does a ready model, in int8, unless `device` names another. `neutral_label` is the
        harmless one, for a model that stores no choice and whose labels' names do not tell.
        """
        on_cpu = device in (None, "cpu")
        if is_ready_model(name) and on_cpu:
            name = cached_export(str(name))
        if not is_export(name):
            from onlstm_capsule.inference.torch_classifier import TorchClassifier

            return TorchClassifier.from_pretrained(name, device).with_neutral(neutral_label)
        if not on_cpu:
            raise InputError(f"{name} is an export, which runs on the CPU and not on {device}.")
        from onlstm_capsule.inference.onnx_classifier import OnnxClassifier

        return OnnxClassifier(fetch_export(name)).with_neutral(neutral_label)

    def with_neutral(self, label: str | None) -> Self:
        """Take `label` as the harmless one. Without it, the model must know its own."""
        if self.scorer.activation != "softmax":
            return self
        if label is not None:
            keys = [label_key(name) for name in self.labels]
            if label_key(label) not in keys:
                raise InputError(f"--neutral-label {label} is not one of {', '.join(self.labels)}.")
            self.scorer = replace(self.scorer, neutral_label_id=keys.index(label_key(label)))
            self.config = {**self.config, "neutral_label_id": self.scorer.neutral_label_id}
        if self.scorer.neutral_label_id is None:
            raise no_neutral_label("This model's labels", self.labels)
        return self

    def with_neutral_if_listed(self, label: str | None) -> Self:
        """Like `with_neutral`, where `label` may instead be a file's own word for harmless."""
        is_ours = label is not None and label_key(label) in map(label_key, self.labels)
        return self.with_neutral(label if is_ours else None)

    @property
    def digest(self) -> str:
        """A short name for these weights, labels and calibration. An export has its model's."""
        return self.source_digest[:12]

    @property
    @abstractmethod
    def source_digest(self) -> str: ...

    @property
    def thresholds(self) -> dict[str, float]:
        """For each harmful label. Where labels exclude each other, their scores add up to it."""
        stored = self.scorer.thresholds or (DEFAULT_THRESHOLD,) * len(self.labels)
        return {self.labels[index]: stored[index] for index in self.target().indices}

    @abstractmethod
    def fingerprint(self) -> list[float]:
        """Numbers that tell these weights from others, on any machine."""

    @abstractmethod
    def _token_ids(self, texts: list[str]) -> list[list[int]]: ...

    @abstractmethod
    def _token_offsets(self, text: str) -> list[tuple[int, int]]: ...

    @abstractmethod
    def _score(self, windows: Sequence[Window]) -> Iterator[tuple[list[Window], NDArray]]:
        """Batches that hold all the windows, in any order, each with its logits."""

    def target(self, positive: str | None = None) -> Target:
        """What to flag: the label `positive`, or else all but the neutral one."""
        return Target.choose(self.task, self.scorer, positive)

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
        return [list(map(tuple, self._split(ids))) for ids in self._token_ids(list(texts))]

    def _split(self, ids: Sequence[int]) -> list[list[int]]:
        return split_windows(ids, self.window_length, self.scorer.window_overlap)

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
        windows = self._split(range(len(offsets)))
        return [(offsets[window[1]][0], offsets[window[-2]][1]) for window in windows]

    def probabilities(self, texts: Sequence[str], progress: bool = False) -> NDArray[np.float64]:
        """One row for each text, and one column for each of `labels`."""
        rows = [self.scorer.scores(logits) for logits in self.window_logits(texts, progress)]
        return np.reshape(rows, (len(rows), len(self.labels)))

    def predict(self, texts: Sequence[str], progress: bool = False) -> list[Prediction]:
        return [self.prediction(row) for row in self.probabilities(texts, progress)]

    def prediction(self, scores: NDArray) -> Prediction:
        given = tuple(self.labels[index] for index in self.scorer.decide(scores))
        by_label = dict(zip(self.labels, scores.tolist(), strict=True))
        return Prediction(given[0] if given else None, by_label, given)

    @property
    def explainer(self) -> "Classifier":
        """The one model that scores a text with and without each of its words."""
        return self

    def explain(self, text: str) -> list[MarkedWord]:
        """The words that drove the score of the text's label, if it gets one."""
        (logits,) = self.window_logits([text])
        given = self.scorer.decide(self.scorer.scores(logits))
        return self.marked_words(text, logits, given[0]) if given else []

    def marked_words(self, text: str, window_logits: NDArray, label: int) -> list[MarkedWord]:
        """Like `explain`, for any label of a text whose logits are known."""
        occlusion = Occlusion(self, text, window_logits, label)
        return occlusion.marked_words(self.explainer.window_logits(occlusion.texts))
