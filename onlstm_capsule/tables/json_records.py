"""Finding the comments in JSON values by their shape: in pages, envelopes and threads."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import Any

from onlstm_capsule.errors import InputError
from onlstm_capsule.tables.columns import (
    NoSuchColumn,
    ReadOptions,
    column_key,
    no_text_column,
    usual_columns,
)
from onlstm_capsule.tables.text_pieces import PIECE_KEYS, is_in_pieces, joined

logger = logging.getLogger(__name__)

# Past this many objects without a comment, the text's key is taken to be wrong.
MOST_BEFORE_A_COMMENT = 1000
# Whatever lies under such a name is a reply, even if it does not look like its comment.
_REPLIES = re.compile(r"repl(y|ies)|children|comments|answers|responses|rispost[ae]|commenti")
_AUTHOR = re.compile("author|autore|user|utente|from", re.IGNORECASE)

Placed = tuple[str, Any]


class NoTexts(InputError):
    """A JSON file holds no text under any usual key."""


def comments_in(values: Iterable[Placed], options: ReadOptions) -> Iterator[Placed]:
    """Yield each comment, followed by its replies. What is left out is counted in a warning."""
    search, has_comments, lacking = _Search(options), False, []
    for place, item in _items(values):
        if not isinstance(item, dict):
            raise InputError(f'{place}: expected an object such as {{"id": 1, "text": "..."}}.')
        names, skipped, is_empty = list(item), search.skipped, True
        for found in search.comments(place, item):
            has_comments, is_empty = True, False
            yield found
        if is_empty and search.skipped == skipped and not _is_empty_page(item):
            search.skip(place)
        if not has_comments:
            lacking.append((place, names))
            if len(lacking) > MOST_BEFORE_A_COMMENT:
                break
    if lacking and not has_comments:
        raise search.refusal(*lacking[0])
    if search.skipped:
        _announce_skipped(search.skipped, search.first_skipped)


def _items(values: Iterable[Placed]) -> Iterator[Placed]:
    for place, value in values:
        if isinstance(value, list):
            yield from ((f"{place}, item {n}", item) for n, item in enumerate(value, start=1))
        else:
            yield place, value


@cache
def _announce_skipped(count: int, place: str) -> None:
    """Once, though a file is read several times."""
    logger.warning(
        "Not comments with a text, and left out: %s of the objects, from %s.", count, place
    )


class _Search:
    """Walks JSON objects, and remembers what it passed over."""

    def __init__(self, options: ReadOptions) -> None:
        self.options, self.skipped, self.first_skipped = options, 0, ""
        # The paths to texts that lie inside an object of their own, for a refusal to suggest.
        self.other_paths: dict[str, None] = {}

    def skip(self, place: str) -> None:
        self.skipped += 1
        self.first_skipped = self.first_skipped or place

    def refusal(self, place: str, names: list[str]) -> InputError:
        if self.other_paths:
            choices = " or ".join(f"--text-column {path}" for path in list(self.other_paths)[:3])
            return InputError(f"{place}: the texts lie inside other objects. Pass {choices}.")
        error = no_text_column(place, names, self.options)
        return error if isinstance(error, NoSuchColumn) else NoTexts(str(error))

    def comments(self, place: str, item: dict[str, Any]) -> Iterator[Placed]:
        if self._is_comment(item) and not self._is_envelope(item):
            yield from self._thread(place, item)
            return
        if self._is_comment(item):
            self.skip(place)
        for path, found in self._take_from(item, place, is_comment=False):
            yield from self._thread(f"{place}, {path}", found)

    def _thread(self, place: str, first: dict[str, Any]) -> Iterator[Placed]:
        waiting, number = [first], 0
        while waiting:
            record, where = waiting.pop(), f"{place}, reply {number}" if number else place
            is_comment = self._is_comment(record)
            waiting += reversed([reply for _, reply in self._take_from(record, where, is_comment)])
            if is_comment:
                yield where, record
            else:
                self.skip(where)
            number += 1

    def _take_from(self, holder: dict[str, Any], place: str, is_comment: bool) -> list[Placed]:
        """Remove the comments that lie in `holder`, or each would be repeated in its cells."""
        found: list[Placed] = []
        comment = holder if is_comment else None
        waiting = [(holder, name, name, False) for name in _nested(holder)]
        while waiting:
            parent, name, path, in_replies = waiting.pop()
            value = parent[name]
            if is_in_pieces(value, name) and (is_comment or name in PIECE_KEYS):
                self._suggest(path, comment)
                continue
            # Under a comment, replies may lie in wrappers. Elsewhere that takes the user's word.
            is_named = bool(_REPLIES.fullmatch(column_key(name).rpartition("_")[2]))
            in_replies = is_named or (in_replies and is_comment)
            is_list = isinstance(value, list)
            objects = [item for item in (value if is_list else [value]) if isinstance(item, dict)]
            if in_replies:
                objects = [_under_the_same_paths(item, self.options) for item in objects]
            texts = [item for item in objects if self._is_comment(item)]
            if comment:
                are_comments = is_list and any(self._is_like(item, comment) for item in texts)
            else:
                are_comments = is_list or bool(self.options.text_column)
            if texts and (in_replies or are_comments):
                found += [(f"{path} {n}", item) for n, item in enumerate(objects, start=1)]
                del parent[name]
                continue
            for item in texts:
                self._suggest(f"{path}.{_text_key(item)}", comment)
                if not comment or self._text(item) not in self._text(comment):
                    self.skip(place)
            for item in reversed(objects if comment or not texts else []):
                waiting += [(item, key, f"{path}.{key}", in_replies) for key in _nested(item)]
        return found

    def _suggest(self, path: str, comment: object) -> None:
        if not comment and len(self.other_paths) < MOST_BEFORE_A_COMMENT:
            self.other_paths[".".join(path.split(".")[-2:])] = None

    def _is_comment(self, record: Mapping[str, Any]) -> bool:
        if self.options.text_column:
            return bool(follow(record, self.options.text_column))
        return _text_key(record) is not None

    def _text(self, record: Mapping[str, Any]) -> str:
        path = self.options.text_column or _text_key(record) or ""
        return str(joined(follow(record, path)[0], path.rpartition(".")[2]) or "")

    def _is_like(self, other: Mapping[str, Any], comment: Mapping[str, Any]) -> bool:
        """A reply has an id or the keys of its comment. A hashtag or a link's preview has not."""
        if _has_id(other) and _has_id(comment):
            return True
        shared = len(other.keys() & comment.keys())
        is_alike = other.get("type") == comment.get("type") and 2 * shared >= len(other)
        return is_alike and (shared > 1 or self._text(other) not in self._text(comment))

    def _is_envelope(self, item: Mapping[str, Any]) -> bool:
        """A service may put a `message` of its own, such as "Success", beside the comments."""
        if column_key(self.options.text_column or _text_key(item)) != "message" or _has_id(item):
            return False
        holders = [item, *(nested for nested in item.values() if isinstance(nested, dict))]
        listed = (
            item
            for holder in holders
            for value in holder.values()
            if isinstance(value, list)
            for item in value
            if isinstance(item, dict) and self._is_comment(item)
        )
        # A comment without an id has replies like itself.
        return any(_has_id(nested) or not nested.keys() <= item.keys() for nested in listed) and (
            not _AUTHOR.search(" ".join(item))
        )


