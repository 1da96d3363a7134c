"""The layers that hold nearly all the weights, in fp32 and in 8 bits."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from onlstm_capsule.exporting.graph import FLOAT, Graph, as_array
from onlstm_capsule.exporting.statistics import InputStatistics
from onlstm_capsule.models.on_demand import in_parts

WEIGHT_PEAK = 127
# One input channel in this many stays in fp32, as in LLM.int8() (Dettmers et al., 2022).
CHANNELS_PER_OUTLIER = 48
# GELU never falls below -0.17, so its outputs need few of the 256 levels under zero.
GELU_DEPTH = 0.17
GELU_ZERO = 16
_TINY = 1e-8


class FloatLayers:
    """Writes the large layers in fp32."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def lookup(self, ids: str, table: nn.Embedding) -> str:
        """Write a lookup of the rows of an embedding table."""
        return self.graph.Gather(table.weight, ids)

    def linear(
        self,
        tokens: str,
        weight: Tensor,
        bias: Tensor | None,
        module: nn.Module,
        after_gelu: bool = False,
    ) -> str:
        """Write a linear map of the tokens.

        `module` is the one that reads `tokens` in PyTorch.
        """
        product = self.graph.MatMul(tokens, weight.T)
        return product if bias is None else self.graph.Add(product, bias)


class Int8Layers(FloatLayers):
    """Each token has a scale of its own, so that no text's rounding depends on another's."""

    def __init__(self, graph: Graph, inputs: Mapping[nn.Module, InputStatistics]) -> None:
        super().__init__(graph)
        self.inputs = inputs

    def lookup(self, ids: str, table: nn.Embedding) -> str:
        """Write a lookup in a table that is rounded row by row."""
        graph, start = self.graph, 0
        rows = np.empty((table.num_embeddings, table.embedding_dim), np.int8)
        scales = np.empty((len(rows), 1), np.float32)
        for exact in map(as_array, in_parts(table, "weight")):
            run = slice(start, start := start + len(exact))
            rows[run], scales[run] = _round_rows(exact, _peaks(exact))
        return graph.Mul(graph.Cast(graph.Gather(rows, ids), to=FLOAT), graph.Gather(scales, ids))

    def linear(
        self,
        tokens: str,
        weight: Tensor,
        bias: Tensor | None,
        module: nn.Module,
        after_gelu: bool = False,
    ) -> str:
        """Write a linear map in 8 bits, with its spikiest input channels in fp32."""
        graph, exact, inputs = self.graph, as_array(weight), self.inputs[module]
        outliers = inputs.spikiest_channels(math.ceil(exact.shape[1] / CHANNELS_PER_OUTLIER))
        is_rounded = np.isin(np.arange(exact.shape[1]), outliers, invert=True)
        balance = _balance(inputs.root_mean_square * is_rounded, exact * is_rounded)
        if after_gelu:
            # Enlarging a channel would take it below the few levels that lie under zero.
            balance = np.maximum(balance / np.median(balance), 1)
        balanced = exact * is_rounded * balance
        rows, scales = _round_rows(balanced, _peaks_of_pairs(balanced))
        # What the rounded weights get wrong on the average token goes into the bias.
        offset = (balanced - rows * scales) @ (inputs.mean / balance)
        offset += 0 if bias is None else as_array(bias)
        # The bias rides on a column of ones, so that one Gemm adds up all three parts.
        unrounded = graph.Pad(self._columns(tokens, outliers), [0, 0, 0, 1], 1.0)

        tokens = graph.Mul(tokens, is_rounded / balance)
        step, zero = self._token_steps(tokens, after_gelu)
        rounded = graph.QuantizeLinear(tokens, step, graph.Expand(zero, graph.Shape(step)), axis=0)
        product = graph.MatMulIntegerToFloat(
            rounded, rows.T, 1.0, scales[:, 0], zero, domain="com.microsoft"
        )
        product = graph.Mul(product, graph.Unsqueeze(step, [1]))
        return graph.Gemm(unrounded, np.vstack([exact[:, outliers].T, offset]), product)

    def _columns(self, tokens: str, indices: NDArray) -> str:
        """Gather would copy the values one call at a time."""
        graph = self.graph
        rows = graph.Concat(graph.Shape(tokens, end=1), [1], axis=0)
        return graph.GatherElements(tokens, graph.Expand(indices, rows), axis=1)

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


def _peaks(rows: NDArray) -> NDArray:
    return np.maximum(rows.max(axis=1), -rows.min(axis=1))


def _peaks_of_pairs(rows: NDArray) -> NDArray:
    """Each row's largest weight, or sum of a weight at an even place and the next.

    Without VNNI, those two products of bytes are summed in 16 bits, so the pair must fit in a byte.
    """
    pairs = np.add.reduceat(rows, np.arange(0, rows.shape[1], 2), axis=1)
    return np.maximum(_peaks(rows), _peaks(pairs))


def _round_rows(rows: NDArray, peaks: NDArray) -> tuple[NDArray[np.int8], NDArray]:
    scales = np.maximum(peaks, _TINY)[:, None] / WEIGHT_PEAK
    return np.rint(rows / scales).astype(np.int8), scales
