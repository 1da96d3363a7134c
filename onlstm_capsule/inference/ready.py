"""A ready model's int8 export, which is made on first use and then cached."""

import logging
import os
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from onlstm_capsule.errors import InputError
from onlstm_capsule.runs import export_folder
from onlstm_capsule.runs.adapter_folder import adapter_digest, adapter_folder

logger = logging.getLogger(__name__)

CACHE_VARIABLE = "ONLSTM_CAPSULE_CACHE"


def cache_folder() -> Path:
    if chosen := os.getenv(CACHE_VARIABLE):
        return Path(chosen).expanduser()
    from huggingface_hub.constants import HF_HOME

    return Path(HF_HOME, "onlstm-capsule")


def cached_export(name: str) -> Path:
    """A whole export is only read, so the cache may be shared, and need not be writable."""
    if (adapter := adapter_folder(name)) is None:
        raise InputError(f"This installation lacks the weights of {name}. Install it again.")
    folder = cache_folder() / f"{name}-{adapter_digest(adapter)[:16]}-{export_folder.FORMAT}"
    if _is_whole(folder):
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        # The system releases it when its process dies, so a killed one blocks nobody.
        lock = FileLock(folder.with_name(f"{folder.name}.lock"))
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            logger.warning("Another process is preparing %s. Waiting for it.", name)
            held = lock.acquire()
        with held:
            if not _is_whole(folder):
                _prepare(name, folder)
    except OSError as error:
        raise InputError(
            f"Cannot prepare {name} in {folder.parent}: {error.strerror or error}. "
            f"To use another folder, set {CACHE_VARIABLE}."
        ) from error
    return folder


def _is_whole(folder: Path) -> bool:
    with suppress(InputError):
        return bool(export_folder.read_export_record(folder))
    return False


def _prepare(name: str, folder: Path) -> None:
    logger.warning(
        "First use of %s: downloading its base encoder and making an int8 copy in %s. "
        "Later starts skip this.",
        name,
        folder,
    )
    from onlstm_capsule.exporting.export import export

    shutil.rmtree(folder, ignore_errors=True)
    try:
        export(name, folder)
    except InputError as error:
        raise InputError(
            f"{error} The first use of {name} needs huggingface.co. Without a network, copy "
            f"{folder.name} from another machine's cache into {folder.parent}."
        ) from error