def _nested(record: dict[str, Any]) -> list[str]:
    """The keys that hold lists or objects, last first."""
    return [key for key in reversed(record.keys()) if isinstance(record[key], list | dict)]


@lru_cache(maxsize=256)
def _keys_of(role: str, names: tuple[str, ...]) -> list[str]:
    by_key = {column_key(name): name for name in names}
    return [by_key[key] for key in usual_columns(by_key, role)]


def _has_id(record: Mapping[str, Any]) -> bool:
    return bool(_keys_of("id", tuple(record)))


def _text_key(record: Mapping[str, Any]) -> str | None:
    """A usual key such as "comments" may hold a list of comments, and is then no text's."""
    return next(
        (
            key
            for key in _keys_of("text", tuple(record))
            if not isinstance(record[key], list | dict)
            or (column_key(key) == "text" and is_in_pieces(record[key], key))
        ),
        None,
    )


def _under_the_same_paths(reply: dict[str, Any], options: ReadOptions) -> dict[str, Any]:
    """YouTube's replies lack the keys that wrap a thread's first comment."""
    found = {}
    for path in filter(None, (options.text_column, options.id_column)):
        keys = path.split(".")
        endings = (follow(reply, ".".join(keys[start:])) for start in range(1, len(keys) - 1))
        if not follow(reply, path) and (cell := next(filter(None, endings), None)):
            found[path] = cell[0]
    return reply | found if found else reply


def _is_empty_page(page: Mapping[str, Any]) -> bool:
    """Some services leave the list out of an empty page."""
    is_bare = all(column_key(key) in ("meta", "paging", "links") for key in page)
    return is_bare or ([] in page.values() and not _has_id(page))


def follow(value: Any, path: str) -> list[Any]:
    """Find what lies at a key or a dotted path, in a list that is empty if nothing does.

    A number in the path is a place in a list, from 0.
    """
    first, dot, rest = path.partition(".")
    if isinstance(value, list) and first.isdecimal() and int(first) < len(value):
        return follow(value[int(first)], rest) if dot else [value[int(first)]]
    if not isinstance(value, dict):
        return []
    cells = {column_key(name): cell for name, cell in value.items()}
    if column_key(path) in cells:
        return [cells[column_key(path)]]
    return follow(cells.get(column_key(first)), rest) if dot else []
