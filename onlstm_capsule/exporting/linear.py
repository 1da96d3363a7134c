"""The layers that hold nearly all the weights, in fp32 and in 8 bits."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from onlstm_capsule.exporting.graph import FLOAT, Graph, as_array
from onlstm_capsule.exporting.statistics import InputStatistics

# Without VNNI, two products of bytes are summed in 16 bits, which leaves the weights 7.
WEIGHT_PEAK = 63
# GELU never falls below -0.17, so its outputs need few of the 256 levels under zero.
GELU_DEPTH = 0.17
GELU_ZERO = 16
_TINY = 1e-8


class FloatLayers:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def lookup(self, ids: str, table: Tensor) -> str:
        return self.graph.Gather(table, ids)

    def linear(
        self,
        tokens: str,
        weight: Tensor,
        bias: Tensor | None,
        module: nn.Module,
        after_gelu: bool = False,
    ) -> str:
        """`module` is the one that reads `tokens` in PyTorch."""
        product = self.graph.MatMul(tokens, weight.T)
        return product if bias is None else self.graph.Add(product, bias)


class Int8Layers(FloatLayers):
    """Each token has a scale of its own, so that no text's rounding depends on another's."""

    def __init__(self, graph: Graph, inputs: Mapping[nn.Module, InputStatistics]) -> None:
        super().__init__(graph)
        self.inputs = inputs

    def lookup(self, ids: str, table: Tensor) -> str:
        graph = self.graph
        rows, scales = _round_rows(as_array(table), 127)
        return graph.Mul(graph.Cast(graph.Gather(rows, ids), to=FLOAT), graph.Gather(scales, ids))

    def linear(
        self,
        tokens: str,
        weight: Tensor,
        bias: Tensor | None,
        module: nn.Module,
        after_gelu: bool = False,
    ) -> str:
        graph, exact, inputs = self.graph, as_array(weight), self.inputs[module]
        mean = inputs.mean
        if not after_gelu:
            balance = _balance(inputs.root_mean_square, exact)
            tokens, exact, mean = graph.Mul(tokens, 1 / balance), exact * balance, mean / balance
        rows, scales = _round_rows(exact, WEIGHT_PEAK)
        # What the rounded weights get wrong on the average token goes into the bias.
        offset = (exact - rows * scales) @ mean + (0 if bias is None else as_array(bias))

        step, zero = self._token_steps(tokens, after_gelu)
        rounded = graph.QuantizeLinear(tokens, step, graph.Expand(zero, graph.Shape(step)), axis=0)
        product = graph.MatMulIntegerToFloat(
            rounded, rows.T, 1.0, scales[:, 0], zero, domain="com.microsoft"
        )
        return graph.Add(graph.Mul(product, graph.Unsqueeze(step, [1])), offset)

    def _token_steps(self, tokens: str, after_gelu: bool) -> tuple[str, np.uint8]:
        """The distance between two levels for each token, and the level that stands for zero."""
        graph = self.graph
        zero, least = (GELU_ZERO, GELU_DEPTH / GELU_ZERO) if after_gelu else (128, _TINY)
        peaks = graph.ReduceMax(tokens if after_gelu else graph.Abs(tokens), [1], keepdims=0)
        return graph.Max(graph.Div(peaks, 255.0 - zero), least), np.uint8(zero)


def _balance(input_sizes: NDArray, weight: NDArray) -> NDArray:
    """Factors that make each channel as large in the inputs as in the weights.

    A few channels are far larger than the rest, and would take all of a token's levels.
    See SmoothQuant (Xiao et al., 2023).
    """
    weight_sizes = np.sqrt(np.square(weight).mean(axis=0))
    sizes = (np.maximum(s, 0.01 * s.mean() + _TINY) for s in (input_sizes, weight_sizes))
    return np.sqrt(np.divide(*sizes))


def _round_rows(rows: NDArray, peak: int) -> tuple[NDArray[np.int8], NDArray]:
    scales = np.maximum(np.maximum(rows.max(axis=1), -rows.min(axis=1)), _TINY)[:, None] / peak
    return np.rint(rows / scales).astype(np.int8), scales
