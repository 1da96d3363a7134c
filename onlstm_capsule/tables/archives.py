"""A folder or a pattern of files, read as one table."""

import glob
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from onlstm_capsule.errors import InputError
from onlstm_capsule.tables.columns import ReadOptions, column_key, is_scored
from onlstm_capsule.tables.json_records import NoTexts
from onlstm_capsule.tables.reader import SUFFIXES, Table
from onlstm_capsule.tables.rows import Row

logger = logging.getLogger(__name__)

FILE_COLUMN = "source_file"
# Hidden files, the markers that Spark leaves, and the locks of open workbooks.
_HIDDEN = (".", "_", "~$")


@dataclass
class Archive:
    """Each row names its file, since ids may repeat between files."""

    tables: list[Table]
    options: ReadOptions
    _names: dict[str, str] = field(default_factory=dict, init=False)
    _spellings: dict[str, str] = field(default_factory=dict, init=False)

    def __iter__(self) -> Iterator[Row]:
        return (self.placed(row, table.source) for table in self.tables for row in table)

    def placed(self, row: Row, source: str) -> Row:
        """Give a row the name of its file, and the archive's spelling of its columns."""
        cells = {self.column_name(name): cell for name, cell in row.cells.items()}
        return replace(row, cells={FILE_COLUMN: source, **cells})

    def column_name(self, name: str) -> str:
        """Spell a column as the first file does, so that Testo and testo make one column."""
        if name not in self._names:
            clashes = column_key(name).replace("input_", "") == FILE_COLUMN
            spelling = f"input_{name}" if clashes else name
            self._names[name] = self._spellings.setdefault(column_key(spelling), spelling)
        return self._names[name]


def is_archive(name: str) -> bool:
    """Tell whether a name is a folder, or a pattern of files."""
    path = Path(name)
    return path.is_dir() or (not path.exists() and glob.escape(name) != name)


def open_archive(name: str, options: ReadOptions) -> Archive:
    """Open the files that `name` matches, and the tables at any depth of its folders."""
    matches = [name] if Path(name).exists() else glob.glob(name, recursive=True)  # noqa: PTH207
    found = (
        file
        for match in map(Path, matches)
        for file in (_tables_in(match) if match.is_dir() else [match])
    )
    # A link leads to a file a second time. The shortest way to it stays.
    paths = {path.resolve(): path for path in sorted(found, key=_detour, reverse=True)}.values()
    if not paths:
        raise InputError(f"{name}: no file of comments is there.")
    tables = [Table(path, str(path), options) for path in sorted(paths)]
    kinds = [_why_not_read(table) for table in tables]
    if all(kinds):
        # Earlier outputs are read when there is nothing else, and a file without texts is refused.
        return Archive(tables, options)
    for kind in filter(None, dict.fromkeys(kinds)):
        left = [table.source for table, reason in zip(tables, kinds, strict=True) if reason == kind]
        logger.warning("%d %s are not read, such as %s.", len(left), kind, ", ".join(left[:3]))
    tables = [table for table, kind in zip(tables, kinds, strict=True) if not kind]
    return Archive(tables, options)


def _detour(path: Path) -> tuple[bool, int, Path]:
    return path.absolute() != path.resolve(), len(path.parts), path


def _why_not_read(table: Table) -> str | None:
    """An export's folder also lists its users and channels, and may hold our own results."""
    try:
        keys = [column_key(name) for row in islice(table, 1) for name in row.cells]
    except NoTexts:
        return "JSON files without texts"
    return "earlier outputs of predict" if keys[:1] == ["id"] and is_scored(keys) else None


def _tables_in(folder: Path) -> list[Path]:
    tables: list[Path] = []
    others: list[Path] = []
    for path in sorted(folder.rglob("*")):
        if path.is_dir() and not path.is_symlink():
            continue
        is_hidden = any(part.startswith(_HIDDEN) for part in path.relative_to(folder).parts)
        is_table = path.name.casefold().removesuffix(".gz").endswith(SUFFIXES)
        (tables if is_table and path.is_file() and not is_hidden else others).append(path)
    if others:
        shown = ", ".join(map(str, others[:3]))
        logger.warning("%d hidden or other files are not read, such as %s.", len(others), shown)
    return tables
