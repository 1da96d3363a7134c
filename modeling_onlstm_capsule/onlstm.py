"""The ordered-neurons LSTM (Shen et al. 2018), as Ou and Li write it."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def project(inputs: Tensor, weight: Tensor, mask: Tensor | None) -> Tensor:
    """Apply a linear map to each step. With a `mask`, padding comes out as zeros.

    Only training passes one: it makes shapes depend on the data, which tracing cannot follow.
    """
    if mask is None:
        return functional.linear(inputs, weight)
    real = functional.linear(inputs[mask], weight)
    return real.new_zeros(*mask.shape, len(weight)).index_put((mask,), real)


class OnLstm(nn.Module):
    """Equations 2 to 5: `(batch, steps, input_size)` to `(batch, steps, hidden_size)`.

    A state depends on earlier steps only, so padding on the right reaches no real step.
    The weights' rows are the master forget and master input gates (`levels` each), then
    the forget, input and output gates and the candidate (`hidden_size` each).
    """

    def __init__(self, input_size: int, hidden_size: int, levels: int) -> None:
        super().__init__()
        self.hidden_size = hidden_size
        self.levels = levels
        gate_rows = 2 * levels + 4 * hidden_size
        self.input_weight = nn.Parameter(torch.empty(gate_rows, input_size))
        self.recurrent_weight = nn.Parameter(torch.empty(gate_rows, hidden_size))
        self.bias = nn.Parameter(torch.empty(gate_rows))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw new weights, uniformly and scaled by the number of inputs."""
        for weight in (self.input_weight, self.recurrent_weight):
            bound = weight.shape[1] ** -0.5
            nn.init.uniform_(weight, -bound, bound)
        nn.init.zeros_(self.bias)

    def forward(
        self, inputs: Tensor, mask: Tensor | None = None, shown: dict[str, Tensor] | None = None
    ) -> Tensor:
        """Run over the steps. No product is spent where the boolean `mask` is false.

        `shown` gains the two master gates, each `(batch, steps, levels)`.
        """
        # One large product for all steps is much faster than a small one in each.
        projected = project(inputs, self.input_weight, mask if self.training else None) + self.bias
        hidden = inputs.new_zeros(inputs.shape[0], self.hidden_size)
        # The cell sums over the whole text, which half precision does badly.
        cell = hidden.to(torch.promote_types(hidden.dtype, torch.float32))
        states = []
        for projected_step in projected.unbind(dim=1):
            hidden, cell = self.step(projected_step, hidden, cell)
            states.append(hidden)
        outputs = torch.stack(states, dim=1)
        if shown is not None:
            earlier = functional.pad(outputs[:, :-1], (0, 0, 1, 0))
            gates = projected + functional.linear(earlier, self.recurrent_weight)
            masters = self.master_gates(gates[..., : 2 * self.levels].to(cell.dtype))
            shown["master_forget"], shown["master_input"] = masters
        return outputs

    def master_gates(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        """Equations 2 and 3: `(..., 2 * levels)` to the master forget and master input gates."""
        forget_level, input_level = logits.unflatten(-1, (2, self.levels)).softmax(-1).unbind(-2)
        return forget_level.cumsum(-1), input_level.flip(-1).cumsum(-1).flip(-1)

    def step(self, projected: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
        """Advance `hidden` and `cell`, both `(batch, hidden_size)`, by one projected input."""
        gates = (projected + functional.linear(hidden, self.recurrent_weight)).to(cell.dtype)
        masters, plain = gates.split([2 * self.levels, 4 * self.hidden_size], dim=1)
        # Units are laid out as (level, unit in level), so a master gate broadcasts over its level.
        master_forget, master_input = (gate.unsqueeze(2) for gate in self.master_gates(masters))
        forget, write, output, candidate = plain.unflatten(1, (4, self.levels, -1)).unbind(1)
        previous = cell.unflatten(1, (self.levels, -1))

        overlap = master_forget * master_input
        candidate = candidate.tanh()
        cell = (
            overlap * (forget.sigmoid() * previous + write.sigmoid() * candidate)
            + (master_forget - overlap) * previous
            + (master_input - overlap) * candidate
        )
        return (output.sigmoid() * cell.tanh()).flatten(1).to(hidden.dtype), cell.flatten(1)
