"""A model as one ONNX graph, in a folder or in a Hub repo's."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from onlstm_capsule.errors import InputError, first_line
from onlstm_capsule.files import file_digest, read_json
from onlstm_capsule.models.model import Model, TorchModel

FORMAT = 1
RECORD_FILE = "export.json"
GRAPH_FILE = "model.onnx"
WEIGHTS_FILE = "model.onnx_data"
EXPORT_FILES = (GRAPH_FILE, WEIGHTS_FILE, "config.json", "tokenizer.json", RECORD_FILE)
# Where a Hub repo keeps its export, which then loads as OWNER/NAME/onnx.
HUB_FOLDER = "onnx"


@dataclass(frozen=True)
class Export(Model):
    """An ONNX export, which scores on a CPU and holds no PyTorch weights."""

    def graph(self, device: str | None = None, fp32: bool = False) -> Path:
        if device not in (None, "cpu"):
            raise InputError(f"{self} is an export, which runs on the CPU and not on {device}.")
        folder = self.folder or self._download()
        if fp32 and read_export_record(folder)["precision"] != "fp32":
            raise InputError(f"{self} is an export in int8. For fp32, give the model itself.")
        return folder

    def in_pytorch(self, advice: str) -> TorchModel:
        raise InputError(f"{self} is an export, which holds no PyTorch weights. {advice}")

    def _download(self) -> Path:
        from huggingface_hub import snapshot_download

        source, _, revision = self.name.partition("@")
        try:
            snapshot = snapshot_download(
                source.rpartition("/")[0],
                revision=revision or None,
                allow_patterns=f"{HUB_FOLDER}/*",
            )
        except Exception as error:  # The client's transports share no narrower class.
            raise InputError(
                f"{self} is not a folder, nor on the Hub: {first_line(error)}"
            ) from error
        return Path(snapshot, HUB_FOLDER)


def portable_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out a local path, and pointers to code that an export does not hold."""
    dropped = ("_name_or_path", "auto_map", "custom_pipelines")
    return {key: value for key, value in config.items() if key not in dropped}


def read_export_record(folder: Path) -> dict[str, Any]:
    """Check that an export is whole, and give its record."""
    if missing := [name for name in EXPORT_FILES if not (folder / name).is_file()]:
        raise InputError(f"{folder} is not a whole export: it lacks {missing[-1]}.")
    try:
        record = read_json(folder / RECORD_FILE)
        is_newer = record["format"] > FORMAT
        is_whole = is_newer or (folder / WEIGHTS_FILE).stat().st_size == record["weights_bytes"]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / RECORD_FILE} is damaged. Export the model again.") from error
    if is_newer:
        raise InputError(f"{folder} was exported by a later release. Upgrade onlstm-capsule.")
    if not is_whole:
        raise InputError(f"{folder / WEIGHTS_FILE} is not the size that was exported.")
    for name, key in ((WEIGHTS_FILE, "weights_digest"), (GRAPH_FILE, "graph_digest")):
        status = (path := (folder / name).resolve()).stat()
        if key in record and _digest(path, status.st_ino, status.st_mtime_ns) != record[key]:
            raise InputError(f"{folder / name} is damaged. Export the model again.")
    return record


@lru_cache(maxsize=16)
def _digest(path: Path, *version: int) -> str:
    """Finding an export and loading it both check it, and it is read once."""
    return file_digest(path)
