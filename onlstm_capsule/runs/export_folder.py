"""The files of an export, and finding them on disk or on the Hub."""

from pathlib import Path
from typing import Any

from onlstm_capsule.errors import InputError, first_line
from onlstm_capsule.files import read_json
from onlstm_capsule.runs.sources import split_revision

FORMAT = 1
RECORD_FILE = "export.json"
GRAPH_FILE = "model.onnx"
WEIGHTS_FILE = "model.onnx_data"
EXPORT_FILES = (GRAPH_FILE, WEIGHTS_FILE, "config.json", "tokenizer.json", RECORD_FILE)
# Where a Hub repo keeps its export, which then loads as OWNER/NAME/onnx.
HUB_FOLDER = "onnx"


def is_export(name: str | Path) -> bool:
    """Whether `name` is an export's folder, or the export in a Hub repo. Downloads nothing."""
    if Path(name).exists():
        has_graph = Path(name, GRAPH_FILE).is_file() and Path(name, WEIGHTS_FILE).is_file()
        has_weights = any(Path(name).glob("*.safetensors"))
        return Path(name, RECORD_FILE).is_file() or (has_graph and not has_weights)
    parts = split_revision(name)[0].split("/")
    return len(parts) == 3 and parts[2] == HUB_FOLDER and parts[0].strip(".") != ""


def fetch_export(name: str | Path) -> Path:
    if Path(name).exists():
        return Path(name)
    from huggingface_hub import snapshot_download

    source, revision = split_revision(name)
    repo_id = source.rpartition("/")[0]
    try:
        snapshot = snapshot_download(repo_id, revision=revision, allow_patterns=f"{HUB_FOLDER}/*")
    except Exception as error:  # The client's transports share no narrower class.
        raise InputError(f"{name} is not a folder, nor on the Hub: {first_line(error)}") from error
    return Path(snapshot, HUB_FOLDER)


def read_export_record(folder: Path) -> dict[str, Any]:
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
    return record


def refuse_export(name: str | Path, advice: str) -> None:
    if is_export(name):
        raise InputError(f"{name} is an export, which holds no PyTorch weights. {advice}")
