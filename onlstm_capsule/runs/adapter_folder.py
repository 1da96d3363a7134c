"""The files of an adapter: what was trained, and a record of the base that it fits."""

import hashlib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from onlstm_capsule.errors import InputError
from onlstm_capsule.files import file_digest, read_json
from onlstm_capsule.runs.sources import model_folder

FORMAT = 1
RECORD_FILE = "adapter.json"
WEIGHTS_FILE = "adapter.safetensors"
RULES_FILE = "text-rules.json"
ADAPTER_FILES = (WEIGHTS_FILE, RULES_FILE, RECORD_FILE)
# A linear map's two factors are stored under its name, with these endings.
DOWN, UP = ".lora_A", ".lora_B"


class Base(BaseModel):
    """A Hub id with its commit, or a folder with a digest of its weights."""

    name: str
    revision: str | None = None
    weights_digest: str | None = None

    @property
    def source(self) -> str:
        return f"{self.name}@{self.revision}" if self.revision else self.name


class AdapterRecord(BaseModel):
    """`config` is the merged model's. Merging divides the last layer by `temperature`."""

    format: int = FORMAT
    base: Base
    licence: str | None
    rank: int
    alpha: float
    max_length: int
    temperature: float = 1.0
    weights_digest: str
    config: dict[str, Any]


def adapter_folder(name: str | Path) -> Path | None:
    """The folder of MODEL, if that is an adapter."""
    folder = model_folder(name)
    return folder if folder and any((folder / f).is_file() for f in ADAPTER_FILES) else None


def read_adapter_record(folder: Path) -> AdapterRecord:
    if missing := [name for name in ADAPTER_FILES if not (folder / name).is_file()]:
        raise InputError(f"{folder} is not a whole adapter: it lacks {missing[0]}.")
    try:
        content = read_json(folder / RECORD_FILE)
        record = None if content["format"] > FORMAT else AdapterRecord.model_validate(content)
    except (ValueError, KeyError, TypeError, ValidationError) as error:
        raise InputError(f"{folder / RECORD_FILE} is damaged.") from error
    if record is None:
        raise InputError(f"{folder} was made by a later release. Upgrade onlstm-capsule.")
    if file_digest(folder / WEIGHTS_FILE) != record.weights_digest:
        raise InputError(f"{folder / WEIGHTS_FILE} is damaged, or is of another run.")
    return record


def adapter_digest(folder: Path) -> str:
    """Changes whenever a score could. The record holds the digest of the weights."""
    content = b"".join((folder / name).read_bytes() for name in (RECORD_FILE, RULES_FILE))
    return hashlib.sha256(content).hexdigest()
