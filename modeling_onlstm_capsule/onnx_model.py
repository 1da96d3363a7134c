"""An int8 ONNX graph in the place of a PyTorch classifier, for `backend="onnx"`."""

import importlib
import json
import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel
from transformers.modeling_outputs import SequenceClassifierOutput
from transformers.utils import cached_file

from .batches import ONNX_BATCH_TOKENS

BACKENDS = ("torch", "onnx")
HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "token")
# What the Auto classes and `pipeline()` pass on for their own use.
LOADER_OPTIONS = (
    *HUB_OPTIONS, "revision", "subfolder", "config", "trust_remote_code", "code_revision",
    "adapter_kwargs", "name_or_path", "use_fast", "_commit_hash", "_from_auto", "_from_pipeline",
)  # fmt: skip
# What the pipeline applies outside the graph, so that a caller may change it.
_OUTSIDE_THE_GRAPH = (
    "id2label", "label2id", "label_thresholds", "calibration_temperature", "neutral_label_id",
    "window_rule", "window_overlap", "sentence_window", "cut_long_sentences", "problem_type",
    "model_type", "architectures", "dtype", "transformers_version", "tokenizer_class",
    "use_cache",
)  # fmt: skip


def wants_onnx(options: dict[str, Any]) -> bool:
    """Take `backend` out of the options of `from_pretrained`, and tell whether it is ONNX."""
    if (backend := options.pop("backend", "torch")) not in BACKENDS:
        raise ValueError(f"backend must be one of {BACKENDS}, got {backend!r}")
    return backend == "onnx"


class OnnxModel(PreTrainedModel):
    """Gives the logits of an export. It runs on the CPU, and cannot be trained or saved."""

    def __init__(self, config: Any, graph: Path) -> None:
        super().__init__(config)
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        runtime = _needed("onnxruntime", "Run: pip install onnxruntime")
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.enable_mem_pattern = 1, False
        self.session = runtime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        # transformers finds a model's device and dtype from its first parameter.
        self.anchor = torch.nn.Parameter(torch.zeros(1), requires_grad=False)

    @classmethod
    def load(cls, name: str | Path, config: Any, options: Mapping[str, Any]) -> "OnnxModel":
        """Open the repo's own export if it has one, and otherwise the package's cached one."""
        for key, value in options.items():
            is_usual = value in (None, "auto", "cpu") if key in ("dtype", "device_map") else False
            if key not in LOADER_OPTIONS and not is_usual:
                raise ValueError(f'{key}={value!r} does not apply to backend="onnx".')
        folder = _export_of(name, options)
        exported, asked = json.loads((folder / "config.json").read_bytes()), config.to_dict()
        for key in exported.keys() & asked.keys() - {*_OUTSIDE_THE_GRAPH}:
            if exported[key] != asked[key] and not key.startswith("_"):
                raise ValueError(f'{key}={asked[key]!r} does not apply to backend="onnx".')
        if len(exported["id2label"]) != config.num_labels:
            raise ValueError('num_labels does not apply to backend="onnx".')
        config._attn_implementation = "eager"
        return cls(config, folder / "model.onnx").eval()

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, return_dict: bool = True
    ) -> SequenceClassifierOutput | tuple[Tensor]:
        """Score a padded batch. Each thread takes small parts of it in turn."""
        ids, mask = input_ids.cpu().numpy(), attention_mask.cpu().numpy()
        threads = torch.get_num_threads()
        count = min(len(ids), max(threads, int(mask.sum()) // ONNX_BATCH_TOKENS))

        def run(rows: Any) -> Any:
            return self.session.run(None, {"input_ids": ids[rows], "attention_mask": mask[rows]})[0]

        with ThreadPoolExecutor(threads) as pool:
            parts = list(pool.map(run, np.array_split(np.arange(len(ids)), count)))
        logits: Any = torch.from_numpy(np.concatenate(parts))
        return SequenceClassifierOutput(logits=logits) if return_dict else (logits,)

    def save_pretrained(self, *_: Any, **__: Any) -> None:
        """Refuse, since it holds no PyTorch weights."""
        raise ValueError('A model with backend="onnx" cannot be saved. Load it without that.')


def _export_of(name: str | Path, options: Mapping[str, Any]) -> Path:
    where = {key: options[key] for key in (*HUB_OPTIONS, "revision") if options.get(key)}
    subfolder = options.get("subfolder") or ""

    def fetch(file: str) -> str | None:
        return cached_file(
            name, file, subfolder=subfolder, _raise_exceptions_for_missing_entries=False, **where
        )

    if graph := fetch("onnx/model.onnx"):
        fetch("onnx/model.onnx_data")
        fetch("onnx/config.json")
        return Path(graph).parent
    advice = f"{name} has no export under onnx/. To make one, install the package onlstm-capsule."
    resolving = _needed("onlstm_capsule.models.resolving", advice)
    # A repo's weights are fetched beside its config, unless it is a folder already.
    folder = Path(str(fetch("config.json"))).parent
    if not (folder / "adapter.json").is_file():
        for file in ("model.safetensors", "tokenizer.json", "tokenizer_config.json"):
            fetch(file)
    return resolving.resolve(folder).in_pytorch("").cached_export()


def _needed(module: str, advice: str) -> Any:
    # Not an import statement, which transformers would demand of everyone who loads the model.
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f'backend="onnx" needs {module.partition(".")[0]}. {advice}') from error
