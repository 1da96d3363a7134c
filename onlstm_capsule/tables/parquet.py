"""Reading Parquet files."""

import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from onlstm_capsule.errors import InputError, first_line
from onlstm_capsule.tables.columns import ReadOptions, column_key, find_columns
from onlstm_capsule.tables.rows import Row, typed_row

BATCH_ROWS = 512
BUFFER_BYTES = 2**20


def read_parquet(
    path: Path,
    source: str,
    options: ReadOptions,
    span: range = range(sys.maxsize),
    rows_before: int = 0,
) -> Iterator[Row]:
    """Yield the rows within `span`, from 0. Those without an id go on from `rows_before`."""
    try:
        # With a buffer, a row group is not loaded whole.
        with parquet.ParquetFile(path, buffer_size=BUFFER_BYTES, pre_buffer=False) as file:
            named = (options.text_column, options.id_column, *options.label_columns)
            paths = {column_key(name) for name in named if name and "." in name}
            batches = (_with_paths(batch, paths) for batch in _batches(file, span))
            names = _with_paths(file.schema_arrow.empty_table(), paths).column_names
            columns = find_columns(names, options, source)
            records = (record for batch in batches for record in batch.to_pylist())
            position = rows_before
            for number, record in enumerate(records, start=span.start + 1):
                if any(cell is not None for cell in record.values()):
                    position += 1
                    yield typed_row(record, columns, position, f"{source}, row {number}")
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{source}: not a Parquet file ({first_line(error)}).") from error


def spans(path: Path, size: int) -> Iterator[tuple[range, int]]:
    """Cut a file into spans of rows, each with the number of filled rows before it."""
    with parquet.ParquetFile(path, buffer_size=BUFFER_BYTES, pre_buffer=False) as file:
        is_filled = (
            filled
            for batch in _batches(file, range(sys.maxsize))
            for filled in np.any([column.is_valid() for column in batch.columns], axis=0).tolist()
        )
        rows_before = 0
        for start in range(0, file.metadata.num_rows or 1, size):
            yield range(start, start + size), rows_before
            rows_before += sum(islice(is_filled, size))


def _batches(file: Any, span: range) -> Iterator[Any]:
    start = 0
    for group in range(file.num_row_groups):
        if start + (size := file.metadata.row_group(group).num_rows) <= span.start:
            start += size
            continue
        for batch in file.iter_batches(BATCH_ROWS, [group], use_threads=False):
            if start >= span.stop:
                return
            yield batch[max(span.start - start, 0) : min(span.stop - start, len(batch))]
            start += len(batch)


def _with_paths(batch: Any, paths: set[str]) -> Any:
    """With a column for each dotted path into a struct."""
    if not paths:
        return batch
    flat = pa.table(batch)
    while any(pa.types.is_struct(field.type) for field in flat.schema):
        flat = flat.flatten()
    for name in flat.column_names:
        if column_key(name) in paths and name not in batch.column_names:
            batch = batch.append_column(name, flat[name].combine_chunks())
    return batch
