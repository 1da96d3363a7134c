"""A file's gold labels, read against a model's."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from modeling_onlstm_capsule.labels import neutral_by_name, sounds_neutral
from onlstm_capsule.errors import InputError
from onlstm_capsule.tables import labels as cells
from onlstm_capsule.tables.columns import REVIEW_ORDER, column_key
from onlstm_capsule.tables.labels import NOT_LABELLED, label_key
from onlstm_capsule.tables.rows import Row, is_empty
from onlstm_capsule.tasks import Gold, Task

logger = logging.getLogger(__name__)

Label = TypeVar("Label")

# What the public corpora call the columns that hold a ready model's labels.
OTHER_NAMES = {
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
    if rows and REVIEW_ORDER in cells.keyed_cells(rows[0]):
        rows = blank_as_unlabelled(rows)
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


def blank_as_unlabelled(rows: Sequence[Row]) -> list[Row]:
    """For a sheet that may be only partly filled in."""

    def marked(row: Row) -> Row:
        column = cells.label_column(row)
        blank = [
            name for name, c in row.cells.items() if column_key(name) == column and is_empty(c)
        ]
        return replace(row, cells={**row.cells, **dict.fromkeys(blank, NOT_LABELLED)})

    return [marked(row) for row in rows]


def read_two_classes(
    rows: Sequence[Row], task: Task, label: str | None, neutral: str | None = None
) -> tuple[str | None, Labelled[Gold]] | None:
    """For a multi-label model: the label that a file's two classes are about, and who has it.

    Without `label`, it is the one that the file names, or else None for any. The whole result is
    None if the file gives all of the model's labels.
    """
    filled = with_omitted_cells(rows, multi_label=False)
    if REVIEW_ORDER in cells.keyed_cells(filled[0]):
        filled = blank_as_unlabelled(filled)
    names = {label_key(name): name for name in task.labels}
    first, named = cells.keyed_cells(filled[0]), filled[0].label_columns
    if len(named) > 1 or (not named and {*names} <= {*first}):
        return None
    own = {
        column: name
        for key, name in names.items()
        for column in (*OTHER_NAMES.get(key, ()), key)
        if column in (named or first) and label in (None, name)
    }
    if len(own) > 1 and label is None:
        raise InputError(
            f"{rows[0].place}: the file has only some labels. Choose one with --positive."
        )
    column = named[0] if named else next(reversed(own), None) or cells.label_column(filled[0])
    if column is None and not filled[0].unnamed:
        return None
    label = label or own.get(column or "")

    def cell_of(row: Row) -> object:
        return cells.keyed_cells(row)[column] if column else row.unnamed[0]

    values = {label_key(cell_of(row)) for row in filled} - {NOT_LABELLED}
    if all(cells.as_flag(value) is not None for value in values):
        return label, keep_labelled(
            rows, lambda row: cells.read_flag(row, column or "the label", cell_of(row))
        )
    if len(values) > 2 or any(isinstance(c := cell_of(row), list) or is_empty(c) for row in filled):
        return None
    listed = {label_key(name) for value in values for name in cells.split_labels(value)} & {*names}
    if (
        label is None
        and len(listed) == 1
        and not any(cells.means_no_label(v, [*names], neutral) for v in values)
        and any(map(sounds_neutral, values))
    ):
        # Such as hate and not_hate.
        label = names[min(listed)]
    if listed - {label_key(label)}:
        return None
    harmless = _harmless_class(sorted(values), label, neutral, rows[0].place)

    def read(row: Row) -> Gold | None:
        value = label_key(cell_of(row))
        return None if value == NOT_LABELLED else int(value != harmless)

    return label, keep_labelled(rows, read)


def _harmless_class(values: list[str], label: str | None, neutral: str | None, place: str) -> str:
    index = neutral_by_name(values)
    harmless = label_key(neutral) if neutral else None if index is None else values[index]
    if harmless is None and label_key(label) in values:
        harmless = next((value for value in values if value != label_key(label)), "")
    if harmless is None or len({*values} - {harmless}) > 1:
        raise cells.no_neutral_label(f"{place}: the file's labels", values)
    return harmless
