"""What MODEL names: a folder that holds a model, else a ready model, else a Hub id."""

import re
from collections.abc import Sequence
from functools import partial
from importlib import resources
from pathlib import Path

from onlstm_capsule.errors import InputError, loading
from onlstm_capsule.models import adapter, ensemble, export
from onlstm_capsule.models.adapter import Adapter
from onlstm_capsule.models.checkpoint import CONFIG_FILE, Checkpoint
from onlstm_capsule.models.export import Export
from onlstm_capsule.models.model import Model
from onlstm_capsule.models.records import Blend
from onlstm_capsule.models.runs import FOLD_PREFIX, RUN_FILE, is_unfinished

READY_MODELS = ("moderation-ensemble", "moderation-large", "moderation", "moderation-small")
_HUB_ID = re.compile(rf"(?P<repo>(\w[\w.-]*/)?\w[\w.-]*?)(?P<export>/{export.HUB_FOLDER})?")
# Where the docs keep models. A Hub owner of such a name is far less likely than a slip.
_USUAL_FOLDERS = ("outputs", "model_cards")


def resolve(name: str | Path | Model) -> Model:
    """Find what kind of model a name stands for. Of a Hub repo, only an adapter is downloaded."""
    if isinstance(name, Model):
        return name
    text, folder = str(name), Path(name)
    if text in READY_MODELS and not holds_model(folder):
        return _ready_model(text)
    if not folder.exists():
        return _as_adapter_if_one(_on_the_hub(text))
    if is_unfinished(folder):
        raise InputError(
            f"{text} holds a run that has not finished. To finish it, run its train command again."
        )
    if not folder.is_dir():
        raise InputError(
            f"{text} is a file. A model is a folder, a ready model's name or a Hub id."
        )
    if (folder / ensemble.RECORD_FILE).is_file():
        return ensemble.read_ensemble(text, folder, partial(_member, folder))
    if (kind := _kind_in(folder)) is None:
        # The first releases wrote no ensemble's file for a run of all folds.
        if (folder / RUN_FILE).is_file() and (folds := sorted(folder.glob(f"{FOLD_PREFIX}*"))):
            return ensemble.ensemble_of(text, [*map(resolve, folds)], Blend(), folder)
        raise InputError(f"{text} holds no model.")
    return kind(text, folder)


def resolve_with_first(name: str, first: str | None) -> Model:
    """Resolve MODEL or, with `--first`, the ensemble of the two."""
    model = resolve(name)
    return ensemble.with_first(model, resolve(first)) if first else model


def is_public(name: str) -> bool:
    """Tell whether a name means the same model on another machine, without asking the Hub."""
    try:
        return (resolve(name) if name in READY_MODELS else _on_the_hub(name)).is_public
    except InputError:
        return False


def holds_model(folder: Path) -> bool:
    """Tell whether `folder` has a model of any kind, or a run that is to make one."""
    is_ensemble = (folder / ensemble.RECORD_FILE).is_file()
    return folder.is_dir() and (is_ensemble or is_unfinished(folder) or bool(_kind_in(folder)))


def as_exports(model: Model, folders: Sequence[Path]) -> Model:
    """Give the same model, with the export in each of `folders` for each of its members."""
    pairs = zip(model.members, folders, strict=True)
    return model.with_members([Export(member.name, folder) for member, folder in pairs])


def _ready_model(name: str) -> Model:
    folder = Path(str(resources.files("onlstm_capsule.model_cards") / name))
    if (folder / ensemble.RECORD_FILE).is_file():
        return ensemble.read_ensemble(name, folder, _ready_model)
    return Adapter(name, folder, is_ready=True)


def _member(folder: Path, name: str) -> Model:
    """A path starts at the ensemble's folder, so that the working folder changes nothing."""
    if (folder / name / ensemble.RECORD_FILE).is_file():
        raise InputError(f"{folder / name} is an ensemble, and cannot be a member of another.")
    if name in READY_MODELS and not holds_model(folder / name):
        return _ready_model(name)
    is_path = name.startswith((".", FOLD_PREFIX, ensemble.MEMBER_PREFIX))
    return (
        resolve(folder.absolute() / name)
        if is_path or (folder / name).exists()
        else _as_adapter_if_one(_on_the_hub(name))
    )


def _kind_in(folder: Path) -> type[Adapter | Checkpoint | Export] | None:
    """A folder with some of a kind's files counts, so that loading names the missing one."""
    has_weights = any(folder.glob("*.safetensors")) or any(folder.glob("pytorch_model*.bin"))
    has_graph = (folder / export.GRAPH_FILE).is_file() and (folder / export.WEIGHTS_FILE).is_file()
    if (folder / export.RECORD_FILE).is_file() or (has_graph and not has_weights):
        return Export
    if any((folder / name).is_file() for name in adapter.ADAPTER_FILES):
        return Adapter
    return Checkpoint if has_weights and (folder / CONFIG_FILE).is_file() else None


def _on_the_hub(name: str) -> Model:
    found = _HUB_ID.fullmatch(name.partition("@")[0])
    first, slash, _ = name.partition("/")
    if found is None or (slash and (first in _USUAL_FOLDERS or _has_models(Path(first)))):
        raise InputError(f"The folder {name} does not exist.")
    is_export = found["export"] and "/" in found["repo"]
    return (Export if is_export else Checkpoint)(name, None)


def _as_adapter_if_one(model: Model) -> Model:
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

    if not isinstance(model, Checkpoint):
        return model
    try:
        hf_hub_download(model.source, adapter.RECORD_FILE, revision=model.revision)
    except (EntryNotFoundError, HfHubHTTPError, OSError, ValueError):
        # If the repo cannot be reached at all, loading it as a checkpoint says why.
        return model
    with loading(model.name):
        files = list(adapter.ADAPTER_FILES)
        folder = snapshot_download(model.source, revision=model.revision, allow_patterns=files)
    return Adapter(model.name, Path(folder), is_on_the_hub=True)


def _has_models(folder: Path) -> bool:
    """Any other folder may share its name with a Hub owner by chance."""
    return folder.is_dir() and any(map(holds_model, folder.iterdir()))
