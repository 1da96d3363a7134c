"""Values as the cells of a spreadsheet, where a text must never run as a formula."""

import json
import math
import re
from datetime import date, time

# A spreadsheet that splits on semicolons or tabs ignores our quotes, so a cell can begin there too.
_CELL_START = r"(?:\A|(?<=[;\t\r\n]))"
_FORMULA = r"""'*+(?:[^\S\t\r\n]|")*+[=+\-@\uff1d\uff0b\uff0d\uff20]"""
_UNSAFE = re.compile(rf"{_CELL_START}(?={_FORMULA})|\A(?='*+[\t\r])")
_GUARD = re.compile(rf"{_CELL_START}'(?={_FORMULA})|\A'(?='*+[\t\r])")
_NUMBER = re.compile(r"-\d+(?:[.,]\d+)?")


def to_json(value: object, ensure_ascii: bool = True) -> str:
    """Write JSON that any parser takes: NaN becomes null, and a date its ISO form."""
    return json.dumps(_finite(value), default=as_string, ensure_ascii=ensure_ascii)


def _finite(value: object) -> object:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_string(value: object) -> str:
    """Spell any cell's value as text."""
    if isinstance(value, list | dict):
        return to_json(value, ensure_ascii=False)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.hex()
    return "" if value is None else str(value)


def csv_cell(value: object) -> str:
    """Spell a cell for CSV, with an apostrophe wherever a formula could begin."""
    text = as_string(value)
    is_number = isinstance(value, int | float) or _NUMBER.fullmatch(text)
    return text if is_number else _UNSAFE.sub("'", text)


def cell_text(cell: str) -> str:
    """Give back the text that `csv_cell` was given."""
    return text if csv_cell(text := _GUARD.sub("", cell)) == cell else cell
