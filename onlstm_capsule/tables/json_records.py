"""Finding the comments in JSON values: in pages, behind dotted paths, and among replies."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from onlstm_capsule.errors import InputError
from onlstm_capsule.tables.columns import ReadOptions, column_key, usual_columns

logger = logging.getLogger(__name__)

# Past this many objects without a comment, the text's key is taken to be wrong.
MOST_BEFORE_A_COMMENT = 1000
_DEEPEST_LIST = 3
_REPLIES = re.compile(r"repl(y|ies)|children|comments|answers|responses|rispost[ae]|commenti")

Placed = tuple[str, Any]


def comments_in(values: Iterable[Placed], options: ReadOptions) -> Iterator[Placed]:
    """Each comment is followed by its replies. What is no comment comes too, to be refused.

    An object that lacks a dotted path is left out and counted, if others have it.
    """
    lacking: list[Placed] = []
    count, has_comments = 0, False
    for place, record in _in_threads(_records(values, options), options):
        if "." in (options.text_column or "") and isinstance(record, dict):
            if not _has_text(record, options):
                lacking, count = lacking or [(place, record)], count + 1
                if not has_comments and count > MOST_BEFORE_A_COMMENT:
                    break
                continue
            has_comments = True
        yield place, record
    if not has_comments:
        yield from lacking
    elif lacking:
        _announce_skipped(count, str(options.text_column), lacking[0][0])


@cache
def _announce_skipped(count: int, path: str, place: str) -> None:
    """Once, though a file is read several times."""
    logger.warning("Without %s, and left out: %s of the objects, from %s.", path, count, place)


def _records(values: Iterable[Placed], options: ReadOptions) -> Iterator[Placed]:
    """A page without comments counts as one only in a file where another page has some."""
    undecided: list[Placed] = []
    list_path = None

    def decided() -> Iterator[Placed]:
        for where, item in undecided:
            if not (list_path and (follow(item, list_path) == [[]] or _is_bare(item))):
                yield where, item
        undecided.clear()

    for place, value in values:
        items = value if isinstance(value, list) else [value]
        for number, item in enumerate(items, start=1):
            where = f"{place}, item {number}" if isinstance(value, list) else place
            if not isinstance(item, dict) or _has_text(item, options):
                yield where, item
            elif lists := dict(_comment_lists(item, options, "")):
                list_path = _only(lists, where)
                yield from (
                    (f"{where}, {list_path} {n}", comment)
                    for n, comment in enumerate(lists[list_path], start=1)
                )
            else:
                undecided.append((where, item))
                may_be_a_page = _is_bare(item) or any(
                    isinstance(v, list | dict) for v in item.values()
                )
                if list_path or not may_be_a_page or len(undecided) > MOST_BEFORE_A_COMMENT:
                    yield from decided()
    yield from decided()


def _in_threads(records: Iterable[Placed], options: ReadOptions) -> Iterator[Placed]:
    for place, record in records:
        waiting, number = [record], 0
        while waiting:
            comment = waiting.pop()
            if isinstance(comment, dict):
                replies = _take_replies(comment, options)
                waiting += reversed([_under_the_same_paths(own, options) for own in replies])
            yield (f"{place}, reply {number}" if number else place), comment
            number += 1


def _take_replies(comment: dict[str, Any], options: ReadOptions) -> list[dict[str, Any]]:
    """They leave `comment`, or each would be repeated in the cells of all that it lies under."""
    replies, waiting = [], [(comment, False)]
    while waiting:
        holder, is_named = waiting.pop()
        for name, value in list(holder.items()):
            says_so = is_named or bool(_REPLIES.fullmatch(column_key(name).rpartition("_")[2]))
            items = [value] if isinstance(value, dict) and says_so else value
            objects = (
                [own for own in items if isinstance(own, dict)] if isinstance(items, list) else []
            )
            if says_so:
                are_replies = any(
                    _has_text(_under_the_same_paths(o, options), options) for o in objects
                )
            else:
                are_replies = any(_is_like(own, comment, options) for own in objects)
            if are_replies:
                replies += objects
                del holder[name]
            elif isinstance(value, dict):
                waiting.append((value, says_so))
    return replies


def _is_like(other: Mapping[str, Any], comment: Mapping[str, Any], options: ReadOptions) -> bool:
    """Under any other name, replies have the keys of their comment, and marked runs do not."""
    shared = other.keys() & comment.keys()
    return _has_text(other, options) and "type" not in other and len(shared) == len(other) > 1


def _under_the_same_paths(reply: dict[str, Any], options: ReadOptions) -> dict[str, Any]:
    """YouTube's replies lack the keys that wrap a thread's first comment."""
    found = {}
    for path in filter(None, (options.text_column, options.id_column)):
        keys = path.split(".")
        endings = (follow(reply, ".".join(keys[start:])) for start in range(1, len(keys) - 1))
        if not follow(reply, path) and (cell := next(filter(None, endings), None)):
            found[path] = cell[0]
    return reply | found if found else reply


def _is_bare(page: Mapping[str, Any]) -> bool:
    """Some services leave the list out of an empty page."""
    return all(column_key(key) in ("meta", "paging", "links") for key in page)


def _has_text(record: Mapping[str, Any], options: ReadOptions) -> bool:
    """Whether this is a comment. A key such as "comments" may hold a list of them instead."""
    cells = {column_key(name): cell for name, cell in record.items()}
    if options.text_column:
        return bool(follow(record, options.text_column))
    return any(
        not isinstance(cells[key], list | dict) or (key == "text" and _is_pieces(cells[key]))
        for key in usual_columns(cells, "text")
    )


def _is_pieces(cell: Any) -> bool:
    """A chat's text may be a list of strings, and of marked runs that have a type and a text."""
    return (
        isinstance(cell, list)
        and bool(cell)
        and all(
            isinstance(piece, str)
            or (
                isinstance(piece, dict)
                and isinstance(piece.get("text"), str)
                and "id" not in piece
                and "type" in piece
            )
            for piece in cell
        )
    )


def joined(cell: Any) -> Any:
    if cell == [] or _is_pieces(cell):
        return "".join(piece if isinstance(piece, str) else piece["text"] for piece in cell)
    return cell


def _comment_lists(
    page: Mapping[str, Any], options: ReadOptions, path: str
) -> Iterator[tuple[str, list[Any]]]:
    for name, value in page.items():
        if isinstance(value, list):
            if any(isinstance(item, dict) and _has_text(item, options) for item in value):
                yield path + name, value
        elif isinstance(value, dict) and path.count(".") + 1 < _DEEPEST_LIST:
            yield from _comment_lists(value, options, f"{path}{name}.")


def _only(lists: Mapping[str, Any], place: str) -> str:
    if len(lists) > 1:
        raise InputError(
            f"{place}: the lists {' and '.join(map(repr, lists))} all hold texts. "
            "Save the one that you want in a file of its own."
        )
    return next(iter(lists))


def follow(value: Any, path: str) -> list[Any]:
    """What lies at a key or a dotted path, in a list. It is empty if nothing does.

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
