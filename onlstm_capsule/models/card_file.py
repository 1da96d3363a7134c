"""Telling a card that we wrote from a README of the user's."""

import hashlib
import re
from pathlib import Path

from onlstm_capsule.files import replacing

CARD_FILE = "README.md"
_SIGNATURE = "It was built with `onlstm-capsule`"
_SEAL = re.compile(r"\n<!-- generated card, sha256 (\w+) -->\n")


def _digest(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def write_card(folder: Path, content: str) -> None:
    """Write a card, with a digest at its end that shows whether it was edited since."""
    with replacing(folder / CARD_FILE) as stream:
        stream.write(f"{content}\n<!-- generated card, sha256 {_digest(content)} -->\n")


def without_seal(content: str) -> str:
    """Remove the digest from a card's end."""
    return _SEAL.sub("", content)


def holds_users_readme(folder: Path) -> bool:
    """Tell whether a folder's README is a user's own, or is our card once edited."""
    if not (path := folder / CARD_FILE).is_file():
        return path.exists()
    content = path.read_text(encoding="utf-8", errors="replace")
    if seal := _SEAL.search(content):
        return seal[1] != _digest(without_seal(content))
    return _SIGNATURE not in content
