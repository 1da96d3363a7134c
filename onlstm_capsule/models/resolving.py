"""What MODEL names: a folder that holds a model, else a ready model, else a Hub id."""

import re
from importlib import resources
from pathlib import Path

from onlstm_capsule.errors import InputError
from onlstm_capsule.models import adapter, export
from onlstm_capsule.models.adapter import Adapter
from onlstm_capsule.models.checkpoint import CONFIG_FILE, Checkpoint
from onlstm_capsule.models.export import Export
from onlstm_capsule.models.model import Model
from onlstm_capsule.models.runs import FOLD_PREFIX, is_unfinished

READY_MODELS = ("moderation-large", "moderation", "moderation-small")
_HUB_ID = re.compile(rf"(?P<repo>(\w[\w.-]*/)?\w[\w.-]*?)(?P<export>/{export.HUB_FOLDER})?")
# Where the docs keep models. A Hub owner of such a name is far less likely than a slip.
_USUAL_FOLDERS = ("outputs", "model_cards")


def resolve(name: str | Path | Model) -> Model:
    """Reads no weights, and downloads nothing."""
    if isinstance(name, Model):
        return name
    text, folder = str(name), Path(name)
    if text in READY_MODELS and not holds_model(folder):
        packaged = Path(str(resources.files("onlstm_capsule.model_cards") / text))
        return Adapter(text, packaged, is_ready=True)
    if not folder.exists():
        return _on_the_hub(text)
    if is_unfinished(folder):
        raise InputError(
            f"{text} holds a run that has not finished. To finish it, run its train command again."
        )
    if not folder.is_dir():
        raise InputError(
            f"{text} is a file. A model is a folder, a ready model's name or a Hub id."
        )
    if (kind := _kind_in(folder)) is None:
        folds = sorted(folder.glob(f"{FOLD_PREFIX}*"))
        raise InputError(
            f"{text} holds no model.{f' Give a fold, as {folds[0]}.' if folds else ''}"
        )
    return kind(text, folder)


def holds_model(folder: Path) -> bool:
    return folder.is_dir() and (is_unfinished(folder) or _kind_in(folder) is not None)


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


def _has_models(folder: Path) -> bool:
    """Any other folder may share its name with a Hub owner by chance."""
    return folder.is_dir() and any(map(holds_model, folder.iterdir()))
