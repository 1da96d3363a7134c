"""A first pass over a file, so that a bad row stops the work before it starts and not hours in."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from onlstm_capsule.errors import InputError
from onlstm_capsule.tables.archives import Archive
from onlstm_capsule.tables.columns import column_key
from onlstm_capsule.tables.reader import Table
from onlstm_capsule.tables.rows import Row
from onlstm_capsule.tables.writers import XLSX_MAX_ROWS, Column, xlsx_string


@dataclass(frozen=True)
class Preflight:
    """What a first pass over the input found.

    `columns` are those to carry over: all but a column named id that holds the ids.
    """

    rows: int
    ids: Column
    columns: dict[str, Column]


def preflight_rows(rows: Iterable[Row], output_suffix: str) -> Preflight:
    """Read every row once, to find its columns and any fault before the model loads."""
    count, ids = 0, Column()
    columns: dict[str, Column] = defaultdict(Column)
    for count, row in enumerate(rows, start=1):
        ids.add(row.id)
        for name, cell in row.cells.items():
            columns[name].add(cell)
            if output_suffix == ".xlsx":
                xlsx_string(cell, row.place)
        if output_suffix == ".xlsx" and count > XLSX_MAX_ROWS:
            raise InputError(
                f"{row.place}: an xlsx sheet holds at most {XLSX_MAX_ROWS:,} rows. "
                "Write CSV, JSONL or Parquet."
            )
    for name, arrow_type in _arrow_types(rows).items():
        columns[name].arrow_type = arrow_type
    id_column = rows.options.id_column if isinstance(rows, Table | Archive) else None
    if column_key(id_column or "id") == "id":
        columns = {name: column for name, column in columns.items() if column_key(name) != "id"}
    return Preflight(count, ids, dict(columns))


def _arrow_types(rows: Iterable[Row]) -> dict[str, Any]:
    """Of the columns of Parquet input, where its files agree on them."""
    tables = rows.tables if isinstance(rows, Archive) else [rows]
    types: dict[str, set[Any]] = defaultdict(set)
    for table in tables:
        if not (isinstance(table, Table) and table.suffix == ".parquet"):
            return {}
        from pyarrow import parquet

        for field in parquet.read_schema(table.path):
            name = rows.column_name(field.name) if isinstance(rows, Archive) else field.name
            types[name].add(field.type)
    return {name: kinds.pop() for name, kinds in types.items() if len(kinds) == 1}
