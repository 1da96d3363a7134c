"""Texts that a chat or an export keeps in pieces."""

import json
from collections.abc import Sequence
from typing import Any

# The keys under which YouTube lists a text's pieces, which then have no type.
PIECE_KEYS = ("runs", "takeoutSegments")


def is_in_pieces(cell: Any, key: str) -> bool:
    """Tell whether a cell is a list of strings and marked runs, and not one of comments."""

    def is_piece(piece: Any) -> bool:
        if not isinstance(piece, dict):
            return isinstance(piece, str)
        return key in PIECE_KEYS or (
            isinstance(piece.get("text"), str) and "id" not in piece and "type" in piece
        )

    return isinstance(cell, list) and bool(cell) and all(map(is_piece, cell))


def joined(cell: Any, key: str) -> Any:
    """Give a cell's pieces as one text. Any other cell is returned as it is."""
    if isinstance(cell, dict) and len(cell) == 1 and (name := next(iter(cell))) in PIECE_KEYS:
        cell, key = cell[name], name
    return "".join(map(_piece_text, cell)) if cell == [] or is_in_pieces(cell, key) else cell


def _piece_text(piece: Any) -> str:
    if isinstance(piece, str):
        return piece
    emoji = piece["emoji"] if isinstance(piece.get("emoji"), dict) else {}
    # A channel's own emoji has a code in the place of a character.
    sign = "" if emoji.get("isCustomEmoji") else emoji.get("emojiId")
    return str(piece.get("text") or sign or " ")


def is_takeout(keys: Sequence[str]) -> bool:
    """Tell whether a header is that of YouTube's Takeout, in English or Italian."""
    return any("video" in key for key in keys) and any(
        "channel" in key or "canale" in key for key in keys
    )


def unwrapped(cell: str) -> str:
    """Give the bare text of a Takeout cell, which holds JSON objects with commas between them."""
    try:
        pieces = json.loads(f"[{cell}]") if cell.startswith("{") else [None]
    except (ValueError, RecursionError):
        return cell
    texts = [joined(piece, "") for piece in pieces]
    is_wrapped = all(
        isinstance(part, str) or (isinstance(part, dict) and _is_takeout_piece(part))
        for part in texts
    )
    return "".join(map(_piece_text, texts)) if is_wrapped else cell


def _is_takeout_piece(piece: dict[str, Any]) -> bool:
    """Beside its text, a piece has only objects, such as a mention's channel."""
    return all(isinstance(value, str if key == "text" else dict) for key, value in piece.items())
