"""The stock classifier in the runtimes that a user could pick off the shelf."""

import copy
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import XLMRobertaConfig, XLMRobertaForSequenceClassification

from modeling_onlstm_capsule.batches import pad_batch, plan_batches
from onlstm_capsule.cores import default_threads
from onlstm_capsule.inference.torch_classifier import TorchClassifier
from onlstm_capsule.models.resolving import resolve

Run = Callable[[dict[str, NDArray]], NDArray]
Score = Callable[[Sequence[str]], NDArray]

RUNTIMES = (
    "PyTorch, fp32",
    "PyTorch, bf16",
    "OpenVINO, defaults",
    "ONNX Runtime, fp32",
    "ONNX Runtime, quantize_dynamic",
    "ONNX Runtime, block int8",
)


def stock_twin(name: str) -> TorchClassifier:
    """The stock classifier with a model's encoder, pooler and the last layer's part for that.

    Its scores mean something, so a runtime's rounding shows in them.
    """
    source = TorchClassifier.of(resolve(name).in_pytorch("Give the model itself."), "cpu")
    weights = source.model.state_dict()
    for part in ("weight", "bias"):
        weights[f"classifier.dense.{part}"] = weights.pop(f"roberta.pooler.dense.{part}")
        weights[f"classifier.out_proj.{part}"] = weights.pop(f"classifier.{part}")
    last = "classifier.out_proj.weight"
    weights[last] = weights[last][:, -source.config["hidden_size"] :].contiguous()
    config = XLMRobertaConfig(**{k: v for k, v in source.config.items() if k != "model_type"})
    twin = XLMRobertaForSequenceClassification.from_pretrained(
        None, config=config, state_dict=weights
    )
    return TorchClassifier(twin, source.tokenizer)


def load_runtime(name: str, stock: TorchClassifier, folder: Path) -> Callable[..., NDArray]:
    """Every runtime gets our batching: sorted by length, under a budget of tokens."""
    run = _torch(stock, "bf16" in name) if "PyTorch" in name else _from_onnx(name, stock, folder)

    def score(texts: Sequence[str], batch_tokens: int = 512) -> NDArray:
        windows = list(map(tuple, stock.tokenizer(list(texts), truncation=True)["input_ids"]))
        logits: dict[tuple[int, ...], NDArray] = {}
        for batch in plan_batches(windows, batch_tokens):
            rows = run(pad_batch(batch, stock.config["pad_token_id"]))
            logits.update(zip(batch, rows, strict=True))
        return np.array([stock.scorer.scores([logits[window]]) for window in windows])

    return score


def _torch(stock: TorchClassifier, bf16: bool) -> Run:
    model = copy.deepcopy(stock.model).bfloat16() if bf16 else stock.model

    @torch.inference_mode()
    def run(inputs: dict[str, NDArray]) -> NDArray:
        return model(**{k: torch.from_numpy(v) for k, v in inputs.items()}).logits.float().numpy()

    return run


def _from_onnx(name: str, stock: TorchClassifier, folder: Path) -> Run:
    if not (path := folder / "stock.onnx").exists():
        _export(stock, path)
    if "OpenVINO" in name:
        # Without this module, OpenVINO sends no telemetry.
        sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
        import openvino

        compiled = openvino.Core().compile_model(path, "CPU")
        return lambda inputs: compiled(inputs)[0]

    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = default_threads()
    session = onnxruntime.InferenceSession(_prepare(name, path, stock.config), options)
    return lambda inputs: session.run(None, inputs)[0]


def _export(stock: TorchClassifier, path: Path) -> None:
    example = stock.tokenizer(["ciao", "ciao a tutti"], padding=True, return_tensors="pt")
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            stock.model,
            (example["input_ids"], example["attention_mask"]),
            path,
            input_names=["input_ids", "attention_mask"],
            dynamic_axes={name: {0: "batch", 1: "length"} for name in example},
            dynamo=False,
        )
    stock.model.eval()


def _prepare(name: str, path: Path, config: Any) -> Path:
    """Apply ONNX Runtime's own optimiser for transformers, then any quantiser."""
    from onnxruntime import quantization
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
    from onnxruntime.transformers.optimizer import optimize_model

    if not (fused := path.with_stem("fused")).exists():
        sizes = config["num_attention_heads"], config["hidden_size"]
        optimize_model(str(path), "bert", *sizes, opt_level=0).save_model_to_file(str(fused))
    if "fp32" in name:
        return fused
    if not (quantised := path.with_stem(name.split()[-1])).exists():
        if "quantize_dynamic" in name:
            float_type = {"DefaultTensorType": 1}
            quantization.quantize_dynamic(
                fused, quantised, per_channel=True, extra_options=float_type
            )
        else:
            quantiser = MatMulNBitsQuantizer(
                str(fused), bits=8, block_size=128, is_symmetric=True, accuracy_level=4
            )
            quantiser.process()
            quantiser.model.save_model_to_file(str(quantised))
    return quantised
