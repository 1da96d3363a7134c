"""The paper's two heads. Each turns a text's token features into one vector.

Both take `tokens`, `(batch, length, num_feature_layers * hidden_size)` and padded on the right,
with its boolean `mask`, and return `(batch, output_size)`. They put their gates and couplings in
`shown`, if it is given.
"""

import torch
from torch import Tensor, nn

from .capsules import Capsules
from .configuration_onlstm_capsule import XLMRobertaCnnOnLstmConfig, XLMRobertaOnLstmCapsuleConfig
from .convolution import WideConvolutions, k_max_pool
from .onlstm import OnLstm


class CnnOnLstmHead(nn.Module):
    """The head of figure 2: convolutions, k-max pooling, then an ON-LSTM over what is kept."""

    def __init__(self, config: XLMRobertaCnnOnLstmConfig) -> None:
        super().__init__()
        self.k_max = config.k_max
        self.output_size = config.onlstm_hidden_size
        self.convolutions = WideConvolutions(
            config.num_feature_layers * config.hidden_size,
            config.conv_kernel_sizes,
            config.conv_channels,
        )
        self.onlstm = OnLstm(
            len(config.conv_kernel_sizes) * config.conv_channels,
            config.onlstm_hidden_size,
            config.onlstm_levels,
        )

    def forward(
        self, tokens: Tensor, mask: Tensor, shown: dict[str, Tensor] | None = None
    ) -> Tensor:
        """Turn `(batch, length, width)` tokens into `(batch, output_size)` features."""
        lengths = mask.sum(dim=1)
        maps = self.convolutions(tokens, mask)
        pooled = [
            k_max_pool(feature_map, lengths + size - 1, self.k_max)
            for size, feature_map in zip(self.convolutions.kernel_sizes, maps, strict=True)
        ]
        # ReLU comes after pooling: before, it makes ties at zero that topk breaks arbitrarily.
        return self.onlstm(torch.cat(pooled, dim=2).relu(), shown=shown)[:, -1]


class OnLstmCapsuleHead(nn.Module):
    """The head of figure 3: an ON-LSTM over the tokens, whose states vote for capsules."""

    def __init__(self, config: XLMRobertaOnLstmCapsuleConfig) -> None:
        super().__init__()
        self.output_size = config.num_capsules * config.capsule_dim
        self.onlstm = OnLstm(
            config.num_feature_layers * config.hidden_size,
            config.onlstm_hidden_size,
            config.onlstm_levels,
        )
        self.capsules = Capsules(
            config.onlstm_hidden_size,
            config.num_capsules,
            config.capsule_dim,
            config.routing_iterations,
        )

    def forward(
        self, tokens: Tensor, mask: Tensor, shown: dict[str, Tensor] | None = None
    ) -> Tensor:
        """Turn `(batch, length, width)` tokens into `(batch, output_size)` features."""
        return self.capsules(self.onlstm(tokens, mask, shown), mask, shown).flatten(1)
