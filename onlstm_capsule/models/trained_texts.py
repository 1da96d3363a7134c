"""Digests of the texts that a run learnt, so that a score on them can be told from a fair one.

Anyone with the file can test whether a given text was learnt, so it never leaves the run's folder.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.addresses import distinct_comment, repeat_group
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import replacing_path
from onlstm_capsule.models.model import Model

DIGESTS_FILE = "trained-texts.npy"


def digests(texts: Iterable[str], key: Callable[[str], str] = repeat_group) -> NDArray[np.uint64]:
    """Hash each text. Those that differ only in handles, links, case or signs share a digest."""
    hashes = (hashlib.sha256(key(text).encode()).digest()[:8] for text in texts)
    return np.frombuffer(b"".join(hashes), dtype="<u8")


def was_learnt(texts: Sequence[str], learnt: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Tell which texts are among the `learnt` digests, with the same emoji too."""
    return np.isin(digests(texts, distinct_comment), learnt)


def read_digests(model: Model) -> NDArray[np.uint64] | None:
    """Read the digests of what a model or its members learnt. None if it keeps none."""
    if model.blend and not (model.folder and (model.folder / DIGESTS_FILE).is_file()):
        found = [learnt for member in model.members if (learnt := read_digests(member)) is not None]
        return np.concatenate(found) if found else None
    if model.folder is None or not (path := model.folder / DIGESTS_FILE).is_file():
        return None
    try:
        return np.load(path)
    except (EOFError, ValueError) as error:
        raise InputError(f"{path} is damaged. Delete it to go on without it.") from error


def write_digests(folder: Path, texts: Sequence[str], earlier_models: Iterable[Model]) -> None:
    """Store digests of the texts that a model learnt, and that its earlier models did."""
    inherited = [found for model in earlier_models if (found := read_digests(model)) is not None]
    with replacing_path(folder / DIGESTS_FILE) as partial, partial.open("wb") as stream:
        np.save(
            stream,
            np.unique(
                np.concatenate([digests(texts), digests(texts, distinct_comment), *inherited])
            ),
        )
