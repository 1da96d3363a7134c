"""The one way in for files of texts: CSV, TSV, JSONL, xlsx, Parquet and plain lines."""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from onlstm_capsule.errors import InputError
from onlstm_capsule.tables import delimited
from onlstm_capsule.tables.columns import ReadOptions, no_text_column
from onlstm_capsule.tables.rows import Row
from onlstm_capsule.tables.text_files import TextFile, read_json_lines, read_lines

STANDARD_INPUT = "-"


@dataclass(frozen=True)
class Table:
    """A file of rows. Each iteration streams them anew. `source` names it in messages."""

    path: Path
    source: str
    options: ReadOptions

    @property
    def suffix(self) -> str:
        return Path(self.source).suffix.casefold()

    def __iter__(self) -> Iterator[Row]:
        if self.suffix in (".xlsx", ".xlsm"):
            from onlstm_capsule.tables.workbook import read_workbook

            return read_workbook(self.path, self.source, self.options)
        if self.suffix == ".parquet":
            from onlstm_capsule.tables.parquet import read_parquet

            return read_parquet(self.path, self.source, self.options)
        if self.suffix in (".xls", ".xlsb", ".ods", ".numbers"):
            raise InputError(f"{self.source}: this format is not read. Save it as xlsx or CSV.")
        return self._text_rows(TextFile(self.path, self.source, self.options.encoding))

    def _text_rows(self, file: TextFile) -> Iterator[Row]:
        options, top = self.options, delimited.top_lines(file)
        first = top[0][1] if top else ""
        if self.suffix in (".jsonl", ".ndjson", ".json") or re.match(r'\s*\{\s*"', first):
            return read_json_lines(file, options)
        is_table = self.suffix in (".csv", ".tsv") or any(
            (options.text_column, options.id_column, options.label_columns)
        )
        if layout := delimited.find_layout(top, options, is_table):
            return delimited.read_delimited(file, layout, options)
        if is_table and top:
            splits = (
                delimited.split_line(line, s) for _, line in top[:3] for s in delimited.SEPARATORS
            )
            raise no_text_column(self.source, max(splits, key=len), options)
        return read_lines(file)


@contextmanager
def open_table(path: str | Path, options: ReadOptions | None = None) -> Iterator[Table]:
    """Open a file, or standard input for `-`. A pipe is first copied to a temporary file."""
    options = options or ReadOptions()
    is_stdin = str(path) == STANDARD_INPUT
    source = "standard input" if is_stdin else str(path)
    try:
        opened = nullcontext(sys.stdin.buffer) if is_stdin else Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}.") from error
    with opened as stream:
        if not is_stdin and Path(path).is_file():
            yield Table(Path(path), source, options)
            return
        with tempfile.TemporaryDirectory() as folder:
            with Path(folder, "input").open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            yield Table(Path(folder, "input"), source, options)


def read_rows(path: str | Path, options: ReadOptions | None = None) -> list[Row]:
    with open_table(path, options) as table:
        return list(table)
