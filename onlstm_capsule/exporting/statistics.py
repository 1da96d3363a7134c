"""What each layer of a model reads, channel by channel."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from modeling_onlstm_capsule.batches import pad_batch
from modeling_onlstm_capsule.convolution import WideConvolutions
from modeling_onlstm_capsule.onlstm import OnLstm
from onlstm_capsule.inference.torch_classifier import TorchClassifier


@dataclass
class InputStatistics:
    """Running sums of what one layer reads, channel by channel."""

    tokens: int = 0
    total: Any = 0.0
    total_of_squares: Any = 0.0
    total_of_fourth_powers: Any = 0.0

    def add(self, rows: NDArray) -> None:
        """Count in more tokens, one to a row."""
        self.tokens += len(rows)
        self.total += rows.sum(axis=0)
        self.total_of_squares += np.square(rows).sum(axis=0)
        self.total_of_fourth_powers += np.square(np.square(rows)).sum(axis=0)

    def spikiest_channels(self, count: int) -> NDArray:
        """Find the channels with the highest peaks.

        Fourth powers rank a channel by its peaks, without resting on one token.
        """
        return np.sort(np.argsort(self.total_of_fourth_powers)[-count:])

    @property
    def mean(self) -> NDArray:
        """Each channel's mean."""
        return self.total / self.tokens

    @property
    def root_mean_square(self) -> NDArray:
        """Each channel's typical size."""
        return np.sqrt(self.total_of_squares / self.tokens)


def measure_inputs(
    source: TorchClassifier, texts: Sequence[str]
) -> dict[nn.Module, InputStatistics]:
    """Run the texts through the model, in one batch so that each weight is read once."""
    statistics: dict[nn.Module, InputStatistics] = defaultdict(InputStatistics)
    windows = [window for text_windows in source.windows(texts) for window in text_windows]
    padded = pad_batch(windows, source.config["pad_token_id"])
    is_real = padded["attention_mask"].astype(bool)

    def record(module: nn.Module, inputs: tuple[Any, ...]) -> None:
        # What reads anything but the tokens is not rounded.
        if inputs[0].shape[:-1] == is_real.shape:
            statistics[module].add(inputs[0].numpy()[is_real])

    with ExitStack() as hooks, torch.inference_mode():
        for module in source.model.modules():
            if isinstance(module, nn.Linear | WideConvolutions | OnLstm):
                hooks.enter_context(module.register_forward_pre_hook(record))
        source.model(**{name: torch.from_numpy(values) for name, values in padded.items()})
    return dict(statistics)
