"""A trained model that scores texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from modeling_onlstm_capsule import register
from modeling_onlstm_capsule.scores import Scorer, split_windows, window_length
from onlstm_capsule.errors import InputError, first_line
from onlstm_capsule.inference.explanation import MarkedWord, Occlusion
from onlstm_capsule.limits import check_text
from onlstm_capsule.scoring.target import Target
from onlstm_capsule.tasks import task_for

BATCH_SIZE = 32

OnProgress = Callable[[int], object]


@dataclass(frozen=True)
class Prediction:
    """`label` has the highest of the `scores`, which are calibrated probabilities."""

    label: str
    scores: dict[str, float]


class Classifier:
    """Scores texts in batches sorted by length, and returns the results in their given order."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model = model.eval()
        self.tokenizer = tokenizer
        self.labels = tuple(model.config.id2label[i] for i in range(model.config.num_labels))
        config = model.config.to_dict()
        self.scorer = Scorer.from_config(config)
        self.task = task_for(self.labels, multi_label=self.scorer.activation == "sigmoid")
        self.window_length = window_length(config, tokenizer.model_max_length)

    @classmethod
    def load(cls, name: str | Path, device: str | None = None) -> Self:
        """Load a folder or a Hub id, on a GPU if there is one. No code from it is run."""
        register()
        try:
            model, loading = AutoModelForSequenceClassification.from_pretrained(
                name, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
            )
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot load the model {name}: {first_line(error)}") from error
        if missing := sorted(loading["missing_keys"]):
            raise InputError(f"{name} is not a trained classifier: it lacks {missing[0]}.")
        return cls(model.to(device or ("cuda" if torch.cuda.is_available() else "cpu")), tokenizer)

    def target(self, positive: str | None = None) -> Target:
        """What to flag: the label `positive`, or else all but the neutral one."""
        return Target.choose(self.task, self.scorer.neutral_label_id, positive)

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
        for number, text in enumerate(texts, start=1):
            check_text(text, f"Text {number}")
        encoded = self.tokenizer(list(texts), truncation=False, verbose=False)["input_ids"]
        by_text = [split_windows(ids, self.window_length) for ids in encoded]
        windows = [window for text_windows in by_text for window in text_windows]
        ends = np.cumsum([len(text_windows) for text_windows in by_text])
        logits = np.empty((len(windows), len(self.labels)), dtype=np.float32)
        order = np.argsort([len(window) for window in windows], kind="stable")
        starts = range(0, len(order), BATCH_SIZE)
        for start in tqdm(starts, "Scoring", disable=not progress, delay=2, mininterval=1):
            chosen = order[start : start + BATCH_SIZE]
            logits[chosen] = self._run([windows[i] for i in chosen])
            if on_progress:
                on_progress(int(np.isin(chosen + 1, ends).sum()))
        return np.split(logits, ends[:-1])

    @torch.inference_mode()
    def _run(self, windows: list[list[int]]) -> NDArray:
        batch = self.tokenizer.pad(
            {"input_ids": windows}, padding_side="right", return_tensors="pt"
        )
        return self.model(**batch.to(self.model.device)).logits.float().cpu().numpy()

    def window_spans(self, text: str) -> list[tuple[int, int]]:
        """Where in `text` each of its windows starts and ends, in characters."""
        encoded = self.tokenizer(text, truncation=False, verbose=False, return_offsets_mapping=True)
        offsets = encoded["offset_mapping"]
        windows = split_windows(range(len(offsets)), self.window_length)
        return [(offsets[window[1]][0], offsets[window[-2]][1]) for window in windows]

    def probabilities(self, texts: Sequence[str], progress: bool = False) -> NDArray[np.float64]:
        """One row for each text, and one column for each of `labels`."""
        rows = [self.scorer.scores(logits) for logits in self.window_logits(texts, progress)]
        return np.reshape(rows, (len(rows), len(self.labels)))

    def predict(self, texts: Sequence[str], progress: bool = False) -> list[Prediction]:
        return [
            Prediction(self.labels[row.argmax()], dict(zip(self.labels, row.tolist(), strict=True)))
            for row in self.probabilities(texts, progress)
        ]

    def explain(self, text: str) -> list[MarkedWord]:
        """The words that drove the score of the text's top label."""
        (logits,) = self.window_logits([text])
        return self.marked_words(text, logits, int(self.scorer.scores(logits).argmax()))

    def marked_words(self, text: str, window_logits: NDArray, label: int) -> list[MarkedWord]:
        """Like `explain`, for any label of a text whose logits are known."""
        occlusion = Occlusion(self, text, window_logits, label)
        return occlusion.marked_words(self.window_logits(occlusion.texts))
