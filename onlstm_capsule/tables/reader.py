"""The one way in for files of texts: CSV, TSV, JSON, xlsx, Parquet and plain lines."""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from onlstm_capsule.errors import InputError
from onlstm_capsule.tables import delimited
from onlstm_capsule.tables.columns import ReadOptions, no_text_column
from onlstm_capsule.tables.json_files import read_json_rows
from onlstm_capsule.tables.rows import Row
from onlstm_capsule.tables.text_files import TextFile, read_lines

STANDARD_INPUT = "-"
_DELIMITED_SUFFIXES = (".csv", ".tsv")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
SUFFIXES = (*_DELIMITED_SUFFIXES, *_JSON_SUFFIXES, *_WORKBOOK_SUFFIXES, ".parquet", ".txt")
_GZIP = b"\x1f\x8b"
# A pipe has no suffix, so its first bytes tell.
_SIGNATURES = {b"PK\x03\x04": ".xlsx", b"PAR1": ".parquet", b"\xd0\xcf\x11\xe0": ".xls"}
_MARKUP_SUFFIXES = (".xml", ".html", ".htm", ".xhtml", ".rss", ".atom", ".wxr")
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|rss|feed)\b", re.IGNORECASE)
_JSON = re.compile(r'\s*(\{\s*"|\[\s*\{\s*")')


@dataclass
class Table:
    """A file of rows. Each iteration streams them anew. `source` names it in messages."""

    path: Path
    source: str
    options: ReadOptions
    is_piped: bool = False
    # A workbook is slow to parse, and holds all its texts in memory anyway.
    keeps_workbook: bool = False
    _kept: list[Row] | None = field(default=None, init=False)
    _version: tuple[int, ...] = field(init=False)
    _signature: bytes = field(init=False)

    def __post_init__(self) -> None:
        self._version = self._current_version()
        with self.path.open("rb") as stream:
            self._signature = stream.read(4)

    @property
    def suffix(self) -> str:
        """The suffix that tells the format, which a pipe gets from its first bytes."""
        named = Path(self.source.casefold().removesuffix(".gz")).suffix
        return _SIGNATURES.get(self._signature, named) if self.is_piped else named

    def __iter__(self) -> Iterator[Row]:
        self._check_unchanged()
        try:
            yield from self._rows()
        except (InputError, OSError):
            self._check_unchanged()
            raise
        self._check_unchanged()

    def _current_version(self) -> tuple[int, ...]:
        status = self.path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _check_unchanged(self) -> None:
        if not self.path.exists() or self._current_version() != self._version:
            raise InputError(f"{self.source} changed while it was being read. Use a copy of it.")

    def _rows(self) -> Iterator[Row]:
        is_gzip = self._signature.startswith(_GZIP)
        if is_gzip and self.suffix in (*_WORKBOOK_SUFFIXES, ".parquet"):
            raise InputError(f"{self.source}: only text formats are read in gzip. Unpack it.")
        if self.suffix in _WORKBOOK_SUFFIXES:
            from onlstm_capsule.tables.workbook import read_workbook

            rows = read_workbook(self.path, self.source, self.options)
            if self.keeps_workbook and self._kept is None:
                self._kept = list(rows)
            return rows if self._kept is None else iter(self._kept)
        if self.suffix == ".parquet":
            from onlstm_capsule.tables.parquet import read_parquet

            return read_parquet(self.path, self.source, self.options)
        if self.suffix in (".xls", ".xlsb", ".ods", ".numbers"):
            raise InputError(f"{self.source}: this format is not read. Save it as xlsx or CSV.")
        if self.suffix in (".zip", ".bz2", ".xz", ".zst", ".7z", ".tar", ".tgz"):
            raise InputError(f"{self.source}: of archives, only gzip is read. Unpack it.")
        return self._text_rows(TextFile(self.path, self.source, self.options.encoding, is_gzip))

    def _text_rows(self, file: TextFile) -> Iterator[Row]:
        options, start = self.options, file.start()
        if self.suffix in _MARKUP_SUFFIXES or _MARKUP.match(start):
            raise InputError(
                f"{self.source}: XML and HTML files are not read. "
                "Export the comments as CSV, JSON or xlsx."
            )
        if self.suffix in _JSON_SUFFIXES or _JSON.match(start):
            return read_json_rows(file, options)
        top = delimited.top_lines(file)
        is_table = (
            self.suffix in _DELIMITED_SUFFIXES
            or any((options.text_column, options.id_column, options.label_columns))
            or (self.is_piped and delimited.opens_with_header(top, options))
        )
        if layout := delimited.find_layout(file, top, options, is_table):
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
            yield Table(Path(path), source, options, keeps_workbook=True)
            return
        with tempfile.TemporaryDirectory() as folder:
            with Path(folder, "input").open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            yield Table(Path(folder, "input"), source, options, is_piped=True, keeps_workbook=True)


def read_rows(path: str | Path, options: ReadOptions | None = None) -> list[Row]:
    """Read all the rows of a file, or of standard input for `-`."""
    with open_table(path, options) as table:
        return list(table)
