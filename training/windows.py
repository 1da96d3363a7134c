"""Texts as the windows that predicting reads, and the way from those to one row of logits."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from modeling_onlstm_capsule.batches import pad_batch
from modeling_onlstm_capsule.scores import Scorer, split_windows

# Past this many, it costs less to find the deciding windows first, and memory stays bounded.
MOST_WINDOWS_WITH_GRADIENT = 4
_WINDOWS_AT_ONCE = 16


def encode(
    texts: Sequence[str], targets: NDArray, tokenizer: Any, scorer: Scorer, truncate: bool
) -> Dataset:
    """Cut texts into windows of tokens, and pair them with their targets."""
    ids = tokenizer(list(texts), truncation=False, verbose=False)["input_ids"] if texts else []
    length = tokenizer.model_max_length
    if truncate:
        windows = [split_windows(text_ids, length, 0)[:1] for text_ids in ids]
    else:
        windows = [
            scorer.windows(text_ids, tokenizer.convert_ids_to_tokens(text_ids), length)
            for text_ids in ids
        ]
    lengths = [len(text_windows[0]) for text_windows in windows]
    return Dataset.from_dict({"labels": targets.tolist(), "windows": windows, "length": lengths})


def collate(rows: Sequence[Mapping[str, Any]], pad_token_id: int, multiple: int) -> dict[str, Any]:
    """Pad some rows' windows into one batch.

    `labels` and `window_counts` have a row for each text, and the rest one for each window.
    """
    padded = pad_batch([window for row in rows for window in row["windows"]], pad_token_id)
    more = (0, -padded["input_ids"].shape[1] % multiple)
    return {
        "labels": torch.tensor([row["labels"] for row in rows]),
        "window_counts": torch.tensor([len(row["windows"]) for row in rows]),
        "input_ids": functional.pad(torch.tensor(padded["input_ids"]), more, value=pad_token_id),
        "attention_mask": functional.pad(torch.tensor(padded["attention_mask"]), more),
    }


def text_logits(model: Any, plain: Any, batch: Mapping[str, Tensor], scorer: Scorer) -> Tensor:
    """Compute each text's logits from its windows.

    `(texts, labels)`. `plain` is `model` without the wrapper that joins several processes.
    """

    def run(module: Any, rows: Tensor) -> Tensor:
        inputs = {name: batch[name][rows] for name in ("input_ids", "attention_mask")}
        return module(**inputs).logits.float()

    every = torch.arange(len(batch["input_ids"]), device=batch["input_ids"].device)
    by_text = [
        _deciding(rows, lambda some: run(plain, some), scorer)
        for rows in every.split(batch["window_counts"].tolist())
    ]
    logits = run(model, torch.cat(by_text)).split([len(rows) for rows in by_text])
    return torch.stack([_join(windows, scorer) for windows in logits])


@torch.no_grad()
def _deciding(rows: Tensor, run: Callable[[Tensor], Tensor], scorer: Scorer) -> Tensor:
    if len(rows) <= MOST_WINDOWS_WITH_GRADIENT or scorer.window_rule == "mean":
        return rows
    logits = torch.cat([run(some) for some in rows.split(_WINDOWS_AT_ONCE)])
    return rows[np.unique(scorer.deciding_windows(logits.cpu().numpy())).tolist()]


def _join(logits: Tensor, scorer: Scorer) -> Tensor:
    if scorer.window_rule == "mean" or len(logits) == 1:
        return logits.mean(dim=0)
    deciding = scorer.deciding_windows(logits.detach().cpu().numpy())
    return logits[deciding.tolist(), list(range(logits.shape[1]))]
