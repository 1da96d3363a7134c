"""Finding files, and writing them so that an interruption leaves nothing that looks complete."""

import hashlib
import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any, TextIO

from onlstm_capsule.errors import InputError


def name_matches(path: Path, pattern: str) -> bool:
    """Tell whether a path ends as `pattern` does, in any letter case."""
    return PurePath(str(path).lower()).match(pattern.lower())


def find_file(folder: Path, pattern: str, unlike: Path | None = None) -> Path | None:
    """Find the file with such a name at any depth, in any letter case. Copies do no harm.

    A copy of the file `unlike` is passed over.
    """
    paths = sorted(
        path for path in folder.rglob("*") if name_matches(path, pattern) and path.is_file()
    )
    if unlike and unlike.is_file():
        paths = [path for path in paths if path.read_bytes() != unlike.read_bytes()]
    if len({path.read_bytes() for path in paths}) > 1:
        raise InputError(
            f"Several different files match {pattern}: {', '.join(map(str, paths))}. Keep one."
        )
    return paths[0] if paths else None


def partial_path(path: Path) -> Path:
    """Name the file that is written until `path` is whole."""
    return path.with_name(f"{path.name}.partial")


def keep_mode(old: Path, new: Path) -> None:
    """Give `new` the permissions of `old`, so that a private file stays private."""
    if old.is_file():
        new.touch(0o600)
        new.chmod(old.stat().st_mode & 0o777 | 0o200)


@contextmanager
def replacing_path(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` only once the block succeeds."""
    partial = partial_path(path)
    try:
        keep_mode(path, partial)
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Do as `replacing_path`, with the file open for text."""
    with replacing_path(path) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        yield stream


def lock_path(path: Path) -> Path:
    """Name the hidden file that locks `path`."""
    return path.with_name(f".{path.name}.lock")


@contextmanager
def only_writer(output: Path) -> Iterator[None]:
    """Hold an output's lock within the block, or refuse if another process has it."""
    from filelock import FileLock, Timeout

    try:
        held = FileLock(lock_path(output)).acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"Another run is writing {output}.") from error
    try:
        with held:
            yield
    finally:
        lock_path(output).unlink(missing_ok=True)


def check_destination(
    option: str, path: Path, suffixes: tuple[str, ...], source: object, overwrite: bool
) -> None:
    """Refuse, before any slow work, a file that could not be written or should not be."""
    if path.suffix.casefold() not in suffixes:
        raise InputError(f"{option} must end in {' or '.join(suffixes)}, got {path}.")
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist.")
    if path.is_dir():
        raise InputError(f"{path} is a folder.")
    if path.exists() and Path(str(source)).exists() and path.samefile(str(source)):
        raise InputError(f"{option} would replace the input, {source}.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists. Choose another {option}, or pass --overwrite.")


def file_digest(path: Path) -> str:
    """Compute a file's SHA-256."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def write_json(path: Path, content: Any) -> None:
    """Write JSON, so that the file is either whole or as it was."""
    with replacing(path) as stream:
        stream.write(json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    """Read a JSON file, and name it in the error if it is damaged."""
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged: it is not valid JSON.") from error


def open_privately(path: Path) -> io.FileIO:
    """Open a file to read from its start and to append to. A new one is its owner's alone."""
    stream = io.FileIO(path, "a+", opener=lambda name, flags: os.open(name, flags, 0o600))
    stream.seek(0)
    return stream


def append_whole(stream: io.FileIO, lines: bytes, sync: bool = False) -> None:
    """Add lines to a file's end, all or none, since half a line would spoil the next one too."""
    size = stream.seek(0, os.SEEK_END)
    stream.seek(max(size - 1, 0))
    content = lines if stream.read(1) in (b"", b"\n") else b"\n" + lines
    try:
        if stream.write(content) != len(content):
            raise OSError(0, "The disk is full")
        if sync:
            os.fsync(stream.fileno())
    except OSError:
        stream.truncate(size)
        raise
