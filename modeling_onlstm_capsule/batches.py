"""Grouping windows into batches of like length."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Window = tuple[int, ...]
CPU_BATCH_TOKENS, GPU_BATCH_TOKENS = 1024, 16_384
# Enough rows for an int8 product to run at full rate, and few enough to stay in the cache.
ONNX_BATCH_TOKENS = 384


def plan_batches(windows: Sequence[Window], token_budget: int) -> list[list[Window]]:
    """Group windows, longest first, into padded batches of at most `token_budget` tokens."""
    ordered, batches, start = sorted(windows, key=len, reverse=True), [], 0
    while start < len(ordered):
        size = max(token_budget // len(ordered[start]), 1)
        batches.append(ordered[start : start + size])
        start += size
    return batches


def pad_batch(batch: Sequence[Window], pad_token_id: int) -> dict[str, NDArray[np.int64]]:
    """Pad windows on the right into `input_ids` and `attention_mask`."""
    lengths = np.array([len(window) for window in batch])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(mask.shape, pad_token_id, dtype=np.int64)
    ids[mask] = np.concatenate(batch)
    return {"input_ids": ids, "attention_mask": mask.astype(np.int64)}
