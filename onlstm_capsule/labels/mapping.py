"""Giving a file's labels the names that a model has for them."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.cells import split_labels
from onlstm_capsule.labels.columns import label_column
from onlstm_capsule.labels.names import label_key
from onlstm_capsule.tables.columns import column_key
from onlstm_capsule.tables.rows import Row, keyed_cells

logger = logging.getLogger(__name__)


def parse_mapping(options: Sequence[str]) -> dict[str, str]:
    """Parse `FILE_LABEL=MODEL_LABEL` options."""
    mapping: dict[str, str] = {}
    for option in options:
        old, _, new = (part.strip() for part in option.rpartition("="))
        if not (old and new):
            raise InputError(f"--map takes FILE_LABEL=MODEL_LABEL, got {option!r}.")
        if mapping.setdefault(label_key(old), new) != new:
            raise InputError(f"--map gives {old} two names.")
    return mapping


def map_labels(rows: Sequence[Row], mapping: Mapping[str, str]) -> list[Row]:
    """Rename the labels in the label column, and the 0/1 columns, as `mapping` says."""
    if not mapping or not rows:
        return list(rows)
    mapping, used = {label_key(old): new for old, new in mapping.items()}, set()

    def renamed(name: object) -> object:
        used.add(key := label_key(name))
        return mapping.get(key, name)

    def mapped(cell: object) -> object:
        if label_key(cell) in mapping or len(parts := split_labels(cell)) < 2 - isinstance(
            cell, list
        ):
            return renamed(cell)
        names = [str(renamed(part)) for part in parts]
        return names if isinstance(cell, list) else "|".join(names)

    def map_row(row: Row) -> Row:
        named = row.label_columns
        column = named[0] if len(named) == 1 else None
        column = column if named else label_column(list(keyed_cells(row)), row.place)
        if column is None and row.unnamed:
            return replace(row, unnamed=(str(mapped(row.unnamed[0])), *row.unnamed[1:]))
        cells = {
            str(renamed(name)): mapped(cell) if column_key(name) == column else cell
            for name, cell in row.cells.items()
        }
        if len(keyed_cells(new := replace(row, cells=cells))) < len(row.cells):
            raise InputError(f"{row.place}: --map gives two columns one name.")
        return replace(new, label_columns=tuple(column_key(renamed(k)) for k in row.label_columns))

    result = [map_row(row) for row in rows]
    if unused := [old for old in mapping if old not in used]:
        logger.warning(
            "--map names %s, which %s does not have.", unused[0], rows[0].place.rpartition(",")[0]
        )
    return result
