"""A site's labelled tables, as what each row is known to be."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.cells import as_flag, label_column
from onlstm_capsule.labels.mapping import map_labels
from onlstm_capsule.labels.names import label_key, names_of
from onlstm_capsule.labels.reader import LabelReader
from onlstm_capsule.labels.target import Target
from onlstm_capsule.labels.unknown import with_blanks_marked, with_omitted_cells
from onlstm_capsule.tables.columns import DECIDED_AT, FEEDBACK_COLUMNS, ReadOptions, usual_columns
from onlstm_capsule.tables.reader import read_rows
from onlstm_capsule.tables.rows import Row, keyed_cells

logger = logging.getLogger(__name__)

MAX_ROWS = 20_000
# For a column of yes and no whose own name says nothing.
UNNAMED_LABEL = "harmful"


@dataclass(frozen=True)
class Decisions:
    """`table` is `(rows, harmful labels)`: 1 for yes, 0 for no, and NaN for unknown."""

    rows: list[Row]
    labels: list[str]
    table: NDArray[np.float64]


@dataclass(frozen=True)
class Reading:
    """`positive` names the label of a file with two classes."""

    options: ReadOptions = ReadOptions()  # noqa: RUF009
    labels: LabelReader = LabelReader()  # noqa: RUF009
    positive: str | None = None


def read_decisions(files: Sequence[str | Path], target: Target, reading: Reading) -> Decisions:
    """`target` is the model's. A label that it has takes its spelling."""
    spellings = {label_key(label): label for label in target.task.labels}
    facts = [pair for file in files for pair in _read_file(file, target, reading)]
    if len(facts) > MAX_ROWS:
        raise InputError(
            f"These are {len(facts):,} labelled rows, and the limit is {MAX_ROWS:,}. "
            "With so many, use train custom --from."
        )
    for name in (name for _, own in facts for name in own):
        spellings.setdefault(label_key(name), name)
    keyed = [{label_key(name): flag for name, flag in own.items()} for _, own in facts]
    keys = [key for key in spellings if any(key in own for own in keyed)]
    table = np.array([[own.get(key) for key in keys] for own in keyed], dtype=float)
    return Decisions([row for row, _ in facts], [spellings[key] for key in keys], table)


def _read_file(
    file: str | Path, target: Target, reading: Reading
) -> list[tuple[Row, dict[str, int]]]:
    if not (rows := read_rows(file, reading.options)):
        raise InputError(f"{file} holds no rows.")
    if DECIDED_AT in keyed_cells(rows[0]):
        # A moderator may change their mind, and the last word counts.
        rows = list({(row.id or None, row.text): row for row in rows}.values())
    rows = map_labels(rows, reading.labels.mapping)
    columns = rows[0].label_columns or _own_columns(rows, target)
    rows = [replace(row, label_columns=columns) for row in rows]
    if len(columns) <= 1:
        rows = with_blanks_marked(rows, (), None, always=True)
    neutral = reading.labels.neutral
    if neutral is None and not target.task.multi_label and len(columns) <= 1:
        neutral = _models_neutral_label(rows, target)
    task, rows, gold = LabelReader(neutral).own(rows, allow_lists=True)
    if task.multi_label:
        flags = [dict(zip(task.labels, own, strict=True)) for own in gold if isinstance(own, tuple)]
        known = [{name: flag for name, flag in own.items() if flag is not None} for own in flags]
        return list(zip(rows, known, strict=True))
    names = list(task.labels[1:])
    if len(names) == 1:
        names = [_name_of_only_class(names[0], label_column(rows[0]), target, reading.positive)]
    elif reading.positive:
        raise InputError(
            f"--positive names the label of two classes, and {file} has more. Use --map."
        )
    return [
        (row, {name: int(index == own) for index, name in enumerate(names, start=1)})
        for row, own in zip(rows, gold, strict=True)
    ]


def _own_columns(rows: Sequence[Row], target: Target) -> tuple[str, ...]:
    """Those of a feedback file, or else those that are named after the model's labels."""
    first = with_omitted_cells(rows, multi_label=False)[0]
    keys = list(keyed_cells(first))
    if DECIDED_AT in keys:
        return tuple(key for key in keys if key not in FEEDBACK_COLUMNS)
    if label_column(first):
        return ()
    names = (names_of(target.task.labels[index]) for index in target.indices)
    return tuple(found for own in names if (found := next((n for n in own if n in keys), None)))


def _models_neutral_label(rows: Sequence[Row], target: Target) -> str | None:
    neutral, column = target.task.labels[target.scorer.neutral_label_id or 0], label_column(rows[0])
    used = column and any(label_key(keyed_cells(r).get(column)) == label_key(neutral) for r in rows)
    return neutral if used else None


def _name_of_only_class(name: str, column: str | None, target: Target, positive: str | None) -> str:
    """A class that is called 1 or yes takes its name from the user, its column or the model."""
    if positive or as_flag(name) != 1:
        return positive or name
    harmful = [target.task.labels[index] for index in target.indices]
    if own := next((label for label in harmful if column in names_of(label)), None):
        return own
    if (
        column
        and not usual_columns([column.removeprefix("input_")], "label")
        and not column.startswith("column_")
    ):
        return column
    if len(harmful) == 1:
        return harmful[0]
    logger.info(
        "The file's yes becomes the label %s. To name another, pass --positive.", UNNAMED_LABEL
    )
    return UNNAMED_LABEL
