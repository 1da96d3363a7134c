"""What MODEL names: a folder that exists, else a ready model, else a Hub id."""

from importlib import resources
from pathlib import Path

READY_MODELS = ("moderation-large", "moderation", "moderation-small")


def is_ready_model(name: str | Path) -> bool:
    return str(name) in READY_MODELS and not Path(name).is_dir()


def model_folder(name: str | Path) -> Path | None:
    """None for a model on the Hub."""
    if is_ready_model(name):
        return Path(str(resources.files("onlstm_capsule.model_cards") / str(name)))
    return Path(name) if Path(name).is_dir() else None


def split_revision(name: str | Path) -> tuple[str, str | None]:
    """The folder or Hub id, and the REVISION of `ID@REVISION`."""
    if folder := model_folder(name):
        return str(folder), None
    repo_id, _, revision = str(name).partition("@")
    return repo_id, revision or None


def short_name(name: str | Path) -> str:
    """For reports and answers, which must not show where a folder lies."""
    return folder.resolve().name if (folder := model_folder(name)) else str(name)
