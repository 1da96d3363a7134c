"""Reading several tables that are to be pooled."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from onlstm_capsule.files import file_digest
from onlstm_capsule.tables.columns import NoSuchColumn, ReadOptions
from onlstm_capsule.tables.reader import read_rows
from onlstm_capsule.tables.rows import Row

logger = logging.getLogger(__name__)


def read_tables(files: Sequence[str | Path], options: ReadOptions) -> list[list[Row]]:
    """Read each distinct file once. A column that an option names need be in only one of them."""
    distinct: dict[str, str | Path] = {}
    for file in files:
        key = file_digest(Path(file)) if Path(file).is_file() else str(file)
        if key in distinct:
            logger.warning("%s is the same as %s, and counts once.", file, distinct[key])
        distinct.setdefault(key, file)
    tables, lacking = [], []
    for file in distinct.values():
        file_options, missing = options, []
        while True:
            try:
                rows = read_rows(file, file_options)
                break
            except NoSuchColumn as error:
                if (
                    len(distinct) == 1
                    or (without := _without(file_options, error.column)) == file_options
                ):
                    raise
                file_options = without
                missing.append(error)
        if not rows:
            # As a feedback file is until the first decision.
            logger.warning("%s holds no rows.", file)
            continue
        tables.append(rows)
        lacking.append({error.column: error for error in missing})
    for column, refusal in lacking[0].items() if lacking else ():
        if all(column in others for others in lacking):
            raise refusal
    return tables


def _without(options: ReadOptions, column: str) -> ReadOptions:
    return replace(
        options,
        text_column=None if options.text_column == column else options.text_column,
        id_column=None if options.id_column == column else options.id_column,
        label_columns=[name for name in options.label_columns if name != column],
    )
