"""One row of an input file, and how a header turns cells into rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from onlstm_capsule.errors import InputError
from onlstm_capsule.limits import check_text
from onlstm_capsule.tables.columns import Columns, ReadOptions, column_key, find_columns

PlacedCells = tuple[str, list[Any]]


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


def is_empty(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)


def typed_row(cells: Mapping[str, Any], columns: Columns, number: int, place: str) -> Row:
    """A row of a format that has types, where a text must be a string. Null is an empty cell."""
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
    """The rows of a sheet or a delimited file. A cell without a heading is named by position."""
    header_place, headings = header
    columns = find_columns(headings, options, header_place)
    keys = [column_key(heading) for heading in headings]
    names = {index: str(headings[index]).strip() for index, key in enumerate(keys) if key}
    text_index = keys.index(columns.text)
    for number, (place, cells) in enumerate(records, start=1):
        cells = cells + [None] * (len(keys) - len(cells))
        if len(names) > 1 and all(column_key(cells[index]) == keys[index] for index in names):
            raise InputError(f"{place}: the header appears again. Remove it.")
        cells[text_index] = as_text(cells[text_index])
        named = {
            names.get(index, f"column_{index + 1}"): cell
            for index, cell in enumerate(cells)
            if index in names or not is_empty(cell)
        }
        row_id = as_text(cells[keys.index(columns.id)]) if columns.id else str(number)
        yield Row(row_id, cells[text_index], place, named, label_columns=columns.labels)


def refuse_rows_above(titles: Iterable[PlacedCells], header: Sequence[object]) -> None:
    width = max(sum(not is_empty(cell) for cell in header), 3)
    for place, cells in titles:
        if sum(not is_empty(cell) for cell in cells) >= width:
            raise InputError(f"{place}: this looks like a row, but it is above the header.")
