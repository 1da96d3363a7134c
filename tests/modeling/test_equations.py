"""Each layer against a slow, literal transcription of its equations."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional
from torch.testing import assert_close

from modeling_onlstm_capsule.capsules import Capsules, squash
from modeling_onlstm_capsule.convolution import WideConvolutions, k_max_pool
from modeling_onlstm_capsule.onlstm import OnLstm


def randomised(layer):
    torch.manual_seed(0)
    for parameter in layer.double().parameters():
        torch.nn.init.normal_(parameter)
    return layer.requires_grad_(False)


def dot(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True))


def softmax(values):
    return [math.exp(value) / sum(map(math.exp, values)) for value in values]


def sigmoid(value):
    return 1 / (1 + math.exp(-value))


def literal_onlstm(layer, inputs):
    units, levels = layer.hidden_size, layer.levels
    rows = [p.tolist() for p in (layer.input_weight, layer.recurrent_weight, layer.bias)]
    h, c, states = [0.0] * units, [0.0] * units, []
    for x in inputs:
        z = [dot(w, x) + dot(u, h) + b for w, u, b in zip(*rows, strict=True)]
        forget_levels, input_levels = softmax(z[:levels]), softmax(z[levels : 2 * levels])
        for unit in range(units):
            level = unit // (units // levels)
            master_f = sum(forget_levels[: level + 1])
            master_i = sum(input_levels[level:])
            f, i, o, candidate = (z[2 * levels + gate * units + unit] for gate in range(4))
            w = master_f * master_i
            c[unit] = (
                w * (sigmoid(f) * c[unit] + sigmoid(i) * math.tanh(candidate))
                + (master_f - w) * c[unit]
                + (master_i - w) * math.tanh(candidate)
            )
            h[unit] = sigmoid(o) * math.tanh(c[unit])
        states.append(list(h))
    return states


@pytest.mark.parametrize(("units", "levels"), [(12, 4), (5, 5), (3, 1)])
def test_onlstm_follows_equations_2_to_5(units, levels):
    layer = randomised(OnLstm(3, units, levels))
    inputs = torch.randn(2, 6, 3, dtype=torch.double)
    expected = [literal_onlstm(layer, row) for row in inputs.tolist()]
    assert_close(layer(inputs), torch.tensor(expected, dtype=torch.double))


def test_onlstm_projects_all_inputs_in_one_product(monkeypatch):
    layer, linear, weights = OnLstm(3, 4, 2), functional.linear, []
    monkeypatch.setattr(functional, "linear", lambda *a: weights.append(a[1]) or linear(*a))
    layer(torch.randn(2, 9, 3))
    assert sum(weight is layer.input_weight for weight in weights) == 1


@given(st.lists(st.integers(1, 9), min_size=1, max_size=4), st.integers(1, 12), st.integers(0, 99))
def test_k_max_keeps_the_largest_values_in_their_order(lengths, k, seed):
    maps = torch.randn(len(lengths), 9, 3, generator=torch.Generator().manual_seed(seed))
    pooled = k_max_pool(maps, torch.tensor(lengths), k)
    for row, length in enumerate(lengths):
        for channel in range(3):
            values = maps[row, :length, channel].tolist()
            kept = [value for value in values if sum(other > value for other in values) < k]
            assert pooled[row, :, channel].tolist() == kept + [0.0] * (k - len(kept))


@pytest.mark.parametrize("length", [1, 2, 7])
def test_convolutions_equal_wide_2d_convolutions_with_layers_as_channels(length):
    layers, width, channels, sizes = 4, 5, 3, [3, 4, 5]
    layer = randomised(WideConvolutions(layers * width, sizes, channels))
    hidden = torch.randn(2, layers, length, width, dtype=torch.double)
    maps = layer(hidden.transpose(1, 2).flatten(2), torch.ones(2, length, dtype=torch.bool))
    weights = layer.weight.split([size * channels for size in sizes])
    for size, weight, bias, actual in zip(sizes, weights, layer.bias, maps, strict=True):
        kernel = weight.view(size, channels, layers, width).permute(1, 2, 0, 3)
        expected = functional.conv2d(hidden, kernel, bias, padding=(size - 1, 0))
        assert_close(actual, expected.squeeze(3).transpose(1, 2))


def literal_routing(weight, tokens, capsules, iterations):
    size = len(weight) // capsules
    votes = [
        [[dot(weight[j * size + d], u) for d in range(size)] for j in range(capsules)]
        for u in tokens
    ]
    logits = [[0.0] * capsules for _ in tokens]
    for _ in range(iterations):
        couplings = [softmax(row) for row in logits]
        outputs = []
        for j in range(capsules):
            s = [
                sum(couplings[i][j] * votes[i][j][d] for i in range(len(tokens)))
                for d in range(size)
            ]
            norm = math.sqrt(dot(s, s))
            outputs.append([norm**2 / (1 + norm**2) * value / norm for value in s])
            for i in range(len(tokens)):
                logits[i][j] += dot(votes[i][j], outputs[j])
    return outputs


@pytest.mark.parametrize("iterations", [1, 2, 4])
def test_routing_follows_equations_6_and_7_over_real_tokens(iterations):
    layer = randomised(Capsules(5, 3, 4, iterations))
    tokens, lengths = torch.randn(2, 6, 5, dtype=torch.double), [6, 2]
    expected = [
        literal_routing(layer.weight.tolist(), row[:length], 3, iterations)
        for row, length in zip(tokens.tolist(), lengths, strict=True)
    ]
    mask = torch.arange(6) < torch.tensor(lengths)[:, None]
    assert_close(layer(tokens, mask), torch.tensor(expected, dtype=torch.double))


def test_squash_has_a_finite_gradient_at_zero():
    zero = torch.zeros(2, 4, requires_grad=True)
    squash(zero).sum().backward()
    assert zero.grad.isfinite().all()
