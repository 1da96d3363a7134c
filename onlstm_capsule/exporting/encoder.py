"""XLM-RoBERTa on packed tokens.

The graph drops the padding first, and lays all real tokens end to end. No work is spent on
padding, and a text meets the same arithmetic whatever its neighbours: that matters, since
rounding to 8 bits would turn the smallest difference into a visible one.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from onnx import helper
from tqdm import tqdm

from onlstm_capsule.exporting.graph import BOOL, FLOAT, INT64, Graph, tensor
from onlstm_capsule.exporting.linear import FloatLayers


@dataclass(frozen=True)
class Packing:
    """Each text's place among the packed tokens: three vectors, with one entry for each text."""

    starts: str
    ends: str
    lengths: str


def encode(graph: Graph, layers: FloatLayers, model: Any) -> tuple[list[str], Packing]:
    """Write the encoder, and give each layer's `(tokens, hidden_size)` output."""
    lengths = graph.ReduceSum("attention_mask", [1], keepdims=0)
    ends = graph.CumSum(lengths, 0)
    packing = Packing(graph.Sub(ends, lengths), ends, lengths)
    states = [_embed(graph, layers, model)]
    for layer in tqdm(model.roberta.encoder.layer, "Writing", unit="layer", delay=1, leave=False):
        states.append(_layer(graph, layers, layer, states[-1], packing))
    return states[1:], packing


def _embed(graph: Graph, layers: FloatLayers, model: Any) -> str:
    embeddings = model.roberta.embeddings
    counted = "attention_mask"
    if not hasattr(model, "head"):
        # The stock classifier gives no position to a "<pad>" that is typed in a text.
        counted = graph.Where(graph.Equal("input_ids", embeddings.padding_idx), 0, counted)
    positions = graph.Add(graph.Mul(graph.CumSum(counted, 1), counted), embeddings.padding_idx)
    is_real = graph.Reshape(graph.Cast("attention_mask", to=BOOL), [-1])
    words = layers.lookup(graph.Compress("input_ids", is_real), embeddings.word_embeddings)
    table = embeddings.position_embeddings.weight + embeddings.token_type_embeddings.weight[0]
    places = graph.Gather(table, graph.Compress(positions, is_real))
    return _normalise(graph, graph.Add(words, places), embeddings.LayerNorm)


def _normalise(graph: Graph, tokens: str, norm: Any) -> str:
    return graph.LayerNormalization(tokens, norm.weight, norm.bias, epsilon=norm.eps)


def _layer(graph: Graph, layers: FloatLayers, layer: Any, tokens: str, packing: Packing) -> str:
    attention = layer.attention.self
    parts = (attention.query, attention.key, attention.value)
    weight, bias = torch.cat([p.weight for p in parts]), torch.cat([p.bias for p in parts])
    projected = layers.linear(tokens, weight, bias, attention.query)
    context = _attend(graph, projected, packing, attention.num_attention_heads)

    def add_and_normalise(inputs: str, residual: str, block: Any, after_gelu: bool = False) -> str:
        dense = block.dense
        update = layers.linear(inputs, dense.weight, dense.bias, dense, after_gelu)
        return _normalise(graph, graph.Add(update, residual), block.LayerNorm)

    tokens = add_and_normalise(context, tokens, layer.attention.output)
    dense = layer.intermediate.dense
    wide = graph.Gelu(layers.linear(tokens, dense.weight, dense.bias, dense))
    return add_and_normalise(wide, tokens, layer.output, after_gelu=True)


def _attend(graph: Graph, projected: str, packing: Packing, heads: int) -> str:
    """Fused attention within each text in turn, which needs no mask."""
    body = graph.body()
    index, going, done = (graph.new_name(name) for name in ("index", "going", "done"))
    start, end = (
        body.Gather(bounds, body.Unsqueeze(index, [0])) for bounds in (packing.starts, packing.ends)
    )
    text = body.Slice(graph.Unsqueeze(projected, [0]), start, end, [1])
    query, key, value = body.Split(text, axis=2, num_outputs=3, outputs=3)
    context = body.MultiHeadAttention(query, key, value, num_heads=heads, domain="com.microsoft")
    loop = body.close(
        [tensor(index, INT64, []), tensor(going, BOOL, []), _sequence(done)],
        [tensor(body.Identity(going), BOOL, []), _sequence(body.SequenceInsert(done, context))],
    )
    texts = graph.Size(packing.starts)
    contexts = graph.Loop(texts, np.True_, graph.SequenceEmpty(dtype=FLOAT), body=loop)
    return graph.Squeeze(graph.ConcatFromSequence(contexts, axis=1), [0])


def _sequence(name: str) -> Any:
    return helper.make_tensor_sequence_value_info(name, FLOAT, None)
