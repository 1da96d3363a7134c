"""Scoring with PyTorch weights."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from numpy.typing import NDArray

from modeling_onlstm_capsule.batches import (
    CPU_BATCH_TOKENS,
    GPU_BATCH_TOKENS,
    Window,
    pad_batch,
    plan_batches,
)
from modeling_onlstm_capsule.encoders import last_layer
from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule.cores import limit_torch_threads
from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.backend import DIVERGED, Backend, ScoredBatch, labels_in_order
from onlstm_capsule.labels.flagging import FlagRule
from onlstm_capsule.models.model import TorchModel, Weights
from onlstm_capsule.models.on_demand import in_parts

_PROBE_TEXTS = ("Buongiorno a tutti", "Andate via, non vi vogliamo qui")


def load_weights(source: TorchModel, device: str | None = None, on_demand: bool = False) -> Weights:
    """Load a model onto `device` or, without one, onto a GPU if there is one."""
    weights = (
        Weights(source.network_on_demand(), source.tokenizer()) if on_demand else source.weights()
    )
    # A sum is finite only if all its terms are.
    if not all(weight.sum().isfinite() for weight in weights.network.parameters()):
        raise InputError(f"{source}: {DIVERGED}")
    weights.network.to(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    return weights


def network_digest(
    network: Any, config: Mapping[str, Any], scorer: Scorer, window_length: int
) -> str:
    """Hash a network's weights, with all else that decides its scores but the tokenizer."""
    digest = hashlib.sha256(repr((labels_in_order(config), scorer, window_length)).encode())
    if thresholds := config.get("label_thresholds"):
        digest.update(repr(sorted(thresholds.items())).encode())
    for name in sorted(network.state_dict()):
        for rows in in_parts(network, name):
            digest.update(rows.cpu().contiguous().numpy().data)
    return digest.hexdigest()


class TorchBackend(Backend):
    """Runs a PyTorch model where it lies, and on a GPU in half precision."""

    def __init__(self, weights: Weights) -> None:
        self.model, self.tokenizer = weights.network.eval(), weights.tokenizer
        super().__init__(self.model.config.to_dict(), self.tokenizer.model_max_length)
        limit_torch_threads()
        self.half_precision = self.model.device.type == "cuda"

    def source_digest(self, scorer: Scorer) -> str:
        return network_digest(self.model, self.config, scorer, self.window_length)

    def fingerprint(self) -> list[float]:
        # In fp32, so that a run that began on a GPU may go on anywhere.
        probes = [tuple(ids[: self.window_length]) for ids in self.token_ids(list(_PROBE_TEXTS))]
        return [float(x) for window in probes for x in self._run([window], half=False).flat]

    def showing_features(self) -> AbstractContextManager[object]:
        return last_layer(self.model).register_forward_hook(
            lambda _, inputs, logits: torch.cat([logits, inputs[0]], dim=1)
        )

    def token_ids(self, texts: list[str]) -> list[list[int]]:
        return self.tokenizer(texts, truncation=False, verbose=False)["input_ids"]

    def token_pieces(self, ids: list[int]) -> list[str]:
        return self.tokenizer.convert_ids_to_tokens(ids)

    def token_offsets(self, text: str) -> list[tuple[int, int]]:
        encoded = self.tokenizer(text, truncation=False, verbose=False, return_offsets_mapping=True)
        return encoded["offset_mapping"]

    def _score(self, windows: Sequence[Window], rule: FlagRule) -> Iterator[ScoredBatch]:
        budget = CPU_BATCH_TOKENS if self.model.device.type == "cpu" else GPU_BATCH_TOKENS
        batches = plan_batches(windows, budget)
        return ((batch, self._run(batch, self.half_precision)) for batch in batches)

    @torch.inference_mode()
    def _run(self, batch: list[Window], half: bool) -> NDArray:
        padded = pad_batch(batch, self.config["pad_token_id"])
        inputs = {name: torch.from_numpy(x).to(self.model.device) for name, x in padded.items()}
        with torch.autocast(self.model.device.type, torch.float16) if half else nullcontext():
            return self.model(**inputs).logits.float().cpu().numpy()
