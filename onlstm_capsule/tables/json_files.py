"""Comments in JSON: an object on each line, an array, or lists of them inside pages."""

import json
from collections.abc import Iterator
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
)
from onlstm_capsule.tables.json_records import Placed, comments_in, follow
from onlstm_capsule.tables.rows import Row, typed_row
from onlstm_capsule.tables.text_files import TextFile
from onlstm_capsule.tables.text_pieces import joined

# A file that is not JSON Lines is held whole, in about ten times its size.
MAX_DOCUMENT_CHARACTERS = 200_000_000
MAX_DOCUMENT_VALUES = 20_000_000
MAX_DEPTH = 100
_TOO_DEEP = f"a comment may be nested {MAX_DEPTH} levels deep, and a whole thread about 900"
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)


def read_json_rows(file: TextFile, options: ReadOptions) -> Iterator[Row]:
    """Yield a row for each comment of a JSON or JSONL file."""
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
    for position, (place, record) in enumerate(comments_in(_values(file), options), start=1):
        _check_depth(record, place)
        cells = record | {
            path: found[0] for path in paths if "." in path and (found := follow(record, path))
        }
        columns = columns_of(tuple(cells))
        unseen -= set(map(column_key, cells))
        key = next(name for name in cells if column_key(name) == columns.text)
        cells[key] = joined(cells[key], key.rpartition(".")[2])
        row = typed_row(cells, columns, position, place)
        try:
            json.dumps(record, ensure_ascii=False).encode()
        except UnicodeEncodeError as error:
            raise InputError(f"{place}: a column is not valid Unicode.") from error
        yield row
    if position and unseen:
        raise InputError(f"{file.source}: no column is named {min(unseen)!r}.")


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
            cause = _cause(error)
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
    # Each value takes far more memory than its characters, and follows one of these.
    if len(text) > MAX_DOCUMENT_CHARACTERS or sum(map(text.count, ",[{")) > MAX_DOCUMENT_VALUES:
        raise InputError(
            f"{file.source}: a JSON document may have {MAX_DOCUMENT_CHARACTERS:,} characters, "
            f"and {MAX_DOCUMENT_VALUES:,} commas and brackets. "
            "Write one object on each line, which has no limit."
        )
    end, line = 0, 1
    while (start := json.decoder.WHITESPACE.match(text, end).end()) < len(text):  # type: ignore[attr-defined]
        line += text.count("\n", end, start)
        try:
            value, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            place = file.place(getattr(error, "lineno", line))
            cause = _cause(error)
            raise InputError(f"{place}: not valid JSON ({cause}).") from error
        yield (file.place(line) if start or text[end : end + 64].strip() else file.source), value
        line += text.count("\n", start, end)


def _check_depth(record: Any, place: str) -> None:
    level = [record]
    for _ in range(MAX_DEPTH):
        inside = (
            container.values() if isinstance(container, dict) else container for container in level
        )
        if not (level := [v for values in inside for v in values if isinstance(v, list | dict)]):
            return
    raise InputError(f"{place}: {_TOO_DEEP}.")


def _cause(error: Exception) -> str:
    return _TOO_DEEP if isinstance(error, RecursionError) else getattr(error, "msg", "too large")
