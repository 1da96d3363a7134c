"""A model that holds only what was trained, beside a record of the base that it fits."""

import hashlib
import logging
import shutil
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from onlstm_capsule.errors import InputError, loading
from onlstm_capsule.files import file_digest, read_json, write_json
from onlstm_capsule.models.cache import cached_export
from onlstm_capsule.models.checkpoint import save_checkpoint
from onlstm_capsule.models.model import Start, TorchModel, Weights
from onlstm_capsule.models.records import ADAPTER_FORMAT, AdapterRecord, Base

logger = logging.getLogger(__name__)

RECORD_FILE = "adapter.json"
WEIGHTS_FILE = "adapter.safetensors"
RULES_FILE = "text-rules.json"
# It lies beside an adapter that differs from its parents in the last layer alone.
PARENTS_FILE = "parents.json"
ADAPTER_FILES = (WEIGHTS_FILE, RULES_FILE, RECORD_FILE)
PUBLISHED_FILES = (*ADAPTER_FILES, "config.json", "tokenizer_config.json", "adapters.py")
_INSTALLED_CODE = '''\
"""What `trust_remote_code` runs for this folder: the installed package's code."""

from modeling_onlstm_capsule.adapters import (  # noqa: F401
    AdapterConfig,
    AdapterModel,
    AdapterTokenizer,
    WindowedTextClassificationPipeline,
)
'''


@dataclass(frozen=True)
class Adapter(TorchModel):
    """An adapter's folder: low-rank factors and a head, for a pinned base."""

    folder: Path
    is_ready: bool = False
    is_on_the_hub: bool = False

    @property
    def short_name(self) -> str:
        return self.name if self.is_on_the_hub else super().short_name

    @property
    def is_public(self) -> bool:
        return self.is_ready or self.is_on_the_hub

    def record(self) -> AdapterRecord:
        """Check that the folder is whole, and read its record."""
        folder = self.folder
        if missing := [name for name in ADAPTER_FILES if not (folder / name).is_file()]:
            raise InputError(f"{folder} is not a whole adapter: it lacks {missing[0]}.")
        try:
            content = read_json(folder / RECORD_FILE)
            is_newer = content["format"] > ADAPTER_FORMAT
            record = None if is_newer else AdapterRecord.model_validate(content)
        except (ValueError, KeyError, TypeError, ValidationError) as error:
            raise InputError(f"{folder / RECORD_FILE} is damaged.") from error
        if record is None:
            raise InputError(f"{folder} was made by a later release. Upgrade onlstm-capsule.")
        if file_digest(folder / WEIGHTS_FILE) != record.weights_digest:
            raise InputError(f"{folder / WEIGHTS_FILE} is damaged, or is of another run.")
        read_json(folder / RULES_FILE)
        return record

    def prefers_gpu(self, fp32: bool = False) -> bool:
        return fp32 or not self.is_ready

    def graph(self, device: str | None = None, fp32: bool = False) -> Path | None:
        """On a CPU, its int8 export, which is made on first use."""
        on_gpu = self.prefers_gpu() and _has_gpu() if device is None else device != "cpu"
        if fp32 or on_gpu:
            return None
        self.record()
        try:
            return self.cached_export()
        except InputError as error:
            if self.is_ready:
                raise
            logger.warning("%s Running %s in fp32, which is slower.", error, self.name)
            return None

    def cached_export(self) -> Path:
        return cached_export(self.folder, adapter_digest(self.folder))

    def config(self) -> dict[str, Any]:
        return self.record().config

    def tokenizer(self) -> Any:
        from modeling_onlstm_capsule import register
        from modeling_onlstm_capsule.adapters import adapter_tokenizer

        register()  # Its base may be one of our trained models.
        with self._loading():
            return adapter_tokenizer(self.folder)

    def weights(self) -> Weights:
        return Weights(self.start(None, None).network, self.tokenizer())

    def network_on_demand(self) -> Any:
        from onlstm_capsule.models.on_demand import network_on_demand

        with self._loading():
            return network_on_demand(self.folder, self.record())

    def start(self, config: Any, rank_and_alpha: tuple[int, float] | None) -> Start:
        """New adapters go on from its factors, on its base. Anything else starts from the merge."""
        from modeling_onlstm_capsule.adapters import merged_model, unmerged_model

        record = self.record()
        if rank_and_alpha not in (None, (record.rank, record.alpha)):
            raise InputError(
                f"To go on from {self.name}, set adapter.rank={record.rank} "
                f"and adapter.alpha={record.alpha:g}."
            )
        with self._loading():
            if rank_and_alpha is None:
                return Start(merged_model(self.folder))
            return Start(*unmerged_model(self.folder))

    def adapter_settings(self) -> dict[str, float]:
        return self.record().model_dump(include={"rank", "alpha"})

    def base(self) -> Base:
        return self.record().base

    def write_checkpoint(self, weights: Weights, folder: Path) -> None:
        save_checkpoint(weights, folder)

    def write_adapted(
        self, network: Any, fields: Mapping[str, Any], licence: str | None, folder: Path
    ) -> None:
        from safetensors.torch import load_file

        from modeling_onlstm_capsule.encoders import last_layer

        names = {weight: name for name, weight in network.named_parameters()}
        # In fp32, since large weights on features that hardly vary would not survive rounding.
        layer = {names[part]: part.data for part in last_layer(network).parameters()}
        record = self.record()
        record.config |= fields
        record.temperature, record.licence = 1.0, licence
        tensors = load_file(self.folder / WEIGHTS_FILE) | layer
        save_adapter(folder, record, tensors, read_json(self.folder / RULES_FILE))

    def lend_graph(self, child: Path, source_digest: Callable[[], str]) -> None:
        parents = [adapter_digest(self.folder), *read_parents(self.folder).get("parents", ())]
        digests = {"adapter": adapter_digest(child), "source_digest": source_digest()}
        write_json(child / PARENTS_FILE, digests | {"parents": parents})

    def write_published(self, folder: Path) -> bool:
        for name in ADAPTER_FILES:
            shutil.copyfile(self.folder / name, folder / name)
        _write_pointers(folder, self.record())
        (folder / "adapters.py").write_text(_INSTALLED_CODE, encoding="utf-8")
        return True

    def _loading(self) -> AbstractContextManager[None]:
        base = self.base()
        return loading(base.name if base.revision else str(self.folder))


