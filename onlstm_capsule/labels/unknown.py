"""Which blank or missing cells mean not labelled, and which mean no."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from onlstm_capsule.errors import InputError
from onlstm_capsule.labels import cells
from onlstm_capsule.labels.cells import NOT_LABELLED
from onlstm_capsule.tables.columns import REVIEW_ORDER, column_key
from onlstm_capsule.tables.rows import Row, is_empty, keyed_cells

logger = logging.getLogger(__name__)

Label = TypeVar("Label")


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

    def can_say_no(column: list[object]) -> bool:
        return any(is_empty(cell) or cells.says_no(cell) for cell in column)

    fillings = {
        key: NOT_LABELLED if not multi_label or can_say_no(column) else None
        for key, column in columns.items()
        if len(column) < len(rows)
    }

    def filled(row: Row) -> Row:
        own = keyed_cells(row)
        omitted = {key: cell for key, cell in fillings.items() if key not in own}
        return replace(row, cells={**row.cells, **omitted}) if omitted else row

    return [filled(row) for row in rows] if fillings else list(rows)


def with_blanks_marked(
    rows: Sequence[Row], names: Iterable[str], neutral: str | None, always: bool = False
) -> list[Row]:
    """Where a file has a word or a 0 for harmless, a blank label is not labelled.

    So is one in a sheet that `review` wrote. `names` are the columns that may hold a label each.
    """
    if not rows:
        return []
    first = with_omitted_cells(rows, multi_label=False)[0]
    columns = {*first.label_columns} or {*names}.intersection(keyed_cells(first))
    with suppress(InputError):
        columns = columns or {cells.label_column(first) or ""}

    unknown = dict.fromkeys(columns, NOT_LABELLED)
    rows = [_with_cells(row, unknown) if _is_unannotated(row) else row for row in rows]

    def own(row: Row) -> dict[str, object]:
        return {name: cell for name, cell in row.cells.items() if column_key(name) in columns}

    always = always or REVIEW_ORDER in keyed_cells(first)
    saying_no = {
        column_key(name)
        for row in rows
        for name, cell in [*own(row).items(), *(("", cell) for cell in row.unnamed[:1])]
        if cells.says_no(cell, neutral)
    }
    if not (always or saying_no):
        return list(rows)

    def marked(row: Row) -> Row:
        blank = {name: NOT_LABELLED for name, cell in own(row).items() if is_empty(cell)}
        if len(blank) < len(own(row)):
            # Beside a cell that is filled in, a column of crosses has no other way to say no.
            blank = {name: cell for name, cell in blank.items() if column_key(name) in saying_no}
        unnamed = tuple(NOT_LABELLED if is_empty(cell) else cell for cell in row.unnamed)
        return replace(row, cells={**row.cells, **blank}, unnamed=unnamed)

    return [marked(row) for row in rows]


def _is_unannotated(row: Row) -> bool:
    """A task of Label Studio's that nobody did, or that was skipped."""
    own = keyed_cells(row)
    if isinstance(done := own.get("annotations"), list) and isinstance(own.get("data"), dict):
        return all(isinstance(one, dict) and one.get("was_cancelled") for one in done[:1])
    return "annotator" in own and "annotation_id" in own and is_empty(own["annotator"])


def _with_cells(row: Row, by_key: Mapping[str, object]) -> Row:
    kept = {name: cell for name, cell in row.cells.items() if column_key(name) not in by_key}
    return replace(row, cells={**kept, **by_key})
