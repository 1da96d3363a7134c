"""The one way in for files of texts: JSONL, delimited tables and plain lines."""

import io
import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from onlstm_capsule.errors import InputError
from onlstm_capsule.tables.delimited import find_layout, read_delimited
from onlstm_capsule.tables.rows import Row

STANDARD_INPUT = "-"


def read_rows(path: str | Path) -> list[Row]:
    """Read every row of a UTF-8 file, or of standard input for `-`."""
    is_stdin = str(path) == STANDARD_INPUT
    source = "standard input" if is_stdin else str(path)
    try:
        content = (sys.stdin.buffer.read() if is_stdin else Path(path).read_bytes()).decode(
            "utf-8-sig"
        )
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{source}, line {number}: not UTF-8. Save the file as UTF-8.") from error

    # str.splitlines would also cut at characters that tweets hold, such as U+2028.
    lines = list(io.StringIO(content, newline=""))
    suffix = Path(path).suffix.casefold()
    if suffix in (".jsonl", ".ndjson", ".json") or re.match(r'\s*\{\s*"', content):
        return [_json_row(line, number, source) for number, line in _filled(lines)]
    if layout := find_layout(lines):
        return read_delimited(lines, layout, source)
    if suffix in (".tsv", ".csv") and content.strip():
        raise InputError(
            f"{source}: found neither a header with a column named text, "
            "nor rows that hold an id and a text."
        )
    return [Row(str(number), line, f"{source}, line {number}") for number, line in _filled(lines)]


def _filled(lines: Sequence[str]) -> list[tuple[int, str]]:
    return [(number, line.rstrip("\r\n")) for number, line in enumerate(lines, 1) if line.strip()]


def _json_row(line: str, number: int, source: str) -> Row:
    place = f"{source}, line {number}"
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        raise InputError(f"{place}: not one JSON object on a line ({error.msg}).") from error
    if not isinstance(record, dict):
        raise InputError(f'{place}: expected an object such as {{"id": 1, "text": "..."}}.')
    cells = {name.strip().casefold(): value for name, value in record.items()}
    if len(cells) < len(record):
        raise InputError(f"{place}: two keys differ only in letter case or spaces.")
    text, row_id = cells.get("text"), cells.get("id", str(number))
    if not isinstance(text, str):
        raise InputError(f'{place}: "text" is missing or is not a string.')
    if not isinstance(row_id, str | int):
        raise InputError(f'{place}: "id" must be a string or a whole number.')
    return Row(row_id, text, place, cells)
