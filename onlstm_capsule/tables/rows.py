"""One row of an input file, and how a header turns cells into rows."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from typing import Any, TypeVar

from onlstm_capsule.errors import InputError
from onlstm_capsule.limits import check_text
from onlstm_capsule.tables.columns import (
    Columns,
    ReadOptions,
    column_key,
    find_columns,
    header_rank,
)
from onlstm_capsule.tables.text_pieces import is_takeout, unwrapped

logger = logging.getLogger(__name__)

MAX_FAULTS_SHOWN = 10

PlacedCells = tuple[str, list[Any]]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Row:
    """A text with its id. `place` names the file and line, for messages.

    `cells` holds the columns under the file's own names. `unnamed` holds the cells that follow
    the text in a file without a header. `label_columns` are the keys that the user named.
    """

    id: str | int
    text: str
    place: str = ""
    cells: Mapping[str, Any] = field(default_factory=dict)
    unnamed: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_text(self.text, self.place)


def keyed_cells(row: Row) -> dict[str, Any]:
    """Give a row's cells by their columns' normalised names."""
    return {column_key(name): cell for name, cell in row.cells.items()}


def is_empty(cell: object) -> bool:
    """Tell whether a cell is null, or holds only spaces."""
    return cell is None or (isinstance(cell, str) and not cell.strip())


def as_text(cell: object) -> str:
    """Spell a cell as text, and a whole number without its decimals."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)


def read_each(
    rows: Sequence[Row], read: Callable[..., Result], *more: Sequence[Any]
) -> list[Result]:
    """Call `read` on each row, and on its item in each of `more`.

    An empty text is a fault too. All faults are reported together, for one round of mending.
    """
    results, faults = [], []
    for row, *others in zip(rows, *more, strict=True):
        try:
            if not row.text.strip():
                raise InputError(f"{row.place}: the text is empty.")
            results.append(read(row, *others))
        except InputError as error:
            faults.append(str(error))
    if len({fault.rpartition(": ")[2] for fault in faults}) == 1 and not results:
        raise InputError(faults[0])
    if hidden := faults[MAX_FAULTS_SHOWN:]:
        faults = [*faults[:MAX_FAULTS_SHOWN], f"And {len(hidden):,} more rows."]
    if faults:
        raise InputError("\n".join(faults))
    return results


def typed_row(cells: Mapping[str, Any], columns: Columns, number: int, place: str) -> Row:
    """Make a row of a format that has types, where a text must be a string or null."""
    by_key = {column_key(name): cell for name, cell in cells.items()}
    text = by_key[columns.text]
    row_id = by_key[columns.id] if columns.id else str(number)
    if not isinstance(text, str | None):
        raise InputError(f'{place}: "{columns.text}" must be a string.')
    if isinstance(row_id, bool | list | dict | bytes):
        raise InputError(f'{place}: "{columns.id}" must be a string or a number.')
    row_id = row_id if isinstance(row_id, int) else as_text(row_id)
    return Row(row_id, text or "", place, cells, label_columns=columns.labels)


def rows_below(
    header: PlacedCells, records: Iterable[PlacedCells], options: ReadOptions
) -> Iterator[Row]:
    """Yield the rows under a header. A cell without a heading is named by its position."""
    header_place, headings = header
    columns = find_columns(headings, options, header_place)
    keys = [column_key(heading) for heading in headings]
    names = {index: str(headings[index]).strip() for index, key in enumerate(keys) if key}
    text_index = keys.index(columns.text)
    read_text: Callable[[str], str] = unwrapped if is_takeout(keys) else str
    for number, (place, cells) in enumerate(records, start=1):
        cells = cells + [None] * (len(keys) - len(cells))
        if len(names) > 1 and all(column_key(cells[index]) == keys[index] for index in names):
            raise InputError(f"{place}: the header appears again. Remove it.")
        cells[text_index] = read_text(as_text(cells[text_index]))
        named = {
            names.get(index, f"column_{index + 1}"): cell
            for index, cell in enumerate(cells)
            if index in names or not is_empty(cell)
        }
        row_id = as_text(cells[keys.index(columns.id)]) if columns.id else str(number)
        yield Row(row_id, cells[text_index], place, named, label_columns=columns.labels)


def rows_by_number(records: Iterable[PlacedCells], options: ReadOptions) -> Iterator[Row]:
    """Yield the rows of a file without a header, whose columns the options count from 1."""
    records = iter(records)
    if (first := next(records, None)) is None:
        return
    place, cells = first
    headings = [f"column_{number}" for number in range(1, len(cells) + 1)]

    def name(number: str) -> str:
        if not number.strip().isdecimal() or not 1 <= int(number) <= len(cells):
            raise InputError(
                f"{place}: the columns are numbered 1 to {len(cells)}, got {number!r}."
            )
        return headings[int(number) - 1]

    named = replace(
        options,
        text_column=name(options.text_column or ""),
        id_column=options.id_column and name(options.id_column),
        label_columns=[name(number) for number in options.label_columns],
    )
    if header_rank([cells[int(options.text_column or 0) - 1]], ReadOptions()):
        raise InputError(f"{place}: this looks like a header. Give its columns by name.")
    yield from rows_below((place, headings), chain([first], records), named)


def check_rows_above(above: Sequence[PlacedCells], header: Sequence[object]) -> None:
    """Warn of the titles above a header, and refuse a line as wide as it, which may be a row."""
    width = sum(not is_empty(cell) for cell in header)
    filled = [(place, n) for place, cells in above if (n := sum(not is_empty(c) for c in cells))]
    for place, count in filled:
        if count >= width:
            raise InputError(
                f"{place}: this looks like a row, but it is above the header. Delete it if it is "
                "a title. If the file has no header, give the number of its --text-column."
            )
    if filled:
        _announce_titles(filled[0][0], len(filled))


@cache
def _announce_titles(place: str, count: int) -> None:
    """Once, though a file is read several times."""
    logger.warning("%s: %d title lines above the header are skipped.", place, count)
