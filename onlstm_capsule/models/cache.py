"""The int8 exports of adapters, each made on first use. Those used least recently are deleted."""

import logging
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock, Timeout

from onlstm_capsule.errors import InputError
from onlstm_capsule.models.export import FORMAT, RECORD_FILE, read_export_record

logger = logging.getLogger(__name__)

CACHE_VARIABLE = "ONLSTM_CAPSULE_CACHE"
SIZE_VARIABLE = "ONLSTM_CAPSULE_CACHE_GB"
DEFAULT_GIGABYTES = 4
_ENTRY = re.compile(r".+-[0-9a-f]{16}-\d+")


def cache_folder() -> Path:
    """Give the folder that holds the cached exports."""
    if chosen := os.getenv(CACHE_VARIABLE):
        return Path(chosen).expanduser()
    home = Path(os.getenv("XDG_CACHE_HOME", "~/.cache"), "huggingface")
    return Path(os.getenv("HF_HOME", home), "onlstm-capsule").expanduser()


def cached_export(adapter: Path, digest: str) -> Path:
    """Find or make a model's export. A whole one is only read, so the cache may be read-only."""
    if entry := find_export(digest):
        return entry
    entry, limit = cache_folder() / f"{adapter.resolve().name}{_ending(digest)}", _size_limit()
    _export_apart(adapter, entry)
    _evict(entry, limit)
    return entry


def find_export(digest: str) -> Path | None:
    """Find the export of the adapter with this digest, under whatever name it was made."""
    for entry in filter(_is_whole, cache_folder().glob(f"*{_ending(digest)}")):
        with suppress(OSError):
            (entry / RECORD_FILE).touch()
        return entry
    return None


def _ending(digest: str) -> str:
    return f"-{digest[:16]}-{FORMAT}"


def fill(entry: Path, write: Callable[[], object]) -> None:
    """Call `write`, unless another process has filled `entry` or is about to."""
    name = entry.name.rsplit("-", 2)[0]
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        # The system releases it when its process dies, so a killed one blocks nobody.
        lock = FileLock(entry.with_name(f"{entry.name}.lock"))
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            logger.warning("Another process is preparing %s. Waiting for it.", name)
            held = lock.acquire()
        with held:
            if not _is_whole(entry):
                logger.warning(
                    "First use of %s: making an int8 copy in %s, which may need its base encoder "
                    "from the Hub. Later starts skip this.",
                    name,
                    entry,
                )
                shutil.rmtree(entry, ignore_errors=True)
                write()
    except OSError as error:
        raise InputError(
            f"Cannot prepare {name} in {entry.parent}: {error.strerror or error}. "
            f"To use another folder, set {CACHE_VARIABLE}."
        ) from error


def _export_apart(adapter: Path, entry: Path) -> None:
    """In a process of its own, so that a server keeps neither torch nor the fp32 weights."""
    if find_spec("torch") is None:
        raise ModuleNotFoundError(name="torch")
    paths = (str(path.resolve()) for path in (adapter, entry))
    command = [sys.executable, "-m", "onlstm_capsule.exporting", *paths]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONSAFEPATH": "1"}
    result = subprocess.run(
        command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
    )
    if result.returncode:
        stopped = f"Making {entry} stopped with status {result.returncode}. Is memory short?"
        raise InputError(result.stdout.strip() or stopped)


def _is_whole(folder: Path) -> bool:
    with suppress(InputError):
        return bool(read_export_record(folder))
    return False


def _size_limit() -> float:
    if not re.fullmatch(r"\d+(\.\d+)?", size := os.getenv(SIZE_VARIABLE) or str(DEFAULT_GIGABYTES)):
        raise InputError(f"{SIZE_VARIABLE} must be a number of gigabytes, got {size!r}.")
    return float(size) * 1e9


def _evict(kept: Path, limit: float) -> None:
    """A process that has an entry open keeps its weights until it ends."""
    # Another process may be deleting too.
    with suppress(OSError):
        records = [
            r for r in kept.parent.glob(f"*/{RECORD_FILE}") if _ENTRY.fullmatch(r.parent.name)
        ]
        total = 0
        for record in sorted(records, key=lambda path: -path.stat().st_mtime):
            total += sum(path.stat().st_size for path in record.parent.iterdir())
            if total > limit and record.parent != kept:
                logger.info("The cache is full, so %s is deleted.", record.parent.name)
                shutil.rmtree(record.parent)
