"""Delimited tables: CSV and TSV as spreadsheets save them, and the EVALITA files."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

from onlstm_capsule.errors import InputError
from onlstm_capsule.limits import MAX_TEXT_CHARACTERS
from onlstm_capsule.tables.columns import MAX_TITLE_ROWS, ReadOptions, header_rank
from onlstm_capsule.tables.rows import PlacedCells, Row, refuse_rows_above, rows_below
from onlstm_capsule.tables.text_files import TextFile

SEPARATORS = "\t;,|"

_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')

NumberedCells = tuple[int, list[str]]


@dataclass(frozen=True)
class Layout:
    """A table's separator, and the number of its header's line if it has one."""

    separator: str
    header_line: int | None


def top_lines(file: TextFile) -> list[tuple[int, str]]:
    """The first lines that hold more than separators: any titles, the header and a row."""
    filled = ((n, line) for n, line in file.filled_lines() if line.strip(SEPARATORS + ' "'))
    return list(islice(filled, MAX_TITLE_ROWS + 2))


def split_line(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]


def find_layout(
    top: Sequence[tuple[int, str]], options: ReadOptions, is_table: bool
) -> Layout | None:
    """Find the header, or rows of id, text and 0/1 labels without one.

    Unless the file `is_table` by its name, it may be prose, and a header must prove itself.
    """
    candidates = []
    for separator in SEPARATORS:
        split = [split_line(line, separator) for _, line in top]
        for index, cells in enumerate(split[: MAX_TITLE_ROWS + 1]):
            rank = header_rank(cells, options)
            names = sum(bool(cell.strip()) for cell in cells)
            widths = [len(below) == len(cells) for below in split[index + 1 :]]
            fits = names > 1 and all(widths[:1])
            proven = fits and (separator == "\t" or (any(widths) and all(widths)))
            if rank > 1 or (rank and (is_table or proven)):
                number = top[index][0]
                candidates.append(((rank, fits, -number, len(cells)), Layout(separator, number)))
    if candidates:
        return max(candidates, key=lambda candidate: candidate[0])[1]
    for separator in SEPARATORS if top and not options.text_column else ():
        between = re.escape(separator)
        # A digit tells an id from a column's name. Commas are common in prose, so only a
        # closing label shows that they part cells.
        pattern = (
            r"[^\s\d]*\d\S* *\t.*" if separator == "\t" else rf'"?\d+"?{between}.*{between}"?[01]"?'
        )
        if re.fullmatch(pattern, top[0][1]):
            return Layout(separator, None)
    return None


def read_delimited(file: TextFile, layout: Layout, options: ReadOptions) -> Iterator[Row]:
    """Every row below the header. A row of another width is an error, never skipped."""
    records = _of_one_width(file, layout)
    if layout.header_line is None:
        if options.id_column or options.label_columns:
            raise InputError(f"{file.source} has no header, so its columns cannot be named.")
        yield from (_headerless_row(place, cells) for place, cells in records)
        return
    place, headings = next(records)
    titles = enumerate(islice(file, layout.header_line - 1), start=1)
    refuse_rows_above(
        ((file.place(n), split_line(line, layout.separator)) for n, line in titles), headings
    )
    yield from rows_below((place, [cell.strip(' "') for cell in headings]), records, options)


def _headerless_row(place: str, cells: list[str]) -> Row:
    row_id, text, *labels = cells
    if any(label.strip() not in ("", "0", "1") for label in labels):
        raise InputError(
            f"{place}: without a header, a row must hold an id, a text and any 0/1 labels. "
            "Add a header that names the column text."
        )
    named = {"text": text} | {f"column_{n}": label for n, label in enumerate(labels, start=3)}
    return Row(row_id, text, place, named, unnamed=tuple(labels))


def _of_one_width(file: TextFile, layout: Layout) -> Iterator[PlacedCells]:
    start = layout.header_line or 1
    if layout.separator == "\t" and _quotes_are_literal(file, start):
        records = _literal_records(file, start)
    else:
        records = _csv_records(file, start, layout.separator)
    first_number, first = next(records)
    for number, cells in chain([(first_number, first)], records):
        if len(cells) != len(first):
            raise InputError(
                f"{file.place(number)}: {len(cells)} cells where line {first_number} has "
                f"{len(first)}. Look for a stray {layout.separator!r}, quote or line break."
            )
        yield file.place(number), cells


def _quotes_are_literal(file: TextFile, start: int) -> bool:
    """Decide from the whole of a tab-separated file what its quotes mean.

    HaSpeeDe's files hold quotes as typed, and AMI's quote cells as CSV does. Read the wrong
    way, the first loses rows and the second gains quotes.
    """
    widths, has_bare_quote, has_csv_habit = set(), False, False
    for index, (_, cells) in enumerate(_literal_records(file, start)):
        widths.add(len(cells))
        # A writer of CSV gives itself away by doubling a quote, or by quoting the header or ids.
        has_csv_habit |= index == 0 and cells[0].startswith('"')
        for cell in (cell for cell in cells if '"' in cell):
            has_bare_quote |= not _QUOTED_CELL.fullmatch(cell)
            has_csv_habit |= '""' in cell
    # One column is a CSV file as likely as not, and has no tabs to show up a line break.
    if len(widths) == 1 and widths != {1}:
        return has_bare_quote or not has_csv_habit
    with suppress(InputError):
        records = _csv_records(file, start, "\t")
        # Tabs and line breaks in one cell are the rows that a literal quote swallowed.
        return any("\t" in cell and "\n" in cell for _, cells in records for cell in cells)
    return True


def _literal_records(file: TextFile, start: int) -> Iterator[NumberedCells]:
    return ((n, line.split("\t")) for n, line in file.filled_lines() if n >= start)


def _csv_records(file: TextFile, start: int, separator: str) -> Iterator[NumberedCells]:
    reader = csv.reader(islice(file, start - 1, None), delimiter=separator, strict=True)
    number = start
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield number, cells
            number = start + reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            cause = f"a quote is not closed, or a cell is over the limit of {MAX_TEXT_CHARACTERS:,}"
            raise InputError(f"{file.place(number)}: {cause} characters.") from error
        raise InputError(f"{file.place(number)}: a cell is badly quoted ({error}).") from error
