"""The ONNX graph against PyTorch, on tiny models with random weights."""

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import XLMRobertaConfig, XLMRobertaForSequenceClassification

from onlstm_capsule.exporting.export import export
from onlstm_capsule.exporting.graph import Graph, as_model, tensor
from onlstm_capsule.exporting.linear import Int8Layers
from onlstm_capsule.exporting.statistics import InputStatistics
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.models.export import WEIGHTS_FILE
from onlstm_capsule.training.tokenizer import build_tokenizer
from tests.support import (
    AWKWARD_TEXTS,
    BACKBONE,
    FILLER,
    CapsuleModel,
    CnnModel,
    PoolerModel,
    tiny_model,
)

MODELS = {
    "cnn": lambda: tiny_model(CnnModel),
    "cnn, changed": lambda: tiny_model(
        CnnModel, num_feature_layers=1, conv_kernel_sizes=[1, 6], k_max=1, use_pooler_output=False
    ),
    "capsule": lambda: tiny_model(CapsuleModel, num_labels=3),
    "capsule, changed": lambda: tiny_model(
        CapsuleModel, routing_iterations=1, problem_type="multi_label_classification"
    ),
    "pooler": lambda: tiny_model(PoolerModel),
    "stock": lambda: XLMRobertaForSequenceClassification(
        XLMRobertaConfig(**BACKBONE, id2label={0: "ok", 1: "hate"})
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_fp32_gives_pytorchs_logits_and_int8_comes_close(name, backbone, tmp_path):
    torch.manual_seed(0)
    model = MODELS[name]()
    # Biases start at zero and norms at one, where leaving one out would not show.
    for weight in model.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    model.save_pretrained(tmp_path / "model")
    build_tokenizer(backbone, 32).save_pretrained(tmp_path / "model")
    texts = [*AWKWARD_TEXTS[:-1], "oggi casa treno mare " * 20]
    expected = np.concatenate(Classifier.load(tmp_path / "model").window_logits(texts))
    for precision, tolerance in (("fp32", 1e-4), ("int8", 0.1)):
        export(tmp_path / "model", tmp_path / precision, precision)
        logits = np.concatenate(Classifier.load(tmp_path / precision).window_logits(texts))
        assert logits == pytest.approx(expected, abs=tolerance)
        onnx.checker.check_model(tmp_path / precision / "model.onnx")


@pytest.fixture(scope="module", params=["haspeede2", "ami"])
def classifier(request, exported):
    return Classifier.load(exported[request.param])


@given(st.lists(st.lists(st.sampled_from(FILLER), max_size=25).map(" ".join), min_size=2))
def test_neighbours_do_not_move_a_quantised_score(classifier, texts):
    alone = np.concatenate([classifier.probabilities([text]) for text in texts])
    assert classifier.probabilities(texts) == pytest.approx(alone, abs=1e-6)


def test_the_graph_takes_padding_on_either_side(classifier):
    ids = np.array([[0, 7, 9, 2, 1, 1], [1, 1, 0, 7, 9, 2]])
    right, left = classifier.backend.session.run(
        ["logits"], {"input_ids": ids, "attention_mask": (ids != 1) * 1}
    )[0]
    assert left == pytest.approx(right, abs=1e-6)


def test_no_product_can_overflow_on_a_cpu_without_vnni(exported):
    """There, two products of an unsigned and a signed byte are summed in 16 bits."""
    graph = onnx.load(exported["haspeede2"] / "model.onnx").graph
    constants = {c.name: onnx.numpy_helper.to_array(c) for c in graph.initializer}
    weights = [constants[n.input[1]] for n in graph.node if n.op_type == "MatMulIntegerToFloat"]
    assert len(weights) == 4 * BACKBONE["num_hidden_layers"] + 1
    for weight in weights:
        pairs = weight.astype(int).reshape(-1, 2, weight.shape[1])
        assert 255 * max(pairs.clip(min=0).sum(1).max(), -pairs.clip(max=0).sum(1).min()) < 2**15


@pytest.mark.parametrize(("width", "after_gelu"), [(96, False), (97, False), (96, True)])
def test_a_channel_that_spikes_does_not_cost_the_others_their_precision(
    width, after_gelu, tmp_path
):
    torch.manual_seed(0)
    layer, rows = torch.nn.Linear(width, 16), torch.randn(200, width)
    rows = torch.nn.functional.gelu(rows) if after_gelu else rows
    rows[::10, 5] = 1000
    (statistics := InputStatistics()).add(rows.numpy())
    with (tmp_path / WEIGHTS_FILE).open("wb") as stream:
        layers = Int8Layers(graph := Graph(stream), {layer: statistics})
        output = layers.linear("rows", layer.weight, layer.bias, layer, after_gelu)
    model = as_model(graph.close([tensor("rows")], [tensor(output)]))
    onnx.save(model, tmp_path / "layer.onnx")
    (got,) = onnxruntime.InferenceSession(tmp_path / "layer.onnx").run(None, {"rows": rows.numpy()})
    assert got == pytest.approx(layer(rows).detach().numpy(), abs=0.03)
