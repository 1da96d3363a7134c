"""A model's folder that one command writes whole, and that only the same command replaces."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from onlstm_capsule.errors import InputError
from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.runs.adapter_folder import RECORD_FILE as ADAPTER_RECORD
from onlstm_capsule.runs.sources import model_folder

# No model loads without its one of these.
_LAST_FILES = ("config.json", ADAPTER_RECORD)


class OwnFolder:
    """The file `record` marks it as ours, and lists what we wrote. Only `writing` changes it."""

    def __init__(
        self, path: Path, record: str, kind: str, source: str | Path, overwrite: bool
    ) -> None:
        self.path, self.record, self.earlier = path, path / record, []
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is not a folder. Choose another --output.")
        if (folder := model_folder(source)) and folder.resolve() == path.resolve():
            raise InputError(f"{path} is the model itself. Choose another --output.")
        if self.record.is_file():
            if not overwrite and any((path / name).exists() for name in _LAST_FILES):
                raise InputError(f"{path} holds {kind}. Pass --overwrite to replace it.")
            self.earlier = [Path(name).name for name in read_json(self.record).get("files", ())]
        elif any(not own.name.startswith(".") for own in path.glob("*")):
            raise InputError(f"{path} holds files that are not {kind}. Choose another --output.")

    @contextmanager
    def writing(self, facts: Mapping[str, Any]) -> Iterator[Path]:
        """A folder to fill. Its files replace the earlier ones once the block succeeds."""
        self.path.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=self.path) as temporary:
            yield (staging := Path(temporary))
            names = [path.name for path in staging.iterdir()]
            if taken := [n for n in names if n not in self.earlier and (self.path / n).exists()]:
                raise InputError(f"{self.path / taken[0]} is not ours to replace. Move it away.")
            # Those go first and come last, so a mix of two models never loads.
            for name in sorted(self.earlier, key=lambda name: name not in _LAST_FILES):
                (self.path / name).unlink(missing_ok=True)
            write_json(self.record, {**facts, "files": sorted(names)})
            for name in sorted(names, key=_LAST_FILES.__contains__):
                shutil.move(staging / name, self.path / name)
