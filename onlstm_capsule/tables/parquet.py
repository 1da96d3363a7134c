"""Reading Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from onlstm_capsule.errors import InputError, first_line
from onlstm_capsule.tables.columns import ReadOptions, find_columns
from onlstm_capsule.tables.rows import Row, typed_row

BATCH_ROWS = 512
BUFFER_BYTES = 2**20


def read_parquet(path: Path, source: str, options: ReadOptions) -> Iterator[Row]:
    try:
        # With a buffer, a row group is not loaded whole.
        with parquet.ParquetFile(path, buffer_size=BUFFER_BYTES, pre_buffer=False) as file:
            columns = find_columns(file.schema_arrow.names, options, source)
            batches = file.iter_batches(BATCH_ROWS, use_threads=False)
            records = (record for batch in batches for record in batch.to_pylist())
            position = 0
            for number, record in enumerate(records, start=1):
                if any(cell is not None for cell in record.values()):
                    position += 1
                    yield typed_row(record, columns, position, f"{source}, row {number}")
    except pa.ArrowException as error:
        raise InputError(f"{source}: not a Parquet file ({first_line(error)}).") from error
