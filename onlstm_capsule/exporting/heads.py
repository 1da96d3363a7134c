"""From the encoder's packed tokens to the logits, for each architecture."""

from typing import Any

import numpy as np

from modeling_onlstm_capsule.heads import CnnOnLstmHead, OnLstmCapsuleHead
from onlstm_capsule.exporting.encoder import Packing
from onlstm_capsule.exporting.graph import INT64, Graph, tensor
from onlstm_capsule.exporting.linear import FloatLayers


def classify(
    graph: Graph, layers: FloatLayers, model: Any, states: list[str], packing: Packing
) -> str:
    """Write the head and the last layer, and give the name of the logits."""
    first_tokens = graph.Gather(states[-1], packing.starts)
    if not hasattr(model, "head"):
        pooled = graph.Tanh(_dense(graph, first_tokens, model.classifier.dense))
        return _dense(graph, pooled, model.classifier.out_proj)
    features = []
    if model.head is not None:
        tokens = graph.Concat(*states[-model.num_feature_layers :], axis=1)
        features.append(HEAD_WRITERS[type(model.head)](graph, layers, model.head, tokens, packing))
    if model.roberta.pooler is not None:
        features.append(graph.Tanh(_dense(graph, first_tokens, model.roberta.pooler.dense)))
    return _dense(graph, graph.Concat(*features, axis=1), model.classifier)


def _dense(graph: Graph, rows: str, layer: Any) -> str:
    return graph.Gemm(rows, layer.weight, layer.bias, transB=1)


def _steps(graph: Graph, packing: Packing, extra: int = 0) -> str:
    """A column that counts the longest text's tokens, and `extra` more."""
    longest = graph.ReduceMax(packing.lengths, keepdims=0)
    return graph.Unsqueeze(graph.Range(0, graph.Add(longest, extra), 1), [1])


def _cnn_onlstm(graph: Graph, layers: FloatLayers, head: Any, tokens: str, packing: Packing) -> str:
    convolutions, k = head.convolutions, head.k_max
    offsets = sum(convolutions.kernel_sizes)
    products = layers.linear(tokens, convolutions.weight, None, convolutions)
    # One row for each token and offset, then a row of zeros for what lies beyond a text's ends.
    products = graph.Pad(graph.Reshape(products, [-1, convolutions.channels]), [0, 0, 1, 0])
    pooled, first_offset = [], 0
    for size, bias in zip(convolutions.kernel_sizes, convolutions.bias, strict=True):
        steps = _steps(graph, packing, max(size, k) - 1)
        feature_map = bias
        for offset in range(size):
            token = graph.Add(steps, offset - size + 1)
            inside = graph.And(graph.GreaterOrEqual(token, 0), graph.Less(token, packing.lengths))
            row = graph.Mul(graph.Add(token, packing.starts), offsets)
            row = graph.Where(inside, graph.Add(row, first_offset + offset), -1)
            feature_map = graph.Add(graph.Gather(products, row), feature_map)
        first_offset += size
        is_real = graph.Less(steps, graph.Add(packing.lengths, size - 1))
        padding = graph.Unsqueeze(graph.Where(is_real, 0.0, -np.inf), [2])
        feature_map = graph.Add(feature_map, padding)
        _, kept = graph.TopK(feature_map, [k], axis=0, outputs=2)
        in_order, _ = graph.TopK(kept, [k], axis=0, largest=0, outputs=2)
        # This also turns into zeros the padding that a map shorter than k ends in.
        pooled.append(graph.Relu(graph.GatherElements(feature_map, in_order, axis=0)))
    projected = graph.MatMul(graph.Concat(*pooled, axis=2), head.onlstm.input_weight.T)
    states = _onlstm(graph, head.onlstm, graph.Add(projected, head.onlstm.bias), packing)
    return graph.Gather(states, -1)


def _onlstm_capsule(
    graph: Graph, layers: FloatLayers, head: Any, tokens: str, packing: Packing
) -> str:
    onlstm, capsules = head.onlstm, head.capsules
    projected = layers.linear(tokens, onlstm.input_weight, onlstm.bias, onlstm)
    steps = _steps(graph, packing)
    is_real = graph.Less(steps, packing.lengths)
    rows = graph.Where(is_real, graph.Add(steps, packing.starts), 0)
    states = _onlstm(graph, onlstm, graph.Gather(projected, rows), packing)
    states = graph.Mul(states, graph.Unsqueeze(graph.Where(is_real, 1.0, 0.0), [2]))
    votes = graph.MatMul(states, capsules.weight.T)
    # To (batch, capsules, steps, capsule_dim), where each sum is a matrix product.
    votes = graph.Reshape(votes, [0, 0, capsules.num_capsules, -1])
    votes = graph.Transpose(votes, perm=[1, 2, 0, 3])
    total = graph.Div(graph.ReduceSum(votes, [2]), float(capsules.num_capsules))
    logits: Any = 0.0
    for _ in range(capsules.iterations - 1):
        squashed = _squash(graph, total)
        agreement = graph.FusedMatMul(squashed, votes, transB=1, domain="com.microsoft")
        logits = graph.Add(agreement, logits)
        total = graph.MatMul(graph.Softmax(logits, axis=1), votes)
    return graph.Flatten(_squash(graph, total))


# By the exact class, since a subclass may compute something else.
HEAD_WRITERS = {CnnOnLstmHead: _cnn_onlstm, OnLstmCapsuleHead: _onlstm_capsule}


def _squash(graph: Graph, vectors: str) -> str:
    squared = graph.ReduceSumSquare(vectors, [-1])
    return graph.Mul(vectors, graph.Div(graph.Sqrt(squared), graph.Add(squared, 1.0)))


def _onlstm(graph: Graph, onlstm: Any, projected: str, packing: Packing) -> str:
    """`(steps, batch, gates)` to `(steps, batch, hidden_size)`."""
    levels, size = onlstm.levels, onlstm.hidden_size
    body = graph.body()
    hidden, previous, step = (graph.new_name(name) for name in ("hidden", "cell", "step"))
    gates = body.Gemm(hidden, onlstm.recurrent_weight, step, transB=1)
    *masters, plain, candidate = body.Split(
        gates, [levels, levels, 3 * size, size], axis=1, outputs=4
    )
    # One product takes the cumulative sum and spreads each level's value over its units.
    level, unit_level = np.ogrid[:levels, :size]
    unit_level = unit_level // (size // levels)
    master_forget, master_input = (
        body.MatMul(body.Softmax(master), summed.astype(np.float32))
        for master, summed in zip(masters, (level <= unit_level, level >= unit_level), strict=True)
    )
    forget, write, output = body.Split(body.Sigmoid(plain), axis=1, num_outputs=3, outputs=3)
    overlap = body.Mul(master_forget, master_input)

    def share(master: str, gate: str) -> str:
        return body.Add(body.Mul(overlap, gate), body.Sub(master, overlap))

    cell = body.Add(
        body.Mul(share(master_forget, forget), previous),
        body.Mul(share(master_input, write), body.Tanh(candidate)),
    )
    state = body.Mul(output, body.Tanh(cell))
    scan = body.close(
        [tensor(name) for name in (hidden, previous, step)],
        [tensor(name) for name in (state, cell, body.Identity(state))],
    )
    shape = graph.Concat(graph.Shape(packing.lengths), [size], axis=0)
    zeros = graph.ConstantOfShape(graph.Cast(shape, to=INT64))
    return graph.Scan(zeros, zeros, projected, body=scan, num_scan_inputs=1, outputs=3)[2]
