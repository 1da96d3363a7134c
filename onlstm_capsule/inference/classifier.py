"""A trained model that scores texts."""

from collections.abc import Sequence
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

BATCH_SIZE = 32


@dataclass(frozen=True)
class Prediction:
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

    @torch.inference_mode()
    def window_logits(self, texts: Sequence[str], progress: bool = False) -> list[NDArray]:
        """For each text, one row of logits for each of its windows."""
        if isinstance(texts, str):
            raise TypeError("texts must be a list of strings; for one text, pass [text]")
        if len(texts) == 0:
            return []
        encoded = self.tokenizer(list(texts), truncation=False, verbose=False)["input_ids"]
        by_text = [split_windows(ids, self.window_length) for ids in encoded]
        windows = [window for text_windows in by_text for window in text_windows]
        logits = np.empty((len(windows), len(self.labels)), dtype=np.float32)
        order = np.argsort([len(window) for window in windows], kind="stable")
        starts = range(0, len(order), BATCH_SIZE)
        for start in tqdm(starts, "Scoring", disable=not progress, delay=2, mininterval=1):
            chosen = order[start : start + BATCH_SIZE]
            batch = self.tokenizer.pad(
                {"input_ids": [windows[i] for i in chosen]},
                padding_side="right",
                return_tensors="pt",
            )
            logits[chosen] = self.model(**batch.to(self.model.device)).logits.float().cpu().numpy()
        return np.split(logits, np.cumsum([len(text_windows) for text_windows in by_text])[:-1])

    def probabilities(self, texts: Sequence[str], progress: bool = False) -> NDArray[np.float64]:
        """One row for each text, and one column for each of `labels`."""
        rows = [self.scorer.scores(logits) for logits in self.window_logits(texts, progress)]
        return np.reshape(rows, (len(rows), len(self.labels)))

    def predict(self, texts: Sequence[str], progress: bool = False) -> list[Prediction]:
        return [
            Prediction(self.labels[row.argmax()], dict(zip(self.labels, row.tolist(), strict=True)))
            for row in self.probabilities(texts, progress)
        ]
