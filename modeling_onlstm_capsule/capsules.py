"""Capsules with routing by agreement (Sabour et al. 2017)."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def squash(vectors: Tensor) -> Tensor:
    """Equation 6, over the last dimension: keep the direction, and bring the length under 1."""
    squared_length = vectors.square().sum(dim=-1, keepdim=True)
    # The root's gradient is infinite at zero without the small term.
    return vectors * (squared_length + 1e-12).sqrt() / (1 + squared_length)


class Capsules(nn.Module):
    """Equation 7: `(batch, length, input_size)` to `(batch, num_capsules, capsule_dim)`.

    Every token is an input capsule. All share one weight matrix, so any length works.
    """

    def __init__(
        self, input_size: int, num_capsules: int, capsule_dim: int, iterations: int
    ) -> None:
        super().__init__()
        self.num_capsules = num_capsules
        self.iterations = iterations
        self.weight = nn.Parameter(torch.empty(num_capsules * capsule_dim, input_size))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw new weights, uniformly and scaled by the number of inputs."""
        bound = self.weight.shape[1] ** -0.5
        nn.init.uniform_(self.weight, -bound, bound)

    def forward(
        self, tokens: Tensor, mask: Tensor, shown: dict[str, Tensor] | None = None
    ) -> Tensor:
        """Route the tokens where the boolean `mask` is true; the others cast no vote.

        `shown` gains the last round's couplings, `(batch, length, num_capsules)`.
        """
        votes = functional.linear(tokens, self.weight).masked_fill(~mask.unsqueeze(2), 0)
        votes = votes.unflatten(2, (self.num_capsules, -1))
        # Routing feeds its own rounding errors back, so it stays out of half precision.
        votes = votes.to(torch.promote_types(votes.dtype, torch.float32))
        logits = torch.zeros_like(votes[..., :1])
        for iteration in range(self.iterations):
            capsules = squash((logits.softmax(dim=2) * votes).sum(dim=1))
            if iteration < self.iterations - 1:
                logits = logits + (votes * capsules.unsqueeze(1)).sum(dim=3, keepdim=True)
        if shown is not None:
            shown["couplings"] = logits.softmax(dim=2).squeeze(3)
        return capsules.to(tokens.dtype)
