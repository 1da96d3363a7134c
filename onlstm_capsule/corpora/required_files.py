"""The files that a recipe reads, and fetching those that have a fixed address."""

import hashlib
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path

from onlstm_capsule.configuration.corpus_spec import CorpusSpec, Download, load_spec
from onlstm_capsule.configuration.schema import CUSTOM, FACEBOOK, DataSettings
from onlstm_capsule.corpora.reading import MissingFile, locate
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import file_digest, name_matches, replacing_path

MAX_DOWNLOAD_BYTES = 200_000_000
_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class RequiredFile:
    """A file that a recipe needs.

    `path` is None for a file that is missing.
    """

    spec: CorpusSpec
    pattern: str
    path: Path | None

    @property
    def download(self) -> Download | None:
        """Where the file can be fetched from, if it is public."""
        fitting = (d for d in self.spec.downloads if name_matches(Path(d.save_as), self.pattern))
        return next(fitting, None)


def required_files(settings: DataSettings, data: Path | None) -> Iterator[RequiredFile]:
    """List the files that a recipe's corpora need, and where each was found."""
    main_corpora = (
        [] if settings.corpus in (None, CUSTOM) else [settings.corpus, *settings.folded_corpora]
    )
    held_out = [FACEBOOK] if "facebook" in (settings.hold_out or ()) else []
    folders = dict.fromkeys(
        filter(None, [*main_corpora, *held_out, *(settings.validation or ())]), data
    )
    folders |= {k: Path(p.folder) if p.folder else data for k, p in settings.mixed_corpora.items()}
    for name, folder in folders.items():
        spec = load_spec(name)
        patterns = [*(split.file or spec.file for split in spec.splits.values()), *spec.more_files]
        for pattern in dict.fromkeys(filter(None, [*patterns, spec.identity_terms])):
            try:
                yield RequiredFile(spec, pattern, locate(spec, pattern, folder))
            except MissingFile:
                yield RequiredFile(spec, pattern, None)


def file_digests(settings: DataSettings, data: Path | None) -> dict[str, list[str]]:
    """Compute the SHA-256 of each corpus's files."""
    digests: dict[str, list[str]] = {}
    for required in required_files(settings, data):
        if required.path:
            digests.setdefault(required.spec.name, []).append(file_digest(required.path))
    return digests


def fetch(download: Download, folder: Path) -> Path:
    """Download a file, and keep it only if its digest is the expected one."""
    try:
        with urllib.request.urlopen(download.address, timeout=_TIMEOUT_SECONDS) as answer:
            content = answer.read(MAX_DOWNLOAD_BYTES + 1)
    except (OSError, HTTPException) as error:
        raise InputError(f"Cannot fetch {download.address}: {error}.") from error
    if len(content) > MAX_DOWNLOAD_BYTES:
        raise InputError(f"{download.address} has over {MAX_DOWNLOAD_BYTES:,} bytes.")
    if hashlib.sha256(content).hexdigest() != download.sha256:
        raise InputError(f"{download.address} gave another file than the one with its digest.")
    (path := folder / download.save_as).parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        raise InputError(f"{path} is in the way. Move it.")
    with replacing_path(path) as partial:
        partial.write_bytes(content)
    return path
