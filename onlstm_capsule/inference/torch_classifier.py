"""Scoring with PyTorch weights."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self

import torch
from numpy.typing import NDArray

from modeling_onlstm_capsule.encoders import last_layer
from onlstm_capsule.cores import limit_torch_threads
from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.batches import Window, pad_batch, plan_batches
from onlstm_capsule.inference.classifier import DIVERGED, Classifier
from onlstm_capsule.models.model import TorchModel, Weights

CPU_BATCH_TOKENS = 1024
GPU_BATCH_TOKENS = 16_384
_PROBE_TEXTS = ("Buongiorno a tutti", "Andate via, non vi vogliamo qui")


class TorchClassifier(Classifier):
    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__(model.config.to_dict(), tokenizer.model_max_length)
        limit_torch_threads()
        self.model, self.tokenizer = model.eval(), tokenizer
        self.half_precision = model.device.type == "cuda"

    @classmethod
    def of(cls, source: TorchModel, device: str | None = None) -> Self:
        """On a GPU if there is one."""
        model, tokenizer = (weights := source.weights()).network, weights.tokenizer
        # A sum is finite only if all its terms are.
        if not all(weight.sum().isfinite() for weight in model.parameters()):
            raise InputError(f"{source}: {DIVERGED}")
        return cls(model.to(device or ("cuda" if torch.cuda.is_available() else "cpu")), tokenizer)

    @property
    def weights(self) -> Weights:
        """To be saved, and so with the neutral label in force."""
        self.model.config.neutral_label_id = self.scorer.neutral_label_id
        return Weights(self.model, self.tokenizer)

    @property
    def source_digest(self) -> str:
        """Tells whether an export was made from this model, however its weights are stored."""
        digest = hashlib.sha256(repr((self.labels, self.scorer, self.window_length)).encode())
        if thresholds := self.config.get("label_thresholds"):
            digest.update(repr(sorted(thresholds.items())).encode())
        for _, weight in sorted(self.model.state_dict().items()):
            digest.update(weight.cpu().contiguous().numpy().data)
        return digest.hexdigest()

    def fingerprint(self) -> list[float]:
        # In fp32, so that a run that began on a GPU may go on anywhere.
        probes = [window for own in self.windows(_PROBE_TEXTS) for window in own]
        return [float(x) for window in probes for x in self._run([window], half=False).flat]

    def showing_features(self) -> AbstractContextManager[object]:
        return last_layer(self.model).register_forward_hook(
            lambda _, inputs, logits: torch.cat([logits, inputs[0]], dim=1)
        )

    def _token_ids(self, texts: list[str]) -> list[list[int]]:
        return self.tokenizer(texts, truncation=False, verbose=False)["input_ids"]

    def _token_pieces(self, ids: list[int]) -> list[str]:
        return self.tokenizer.convert_ids_to_tokens(ids)

    def _token_offsets(self, text: str) -> list[tuple[int, int]]:
        encoded = self.tokenizer(text, truncation=False, verbose=False, return_offsets_mapping=True)
        return encoded["offset_mapping"]

    def _score(self, windows: Sequence[Window]) -> Iterator[tuple[list[Window], NDArray]]:
        budget = CPU_BATCH_TOKENS if self.model.device.type == "cpu" else GPU_BATCH_TOKENS
        batches = plan_batches(windows, budget)
        return ((batch, self._run(batch, self.half_precision)) for batch in batches)

    @torch.inference_mode()
    def _run(self, batch: list[Window], half: bool) -> NDArray:
        padded = pad_batch(batch, self.config["pad_token_id"])
        inputs = {name: torch.from_numpy(x).to(self.model.device) for name, x in padded.items()}
        with torch.autocast(self.model.device.type, torch.float16) if half else nullcontext():
            return self.model(**inputs).logits.float().cpu().numpy()
