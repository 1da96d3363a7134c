"""Reading xlsx workbooks."""

import logging
import re
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import openpyxl

from onlstm_capsule.errors import InputError, first_line
from onlstm_capsule.tables.columns import (
    MAX_TITLE_ROWS,
    ReadOptions,
    column_key,
    find_columns,
    header_rank,
    no_text_column,
    numbered_columns,
)
from onlstm_capsule.tables.rows import (
    PlacedCells,
    Row,
    check_rows_above,
    is_empty,
    rows_below,
    rows_by_number,
)

logger = logging.getLogger(__name__)

_STRICT = b"http://purl.oclc.org/ooxml/spreadsheetml/main"
# How a workbook spells the characters that XML cannot hold. openpyxl leaves them spelt out.
_ESCAPED = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_")


def read_workbook(path: Path, source: str, options: ReadOptions) -> Iterator[Row]:
    """Yield the rows of a workbook's sheet of comments."""
    try:
        with ExitStack() as files:
            yield from _Workbook(path, source, files).rows(options)
    except InputError:
        raise
    except (
        BadZipFile,
        EOFError,
        KeyError,
        OSError,
        SyntaxError,
        TypeError,
        ValueError,
        zlib.error,
    ) as error:
        raise InputError(
            f"{source}: not an xlsx workbook, or a damaged one ({first_line(error)})."
        ) from error


class _Workbook:
    def __init__(self, path: Path, source: str, files: ExitStack) -> None:
        self.path, self.source, self.files = path, source, files
        with ZipFile(path) as archive:
            if "xl/workbook.xml" in archive.namelist() and _STRICT in archive.open(
                "xl/workbook.xml"
            ).read(4096):
                raise InputError(
                    f"{source} is a Strict Open XML workbook, which is not read. "
                    "Save it as an ordinary Excel workbook, or as CSV."
                )
        self.sheets = self._open(results=False)
        if not self.sheets:
            raise InputError(f"{source} holds no sheet of cells.")

    def rows(self, options: ReadOptions) -> Iterator[Row]:
        records = self._records(self._choose_sheet(options))
        top = list(islice(records, MAX_TITLE_ROWS + 1))
        if not top:
            return
        if numbered_columns(options):
            text_index = int(options.text_column or 0) - 1
            yield from rows_by_number(_resolved(chain(top, records), text_index), options)
            return
        # Among equals, a row of several cells is the header, and one of a single cell its title.
        ranks = [(header_rank(c, options), sum(not is_empty(x) for x in c) > 1) for _, c in top]
        index = ranks.index(max(ranks))
        if not ranks[index][0]:
            raise no_text_column(*top[index], options)
        place, headings = top[index]
        check_rows_above(top[:index], headings)
        text_key = find_columns(headings, options, place).text
        text_index = [column_key(heading) for heading in headings].index(text_key)
        below = _resolved(chain(top[index + 1 :], records), text_index)
        yield from rows_below(top[index], below, options)

    def _open(self, results: bool) -> dict[str, Any]:
        # A stream, since openpyxl judges a path by its suffix.
        stream = self.files.enter_context(self.path.open("rb"))
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            book = openpyxl.load_workbook(stream, read_only=True, data_only=results)
        sheets: dict[str, Any] = {sheet.title: sheet for sheet in book.worksheets}
        for sheet in sheets.values():
            # Some programs record a wrong size, past which rows would be dropped.
            sheet.reset_dimensions()
        return sheets

    def _choose_sheet(self, options: ReadOptions) -> str:
        if options.sheet is not None:
            for name in self.sheets:
                if column_key(name) == column_key(options.sheet):
                    return name
            raise InputError(
                f"{self.source} has no sheet {options.sheet!r}, only {', '.join(self.sheets)}."
            )
        tops = {name: list(islice(self._records(name), MAX_TITLE_ROWS + 1)) for name in self.sheets}
        filled = [name for name in tops if tops[name]]
        headed = [name for name in filled if any(header_rank(c, options) for _, c in tops[name])]
        if len(headed) > 1:
            raise InputError(
                f"{self.source}: the sheets {', '.join(map(repr, headed))} all hold texts. "
                "Choose one with --sheet."
            )
        chosen = next(chain(headed, filled, self.sheets))
        if headed and len(filled) > 1:
            logger.warning("%s: only the sheet %r has a text column.", self.source, chosen)
        return chosen

    def _records(self, name: str) -> Iterator[PlacedCells]:
        """The filled rows. Results of formulas come from a second view, opened if need be."""
        where = self.source if len(self.sheets) == 1 else f"{self.source}, sheet {name!r}"
        results: Iterator[tuple[int, Any]] | None = None
        for number, row in enumerate(self.sheets[name].iter_rows(), start=1):
            cells = [_value(cell) for cell in row]
            if formulas := [index for index, cell in enumerate(row) if cell.data_type == "f"]:
                results = results or enumerate(self._open(results=True)[name].iter_rows(), start=1)
                computed = next(cells for n, cells in results if n == number)
                for index in formulas:
                    cells[index] = _formula(row[index], computed[index])
            if not all(map(is_empty, cells)):
                yield f"{where}, row {number}", cells


class _Formula(str):
    """A formula as typed, whose `result` is not a string."""

    result: object


def _formula(typed: Any, computed: Any) -> object:
    """A spreadsheet takes a comment such as "=D" for a formula; what was typed is then the text."""
    if computed.data_type in ("s", "str"):
        return _value(computed) or ""
    formula = _Formula(getattr(typed.value, "text", typed.value))
    failed = computed.value is None or computed.data_type == "e"
    formula.result = str(formula) if failed else _value(computed)
    return formula


def _resolved(records: Iterable[PlacedCells], text_index: int) -> Iterator[PlacedCells]:
    for place, cells in records:
        yield place, [_resolve(cell, n == text_index) for n, cell in enumerate(cells)]


def _resolve(cell: object, is_text: bool) -> object:
    if isinstance(cell, _Formula):
        return str(cell) if is_text else cell.result
    return cell


def _value(cell: Any) -> Any:
    if isinstance(cell.value, str):
        return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), cell.value)
    # An id that shows as 007 is stored as 7, with a format.
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value