def adapter_digest(folder: Path) -> str:
    """Name an adapter's content. Its record holds the weights' digest, so they count too."""
    content = b"".join((folder / name).read_bytes() for name in (RECORD_FILE, RULES_FILE))
    return hashlib.sha256(content).hexdigest()


def read_parents(folder: Path) -> dict[str, Any]:
    """Read whose graphs an adapter can reuse. Once it has been edited, it can reuse none."""
    content = read_json(path) if (path := folder / PARENTS_FILE).is_file() else {}
    return content if content and content.get("adapter") == adapter_digest(folder) else {}


def save_adapter(
    folder: Path, record: AdapterRecord, tensors: Mapping[str, Any], rules: Any
) -> None:
    """Write an adapter's folder, with the code that loads it."""
    from safetensors.torch import save

    from modeling_onlstm_capsule import standalone

    (folder / WEIGHTS_FILE).write_bytes(save(dict(tensors)))
    write_json(folder / RULES_FILE, rules)
    record.weights_digest = file_digest(folder / WEIGHTS_FILE)
    write_json(folder / RECORD_FILE, record.model_dump(mode="json"))
    _write_pointers(folder, record)
    standalone.copy_code(folder, (*standalone.CODE_FILES, *standalone.ADAPTER_CODE_FILES))


def _write_pointers(folder: Path, record: AdapterRecord) -> None:
    from modeling_onlstm_capsule.standalone import adapter_pointers

    for name, content in adapter_pointers(record.config["id2label"]).items():
        write_json(folder / name, content)


def _has_gpu() -> bool:
    """Without the driver's tool there is none, and torch need not be imported to find that out."""
    if shutil.which("nvidia-smi") is None and shutil.which("rocm-smi") is None:
        return False
    import torch

    return torch.cuda.is_available()
