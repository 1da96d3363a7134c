"""Wide convolutions over tokens, and k-max pooling."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from .onlstm import project


def k_max_pool(maps: Tensor, lengths: Tensor, k: int) -> Tensor:
    """Keep each filter's `k` largest values, in their order in the text (section 3.2).

    `maps` is `(batch, positions, filters)`, of which the first `lengths` positions of each
    row count. The result is `(batch, k, filters)`; a row shorter than `k` ends in zeros.
    """
    maps = functional.pad(maps, (0, 0, 0, k))
    positions = torch.arange(maps.shape[1], device=maps.device)
    is_padding = (positions >= lengths[:, None]).unsqueeze(2)
    kept = maps.masked_fill(is_padding, -torch.inf).topk(k, dim=1).indices.sort(dim=1).values
    return maps.masked_fill(is_padding, 0).gather(1, kept)


class WideConvolutions(nn.Module):
    """Equation 1, before its nonlinearity, for several kernel sizes at once.

    A 2-D kernel that spans the whole hidden width is one linear map per token offset. So all
    kernels share one matrix product, whose slices are then shifted and summed. The rows of
    `weight` run over (kernel, offset, channel).
    """

    def __init__(self, input_size: int, kernel_sizes: Sequence[int], channels: int) -> None:
        super().__init__()
        self.kernel_sizes = list(kernel_sizes)
        self.channels = channels
        self.weight = nn.Parameter(torch.empty(sum(kernel_sizes) * channels, input_size))
        self.bias = nn.Parameter(torch.empty(len(kernel_sizes), channels))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw new weights, uniformly and scaled by the widest kernel's inputs."""
        bound = (self.weight.shape[1] * max(self.kernel_sizes)) ** -0.5
        nn.init.uniform_(self.weight, -bound, bound)
        nn.init.zeros_(self.bias)

    def forward(self, tokens: Tensor, mask: Tensor) -> list[Tensor]:
        """Map `(batch, length, input_size)` to one `(batch, length + size - 1, channels)` a size.

        Tokens where the boolean `mask` is false count as the zeros beyond a text's ends.
        """
        products = project(tokens, self.weight, mask if self.training else None)
        products = products.masked_fill(~mask.unsqueeze(2), 0)
        by_kernel = products.unflatten(2, (-1, self.channels)).split(self.kernel_sizes, dim=2)
        maps = []
        for size, by_offset, bias in zip(self.kernel_sizes, by_kernel, self.bias, strict=True):
            shifted = (
                functional.pad(product, (0, 0, size - 1 - offset, offset))
                for offset, product in enumerate(by_offset.unbind(2))
            )
            maps.append(sum(shifted, start=bias))
        return maps
