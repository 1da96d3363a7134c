"""Writing rows as they come, in JSONL, CSV, xlsx or Parquet."""

import codecs
import csv
import io
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import Any, BinaryIO

from onlstm_capsule.errors import InputError
from onlstm_capsule.tables.cells import as_string, csv_cell, to_json

XLSX_MAX_ROWS = 1_048_575
XLSX_MAX_CELL = 32_767
# Excel rounds a longer whole number, such as a tweet's id.
_XLSX_MAX_WHOLE = 10**15
_XLSX_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
PARQUET_GROUP_ROWS = 8192


@dataclass
class Column:
    """The Python types of a column's values and, if it came from Parquet, its type there."""

    kinds: set[type] = field(default_factory=set)
    arrow_type: Any = None

    def add(self, value: object) -> None:
        """Note the type of one more of the column's values."""
        if value is not None:
            is_huge = isinstance(value, int) and abs(value) >= 2**63
            self.kinds.add(str if is_huge else type(value))


Records = Sequence[Mapping[str, Any]]
Write = Callable[[Records], None]
Writer = Callable[[BinaryIO, Mapping[str, Column], bool], AbstractContextManager[Write]]


@contextmanager
def _json_lines(stream: BinaryIO, columns: Mapping[str, Column], is_new: bool) -> Iterator[Write]:
    def write(records: Records) -> None:
        stream.write("".join(f"{to_json(record)}\n" for record in records).encode())

    yield write


@contextmanager
def _csv(stream: BinaryIO, columns: Mapping[str, Column], is_new: bool) -> Iterator[Write]:
    def write(records: Records) -> None:
        text = io.StringIO()
        csv.writer(text).writerows([csv_cell(r.get(name)) for name in columns] for r in records)
        stream.write(text.getvalue().encode())

    if is_new:
        # Without it, Excel reads the file in the system's legacy encoding.
        stream.write(codecs.BOM_UTF8)
        write([{name: name for name in columns}])
    yield write


def xlsx_string(value: object, place: str) -> str:
    """Spell a value for a workbook, and refuse a long one that openpyxl would cut."""
    text = _XLSX_UNSAFE.sub(lambda match: f"_x{ord(match[0]):04X}_", as_string(value))
    if len(text.encode("utf-16-le")) > 2 * XLSX_MAX_CELL:
        raise InputError(
            f"{place}: an xlsx cell holds at most {XLSX_MAX_CELL:,} characters. "
            "Write CSV, JSONL or Parquet."
        )
    return text


def _xlsx_holds(value: object) -> bool:
    if isinstance(value, datetime | time):
        return value.tzinfo is None
    if isinstance(value, int):
        return abs(value) < _XLSX_MAX_WHOLE
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, date | None)


@contextmanager
def _xlsx(stream: BinaryIO, columns: Mapping[str, Column], is_new: bool) -> Iterator[Write]:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("scores")
    sheet.freeze_panes = "A2"

    def cell(value: Any, name: str) -> Any:
        if _xlsx_holds(value):
            return value
        typed = WriteOnlyCell(sheet, xlsx_string(value, f"The column {name}"))
        # The type keeps it from running now, and the format when someone edits the cell.
        typed.data_type, typed.number_format = "s", "@"
        return typed

    def write(records: Records) -> None:
        for record in records:
            sheet.append([cell(record.get(name), name) for name in columns])

    write([{name: name for name in columns}])
    try:
        yield write
    finally:
        sheet.close()
    book.save(stream)


@contextmanager
def _parquet(stream: BinaryIO, columns: Mapping[str, Column], is_new: bool) -> Iterator[Write]:
    import pyarrow as pa
    from pyarrow import parquet

    plain_types = [
        ({bool}, pa.bool_()),
        ({int}, pa.int64()),
        ({float}, pa.float64()),
        ({datetime}, pa.timestamp("us")),
    ]
    types = {
        name: column.arrow_type or next((t for k, t in plain_types if k == column.kinds), None)
        for name, column in columns.items()
    }
    # Whole numbers among fractions are fractions too. Any other mixture becomes strings.
    types |= {n: pa.float64() for n, column in columns.items() if column.kinds == {int, float}}
    schema = pa.schema([(name, types[name] or pa.string()) for name in columns])
    waiting: list[Any] = []

    def converted(name: str, value: Any) -> Any:
        if value is None:
            return None
        if types[name] is None:
            return as_string(value)
        return float(value) if types[name] == pa.float64() else value

    def flush() -> None:
        writer.write_table(pa.Table.from_batches(waiting, schema))
        waiting.clear()

    def write(records: Records) -> None:
        values = {name: [converted(name, r.get(name)) for r in records] for name in columns}
        waiting.append(pa.RecordBatch.from_pydict(values, schema))
        if sum(map(len, waiting)) >= PARQUET_GROUP_ROWS:
            flush()

    with parquet.ParquetWriter(stream, schema) as writer:
        yield write
        flush()


WRITERS: dict[str, Writer] = {
    ".jsonl": _json_lines,
    ".csv": _csv,
    ".xlsx": _xlsx,
    ".parquet": _parquet,
}
RESUMABLE = (".jsonl", ".csv")
