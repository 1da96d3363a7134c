"""Values as the cells of a spreadsheet, where a text must never run as a formula."""

import json
import math
import re
from datetime import date, time

_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")
_NUMBER = re.compile(r"-\d+(?:[.,]\d+)?")


def to_json(value: object, ensure_ascii: bool = True) -> str:
    """JSON that any parser takes: NaN becomes null, and a date its ISO form."""
    return json.dumps(_finite(value), default=as_string, ensure_ascii=ensure_ascii)


def _finite(value: object) -> object:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_string(value: object) -> str:
    if isinstance(value, list | dict):
        return to_json(value, ensure_ascii=False)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.hex()
    return "" if value is None else str(value)


def csv_cell(value: object) -> str:
    """A text that begins like a formula, after any apostrophes, gains one more apostrophe."""
    text = as_string(value)
    is_number = isinstance(value, int | float) or _NUMBER.fullmatch(text)
    return f"'{text}" if _FORMULA.match(text) and not is_number else text


def cell_text(cell: str) -> str:
    """The text that `csv_cell` was given."""
    return cell[1:] if cell.startswith("'") and csv_cell(cell[1:]) == cell else cell
