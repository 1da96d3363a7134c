"""Comments in JSON: an object on each line, an array, or lists of them inside pages."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import Any

from onlstm_capsule.errors import InputError
from onlstm_capsule.tables.columns import (
    Columns,
    ReadOptions,
    column_key,
    find_columns,
    usual_columns,
)
from onlstm_capsule.tables.rows import Row, typed_row
from onlstm_capsule.tables.text_files import TextFile

# A file that is not JSON Lines is held whole, in about ten times its size.
MAX_DOCUMENT_CHARACTERS = 200_000_000
_DEEPEST_LIST = 3
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)

Placed = tuple[str, Any]


def read_json_rows(file: TextFile, options: ReadOptions) -> Iterator[Row]:
    labels = tuple(dict.fromkeys(map(column_key, options.label_columns)))
    paths = [p for p in (options.text_column, options.id_column, *options.label_columns) if p]
    unseen = set(labels)

    @lru_cache(maxsize=64)
    def columns_of(names: tuple[str, ...]) -> Columns:
        # An object may leave a label out.
        return replace(
            find_columns(names, replace(options, label_columns=()), place), labels=labels
        )

    position = 0
    for position, (place, record) in enumerate(_records(file, options), start=1):
        if not isinstance(record, dict):
            raise InputError(f'{place}: expected an object such as {{"id": 1, "text": "..."}}.')
        cells = record | {
            path: found[0] for path in paths if "." in path and (found := _follow(record, path))
        }
        columns = columns_of(tuple(cells))
        unseen -= set(map(column_key, cells))
        cells = {k: _joined(v) if column_key(k) == columns.text else v for k, v in cells.items()}
        row = typed_row(cells, columns, position, place)
        try:
            json.dumps(record, ensure_ascii=False).encode()
        except UnicodeEncodeError as error:
            raise InputError(f"{place}: a column is not valid Unicode.") from error
        yield row
    if position and unseen:
        raise InputError(f"{file.source}: no column is named {min(unseen)!r}.")


def _records(file: TextFile, options: ReadOptions) -> Iterator[Placed]:
    """A page without comments counts as one only in a file where another page has some."""
    undecided: list[Placed] = []
    list_path = None
    for place, value in _values(file):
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
    for where, item in undecided:
        is_empty_page = list_path and (_follow(item, list_path) == [[]] or _is_bare(item))
        if not is_empty_page:
            yield where, item


def _is_bare(page: Mapping[str, Any]) -> bool:
    """Some services leave the list out of an empty page."""
    return all(column_key(key) in ("meta", "paging", "links") for key in page)


def _values(file: TextFile) -> Iterator[Placed]:
    """Line by line if the first line is whole, so that memory does not grow with the file."""
    lines = file.filled_lines()
    first = next(lines, None) if not file.has_long_first_line() else None
    if first is None or not _is_json(first[1]):
        yield from _documents(file)
        return
    for number, line in chain([first], lines):
        try:
            yield file.place(number), _DECODER.decode(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too large or too deep")
            raise InputError(
                f"{file.place(number)}: not one JSON object on a line ({cause})."
            ) from error


def _is_json(line: str) -> bool:
    try:
        _DECODER.decode(line)
    except (ValueError, RecursionError):
        return False
    return True


def _documents(file: TextFile) -> Iterator[Placed]:
    """One value over many lines, or several in a row, as a tool that fetches pages writes them."""
    text = file.read(MAX_DOCUMENT_CHARACTERS + 1)
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise InputError(
            f"{file.source}: a JSON document may have {MAX_DOCUMENT_CHARACTERS:,} characters. "
            "Write one object on each line, which has no limit."
        )
    end, line = 0, 1
    while (start := json.decoder.WHITESPACE.match(text, end).end()) < len(text):  # type: ignore[attr-defined]
        line += text.count("\n", end, start)
        try:
            value, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            place = file.place(getattr(error, "lineno", line))
            cause = getattr(error, "msg", "too large or too deep")
            raise InputError(f"{place}: not valid JSON ({cause}).") from error
        yield (file.place(line) if start or text[end : end + 64].strip() else file.source), value
        line += text.count("\n", start, end)


def _has_text(record: Mapping[str, Any], options: ReadOptions) -> bool:
    """Whether this is a comment. A key such as "comments" may hold a list of them instead."""
    cells = {column_key(name): cell for name, cell in record.items()}
    if options.text_column:
        return bool(_follow(record, options.text_column))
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


def _joined(cell: Any) -> Any:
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


def _follow(value: Any, path: str) -> list[Any]:
    """What lies at a key or a dotted path, in a list. It is empty if nothing does."""
    if not isinstance(value, dict):
        return []
    cells = {column_key(name): cell for name, cell in value.items()}
    if column_key(path) in cells:
        return [cells[column_key(path)]]
    first, dot, rest = path.partition(".")
    return _follow(cells.get(column_key(first)), rest) if dot else []
