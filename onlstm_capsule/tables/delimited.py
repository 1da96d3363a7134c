"""Delimited tables: CSV and TSV as spreadsheets save them, and the EVALITA files."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

from onlstm_capsule.errors import InputError
from onlstm_capsule.limits import MAX_TEXT_CHARACTERS
from onlstm_capsule.tables.cells import cell_text
from onlstm_capsule.tables.columns import (
    MAX_TITLE_ROWS,
    ReadOptions,
    column_key,
    header_rank,
    is_ours,
    numbered_columns,
)
from onlstm_capsule.tables.rows import (
    PlacedCells,
    Row,
    check_rows_above,
    rows_below,
    rows_by_number,
)
from onlstm_capsule.tables.text_files import TextFile

SEPARATORS = "\t;,|"
# A table of one column has no separator. No text holds this character, so it stands in.
ONE_COLUMN = "\uffff"

_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')

NumberedCells = tuple[int, list[str]]


@dataclass(frozen=True)
class Layout:
    """A table's separator, and the number of its header's line if it has one."""

    separator: str
    header_line: int | None


def top_lines(file: TextFile) -> list[tuple[int, str]]:
    """Read the first lines that hold more than separators: titles, the header and a row."""
    filled = ((n, line) for n, line in file.filled_lines() if line.strip(SEPARATORS + ' "'))
    return list(islice(filled, MAX_TITLE_ROWS + 2))


def split_line(line: str, separator: str) -> list[str]:
    """Split one line into cells, or give it whole if it cannot be parsed."""
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]


def opens_with_header(top: Sequence[tuple[int, str]], options: ReadOptions) -> bool:
    """Tell whether the first line is a header under any separator."""
    return any(header_rank(split_line(line, s), options) for _, line in top[:1] for s in SEPARATORS)


def find_layout(
    file: TextFile, top: Sequence[tuple[int, str]], options: ReadOptions, is_table: bool
) -> Layout | None:
    """Find the header, or rows of id, text and 0/1 labels without one.

    Unless the file `is_table` by its name, it may be prose, and a header must prove itself.
    """
    if numbered_columns(options) and top:
        return Layout(_separator_without_header(file), None)
    candidates = []
    for separator in SEPARATORS:
        split = [split_line(line, separator) for _, line in top]
        for index, cells in enumerate(split[: MAX_TITLE_ROWS + 1]):
            rank = header_rank(cells, options)
            names = sum(bool(cell.strip()) for cell in cells)
            lines_below = [line for _, line in top[index + 1 :]] if rank else []
            widths = [len(below) == len(cells) for below in _split_lines(lines_below, separator)]
            fits = names > 1 and all(widths[:1])
            proven = fits and (separator == "\t" or (any(widths) and all(widths)))
            if rank > 1 or (rank and (is_table or proven)):
                number = top[index][0]
                candidates.append(((rank, fits, -number, len(cells)), Layout(separator, number)))
    if candidates:
        (*_, width), layout = max(candidates, key=lambda candidate: candidate[0])
        return layout if width > 1 else Layout(ONE_COLUMN, layout.header_line)
    for separator in SEPARATORS if top and not options.text_column else ():
        between = re.escape(separator)
        # A digit tells an id from a column's name. Commas are common in prose, so only a
        # closing label shows that they part cells.
        pattern = (
            r"[^\s\d]*\d\S* *\t.*" if separator == "\t" else rf'"?\d+"?{between}.*{between}"?[01]"?'
        )
        if re.fullmatch(pattern, top[0][1]):
            _refuse_heading_with_digit(file, top, separator)
            return Layout(separator, None)
    return None


def _split_lines(lines: Sequence[str], separator: str) -> list[list[str]]:
    """A quoted cell may go on over several lines. The last record may have been cut off."""
    with suppress(csv.Error):
        records = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        if separator != "\t" and len(records) < len(lines):
            return records[:-1] if len(lines) > MAX_TITLE_ROWS else records
    return [split_line(line, separator) for line in lines]


def _refuse_heading_with_digit(
    file: TextFile, top: Sequence[tuple[int, str]], separator: str
) -> None:
    first, *others = (split_line(line, separator)[0] for _, line in top)
    if others and not first.strip().isdecimal() and all(i.strip().isdecimal() for i in others):
        raise InputError(
            f"{file.place(top[0][0])}: this looks like a header, but no column is named text, "
            "testo, commento or the like. Name it with --text-column."
        )


def _separator_without_header(file: TextFile) -> str:
    """The one that gives every row as many cells."""
    fitting = []
    for separator in SEPARATORS:
        with suppress(InputError):
            if len({len(c) for _, c in _of_one_width(file, Layout(separator, None))} - {1}):
                fitting.append(separator)
    # Prose has commas, and seldom the others.
    if len(rare := [separator for separator in fitting if separator != ","]) > 1:
        raise InputError(f"{file.source}: both {rare[0]!r} and {rare[1]!r} could part its cells.")
    return next(iter(rare or fitting), ",")


def read_delimited(file: TextFile, layout: Layout, options: ReadOptions) -> Iterator[Row]:
    """Yield every row below the header. A row of another width is an error."""
    records = _of_one_width(file, layout)
    if numbered_columns(options):
        yield from rows_by_number(records, options)
        return
    if layout.header_line is None:
        if options.id_column or options.label_columns:
            raise InputError(
                f"{file.source} has no header, so give its columns by number, "
                "starting with --text-column."
            )
        yield from (_headerless_row(place, cells) for place, cells in records)
        return
    place, headings = next(records)
    titles = enumerate(islice(file, layout.header_line - 1), start=1)
    above = [(file.place(n), split_line(line, layout.separator)) for n, line in titles]
    check_rows_above(above, headings)
    if is_ours([column_key(heading) for heading in headings]):
        # We wrote it, so the apostrophes that guard its formulas are not the texts' own.
        headings = list(map(cell_text, headings))
        records = ((place, list(map(cell_text, cells))) for place, cells in records)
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
    if layout.separator == ONE_COLUMN:
        records = _single_cells(file, start)
    elif layout.separator == "\t" and _quotes_are_literal(file, start):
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
    if len(widths) == 1 and widths != {1}:
        if has_bare_quote:
            _refuse_line_break_or_quotes(file, start)
        return has_bare_quote or not has_csv_habit
    with suppress(InputError):
        records = _csv_records(file, start, "\t")
        # Tabs and line breaks in one cell are the rows that a literal quote swallowed.
        return any("\t" in cell and "\n" in cell for _, cells in records for cell in cells)
    return True


def _refuse_line_break_or_quotes(file: TextFile, start: int) -> None:
    """A quoted cell with a line break and a tab also reads as two rows with a quote each.

    Only the ids can tell: such a row's is not a number, as the others' are.
    """
    try:
        quoted = dict(_csv_records(file, start, "\t"))
    except InputError:
        return
    numbered = all(cells[0].strip().isdecimal() for n, cells in quoted.items() if n != start)
    for number, cells in _literal_records(file, start):
        if number not in quoted and not (numbered and cells[0].strip().isdecimal()):
            raise InputError(
                f"{file.place(number)}: this is either a row, or the rest of a quoted cell that "
                "began above it. Save the file as CSV or xlsx."
            )


def _single_cells(file: TextFile, start: int) -> Iterator[NumberedCells]:
    """As CSV quotes them or, if some quote cannot be CSV's, as they were typed."""
    try:
        deque(_csv_records(file, start, ONE_COLUMN), maxlen=0)
    except InputError:
        return ((n, [line]) for n, line in file.filled_lines() if n >= start)
    return _csv_records(file, start, ONE_COLUMN)


def _literal_records(file: TextFile, start: int) -> Iterator[NumberedCells]:
    return ((n, line.split("\t")) for n, line in file.filled_lines() if n >= start)


def _csv_records(file: TextFile, start: int, separator: str) -> Iterator[NumberedCells]:
    # A header such as "id, text" shows that a space follows each separator, before a quote too.
    gaps = _QUOTED_CELL.sub("_", next(islice(file, start - 1, None), "")).split(separator)[1:]
    is_spaced = separator != "\t" and bool(gaps) and all(gap.startswith(" ") for gap in gaps)
    lines = islice(file, start - 1, None)
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=is_spaced)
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
