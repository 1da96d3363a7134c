"""A first pass over a file, so that a bad row stops the work before it starts and not hours in."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from onlstm_capsule.errors import InputError
from onlstm_capsule.tables.columns import column_key
from onlstm_capsule.tables.reader import Table
from onlstm_capsule.tables.rows import Row
from onlstm_capsule.tables.writers import XLSX_MAX_ROWS, Column, xlsx_string


@dataclass(frozen=True)
class Survey:
    """`columns` are those to carry over: all but a column named id that holds the ids."""

    rows: int
    ids: Column
    columns: dict[str, Column]


def survey_rows(rows: Iterable[Row], output_suffix: str) -> Survey:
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
    if isinstance(rows, Table) and rows.suffix == ".parquet":
        from pyarrow import parquet

        for field in parquet.read_schema(rows.path):
            columns[field.name].arrow_type = field.type
    if not isinstance(rows, Table) or column_key(rows.options.id_column or "id") == "id":
        columns = {name: column for name, column in columns.items() if column_key(name) != "id"}
    return Survey(count, ids, dict(columns))
