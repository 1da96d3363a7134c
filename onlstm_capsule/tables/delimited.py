"""Delimited tables: the EVALITA files, as released or as a spreadsheet saves them again."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from onlstm_capsule.errors import InputError
from onlstm_capsule.tables.rows import Row

SEPARATORS = "\t;,|"
MAX_TITLE_LINES = 20

_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')

NumberedCells = tuple[int, list[str]]


@dataclass(frozen=True)
class Layout:
    """A table's separator, and the index of its header's line if it has one."""

    separator: str
    header_index: int | None


def _column_name(cell: str) -> str:
    return cell.strip().strip('"').strip().casefold()


def find_layout(lines: Sequence[str]) -> Layout | None:
    """Recognise a header that names `text`, or rows of id, text and 0/1 labels without one."""
    filled = ((index, line) for index, line in enumerate(lines) if line.strip(SEPARATORS + " \r\n"))
    top = list(islice(filled, MAX_TITLE_LINES + 1))
    for index, line in top:
        for separator in SEPARATORS:
            names = [_column_name(cell) for cell in line.split(separator)]
            if "text" in names and (len(names) > 1 or index == top[0][0] == 0):
                return Layout(separator, index)
    for separator in SEPARATORS:
        between = re.escape(separator)
        # A digit tells an id from a column's name. Commas are common in prose, so only a
        # closing label shows that they part cells.
        pattern = (
            r"\S*\d\S* *\t.*" if separator == "\t" else rf'"?\d+"?{between}.*{between}"?[01]"?'
        )
        if top and re.fullmatch(pattern, top[0][1].rstrip("\r\n")):
            return Layout(separator, None)
    return None


def read_delimited(lines: Sequence[str], layout: Layout, source: str) -> list[Row]:
    """Every row below the header. A row of another width is an error, never skipped."""
    start = layout.header_index or 0
    records = _records(lines, start, layout.separator, source)
    width = len(records[0][1])
    _refuse_rows_above(lines[:start], layout.separator, width, source)
    for number, cells in records:
        if len(cells) != width:
            raise InputError(
                f"{source}, line {number}: {len(cells)} cells where line {records[0][0]} has "
                f"{width}. Look for a stray {layout.separator!r}, quote or line break."
            )
    if layout.header_index is None:
        return [_headerless_row(cells, f"{source}, line {number}") for number, cells in records]

    names = [_column_name(cell) for cell in records[0][1]]
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"{source}, line {start + 1}: two columns are named {repeated[0]!r}.")
    rows = []
    for position, (number, cells) in enumerate(records[1:], start=1):
        place = f"{source}, line {number}"
        if [_column_name(cell) for cell in cells] == names:
            raise InputError(f"{place}: the header appears again. Remove that line.")
        named = dict(zip(names, cells, strict=True))
        rows.append(Row(named.get("id", str(position)), named["text"], place, named))
    return rows


def _headerless_row(cells: list[str], place: str) -> Row:
    row_id, text, *labels = cells
    if any(label.strip() not in ("", "0", "1") for label in labels):
        raise InputError(
            f"{place}: without a header, a row must hold an id, a text and any 0/1 labels. "
            "Add a header that names the column text."
        )
    return Row(row_id, text, place, unnamed=tuple(labels))


def _refuse_rows_above(lines: Sequence[str], separator: str, width: int, source: str) -> None:
    for number, line in enumerate(lines, start=1):
        if sum(bool(cell.strip()) for cell in line.split(separator)) >= max(width, 3):
            raise InputError(
                f"{source}, line {number}: this looks like a row, but it is above the header."
            )


def _records(lines: Sequence[str], start: int, separator: str, source: str) -> list[NumberedCells]:
    """Cut lines into cells, deciding from the whole file whether its quotes are literal.

    HaSpeeDe's tab-separated files hold quotes as typed, and AMI's quote cells as CSV does.
    Read the wrong way, the first loses rows and the second gains quotes.
    """
    if separator != "\t":
        return _csv_records(lines, start, separator, source)
    literal = [
        (number, line.rstrip("\r\n").split("\t"))
        for number, line in enumerate(lines[start:], start=start + 1)
        if line.strip()
    ]
    if len({len(cells) for _, cells in literal}) > 1:
        return _records_with_line_breaks(lines, start, source) or literal
    with_quotes = [cell for _, cells in literal for cell in cells if '"' in cell]
    # A writer of CSV gives itself away by doubling a quote, or by quoting the header or ids.
    is_csv = all(map(_QUOTED_CELL.fullmatch, with_quotes)) and (
        any('""' in cell for cell in with_quotes) or literal[0][1][0].startswith('"')
    )
    return _csv_records(lines, start, "\t", source) if is_csv else literal


def _records_with_line_breaks(
    lines: Sequence[str], start: int, source: str
) -> list[NumberedCells] | None:
    try:
        records = _csv_records(lines, start, "\t", source)
    except InputError:
        return None
    # Tabs and line breaks in one cell are the rows that a literal quote swallowed.
    swallows = any("\t" in cell and "\n" in cell for _, cells in records for cell in cells)
    return None if swallows else records


def _csv_records(
    lines: Sequence[str], start: int, separator: str, source: str
) -> list[NumberedCells]:
    reader = csv.reader(lines[start:], delimiter=separator, strict=True)
    records = []
    number = start + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                records.append((number, cells))
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{source}, line {number}: a cell is badly quoted ({error}).") from error
    return records
