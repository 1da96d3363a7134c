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
    def probabilities(self, texts: Sequence[str], progress: bool = False) -> NDArray[np.float32]:
        """One row for each text, and one column for each of `labels`."""
        result = np.empty((len(texts), len(self.labels)), dtype=np.float32)
        if not texts:
            return result
        ids = self.tokenizer(list(texts), truncation=True)["input_ids"]
        order = np.argsort([len(row) for row in ids], kind="stable")
        starts = range(0, len(order), BATCH_SIZE)
        for start in tqdm(starts, "Scoring", disable=not progress, delay=2, mininterval=1):
            chosen = order[start : start + BATCH_SIZE]
            batch = self.tokenizer.pad({"input_ids": [ids[i] for i in chosen]}, return_tensors="pt")
            result[chosen] = self.model(**batch.to(self.model.device)).logits.softmax(1).cpu()
        return result

    def predict(self, texts: Sequence[str], progress: bool = False) -> list[Prediction]:
        return [
            Prediction(self.labels[row.argmax()], dict(zip(self.labels, row.tolist(), strict=True)))
            for row in self.probabilities(texts, progress)
        ]
