"""The one way to write or replace a model's folder, so that a mix of two models never loads."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from onlstm_capsule.errors import InputError
from onlstm_capsule.files import keep_mode, read_json, write_json
from onlstm_capsule.models import adapter, checkpoint, ensemble, export
from onlstm_capsule.models.model import Model

# No model loads without its one of these.
_LAST_FILES = (
    checkpoint.CONFIG_FILE,
    adapter.RECORD_FILE,
    export.RECORD_FILE,
    ensemble.RECORD_FILE,
)


@contextmanager
def replacing_model(folder: Path, earlier: Iterable[str] = ()) -> Iterator[Path]:
    """Yield a folder to fill, whose files replace the `earlier` ones if the block succeeds.

    Any other file in `folder` stays.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as temporary:
        yield (staging := Path(temporary))
        earlier, names = list(earlier), [path.name for path in staging.iterdir()]
        if taken := [name for name in names if name not in earlier and (folder / name).exists()]:
            raise InputError(f"{folder / taken[0]} is not ours to replace. Move it away.")
        for name in names:
            keep_mode(folder / name, staging / name)
        # Delete the config first and write it last, so that a half-written model never loads.
        for name in sorted(earlier, key=_place, reverse=True):
            if name.startswith(ensemble.MEMBER_PREFIX) and (folder / name).is_dir():
                shutil.rmtree(folder / name)
            (folder / name).unlink(missing_ok=True)
        for name in sorted(names, key=_place):
            shutil.move(staging / name, folder / name)


def _place(name: str) -> int:
    """A list of the files comes before them, so that a write cut short can be repeated."""
    return 1 + _LAST_FILES.index(name) if name in _LAST_FILES else -name.endswith(".json")


class OwnFolder:
    """The output of one command. The file `record` marks it as such, and lists what was written.

    A record that lists nothing stands for the `usual_files`.
    """

    def __init__(
        self,
        path: Path,
        record: str,
        kind: str,
        source: Model,
        overwrite: bool,
        usual_files: Iterable[str] = (),
    ) -> None:
        self.path, self.record, self.earlier = path, record, list(usual_files)
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is not a folder. Choose another --output.")
        parts = [model.folder.resolve() for model in (source, *source.members) if model.folder]
        inside = [part.parent for part in parts if part.name.startswith(ensemble.MEMBER_PREFIX)]
        if path.resolve() in (*parts, *inside):
            raise InputError(f"{path} is the model itself. Choose another --output.")
        present = {entry.name for entry in path.glob("*") if not entry.name.startswith(".")}
        if record in present:
            if not overwrite and present.intersection(_LAST_FILES):
                raise InputError(f"{path} holds {kind}. Pass --overwrite to replace it.")
            listed = self.earlier
            with suppress(InputError):
                listed = read_json(path / record).get("files", listed)
            self.earlier = [record, *(Path(name).name for name in listed)]
        elif present and not (overwrite and present == {*self.earlier} - {record}):
            raise InputError(f"{path} holds files that are not {kind}. Choose another --output.")

    @contextmanager
    def writing(self, facts: Mapping[str, Any] | None = None) -> Iterator[Path]:
        """Yield a folder to fill, which then takes the output's place.

        `facts` go in the record, unless the block writes that itself.
        """
        with replacing_model(self.path, self.earlier) as staging:
            yield staging
            if facts is not None:
                names = sorted(path.name for path in staging.iterdir())
                write_json(staging / self.record, {**facts, "files": names})
