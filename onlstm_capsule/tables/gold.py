"""A file's gold labels, read against a model's."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from modeling_onlstm_capsule.labels import neutral_by_name, sounds_neutral
from onlstm_capsule.errors import InputError
from onlstm_capsule.tables import labels as cells
from onlstm_capsule.tables.columns import column_key
from onlstm_capsule.tables.labels import NOT_LABELLED, label_key
from onlstm_capsule.tables.rows import Row, is_empty
from onlstm_capsule.tasks import Gold, Task

logger = logging.getLogger(__name__)

Label = TypeVar("Label")

# What the public corpora call the columns that hold a ready model's labels.
_OTHER_NAMES = {
    "hate": ("hs", "hate label", "label_gold"),
    "misogyny": ("misogynous",),
    "toxicity": ("toxic",),
}


@dataclass(frozen=True)
class Labelled(Generic[Label]):
    """The rows that have a label, each with its `gold`, and how many others there were."""

    rows: list[Row]
    gold: list[Label]
    unlabelled: int
    has_shares: bool


def keep_labelled(
    rows: Sequence[Row], read: Callable[[Row], Label | None], multi_label: bool = False
) -> Labelled[Label]:
    """`read` gives None for a row that is marked as not labelled. Those are counted aloud."""
    rows = with_omitted_cells(rows, multi_label)
    with cells.counting_shares() as shares:
        gold = cells.read_labelled(rows, read)
    kept = [(row, label) for row, label in zip(rows, gold, strict=True) if label is not None]
    if rows and not kept:
        raise InputError(f"{rows[0].place}: neither this row nor any other is labelled.")
    if unlabelled := len(rows) - len(kept):
        first = rows[gold.index(None)].place
        logger.warning("Not labelled, and left out: %s of the rows, from %s.", unlabelled, first)
    if shares:
        logger.warning("Some labels are raters' shares. A share of 0.5 or more is positive.")
    return Labelled([row for row, _ in kept], [y for _, y in kept], unlabelled, bool(shares))


def with_omitted_cells(rows: Sequence[Row], multi_label: bool) -> list[Row]:
    """A key that an object omits is not labelled, unless the file has no other way to say no."""
    columns: dict[str, list[object]] = {}
    for row in rows:
        for name, cell in row.cells.items():
            columns.setdefault(column_key(name), []).append(cell)
    fillings = {
        key: NOT_LABELLED if not multi_label or any(map(_says_no, column)) else None
        for key, column in columns.items()
        if len(column) < len(rows)
    }

    def filled(row: Row) -> Row:
        own = cells.keyed_cells(row)
        omitted = {key: cell for key, cell in fillings.items() if key not in own}
        return replace(row, cells={**row.cells, **omitted}) if omitted else row

    return [filled(row) for row in rows] if fillings else list(rows)


def _says_no(cell: object) -> bool:
    return is_empty(cell) or cell == [] or cells.as_flag(cell) == 0 or sounds_neutral(str(cell))


def read_gold(rows: Sequence[Row], task: Task, neutral: str | None = None) -> Labelled[Gold]:
    """`neutral` is how a multi-label file says that a row has no label."""
    return keep_labelled(rows, lambda row: cells.gold_label(row, task, neutral), task.multi_label)


def read_two_classes(
    rows: Sequence[Row], task: Task, label: str, neutral: str | None = None
) -> Labelled[Gold] | None:
    """Whether each row has `label`, one of a multi-label model's.

    None if the file gives all of the model's labels, and not two classes.
    """
    filled, key = with_omitted_cells(rows, multi_label=False), label_key(label)
    keys = [label_key(name) for name in task.labels]
    first, named = cells.keyed_cells(filled[0]), filled[0].label_columns
    if len(named) > 1 or (not named and {*keys} <= {*first}):
        return None
    own = (name for name in (key, *_OTHER_NAMES.get(key, ())) if name in first)
    column = named[0] if named else next(own, None) or cells.label_column(filled[0])
    if column is None and not filled[0].unnamed:
        return None

    def cell_of(row: Row) -> object:
        return cells.keyed_cells(row)[column] if column else row.unnamed[0]

    values = {label_key(cell_of(row)) for row in filled} - {NOT_LABELLED}
    if all(cells.as_flag(value) is not None for value in values):
        return keep_labelled(rows, lambda row: cells.read_flag(row, key, cell_of(row)))
    lists = any(isinstance(cell_of(row), list) or is_empty(cell_of(row)) for row in filled)
    if lists or len(values) > 2 or any({*cells.split_labels(v)} & {*keys} - {key} for v in values):
        return None
    names = sorted(values)
    index = neutral_by_name(names)
    harmless = label_key(neutral) if neutral else None if index is None else names[index]
    if harmless is None and key in values:
        harmless = next((name for name in names if name != key), "")
    if harmless is None or len(values - {harmless}) > 1:
        raise cells.no_neutral_label(f"{rows[0].place}: the file's labels", names)

    def read(row: Row) -> Gold | None:
        value = label_key(cell_of(row))
        return None if value == NOT_LABELLED else int(value != harmless)

    return keep_labelled(rows, read)
