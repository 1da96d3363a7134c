"""The gold labels of rows."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypeVar

from modeling_onlstm_capsule.labels import sounds_neutral
from onlstm_capsule.errors import InputError
from onlstm_capsule.tables.columns import column_key, is_scored, list_columns, only_usual_column
from onlstm_capsule.tables.rows import Row, as_text, is_empty
from onlstm_capsule.tasks import SHARED_TASKS, Gold, Task

MAX_FAULTS_SHOWN = 10
LABEL_SEPARATORS = re.compile("[|;,]")
NOT_LABELLED = "-1"
_SHARE = re.compile(r"0?[.,]\d+(e-\d+)?|\d([.,]\d+)?e-\d+")
_FLAGS = {
    **dict.fromkeys(("0", "false", "falso", "no"), 0),
    **dict.fromkeys(("1", "true", "vero", "yes", "sì", "si", "x"), 1),
}

_shares: ContextVar[list[str]] = ContextVar("shares")

Result = TypeVar("Result")


class NoGold(InputError):
    """The file has no column of labels."""


def label_key(cell: object) -> str:
    """A label without its letter case and stray spaces, or the ".0" that pandas gives numbers."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", column_key(as_text(cell)))


def no_neutral_label(whose: str, labels: Sequence[str]) -> InputError:
    shown = ", ".join(repr(label[:40]) for label in labels[:20])
    return InputError(
        f"{whose} are {shown}, and their names do not tell which one is harmless. "
        "Name it with --neutral-label LABEL."
    )


def keyed_cells(row: Row) -> dict[str, Any]:
    return {column_key(name): cell for name, cell in row.cells.items()}


def label_column(row: Row) -> str | None:
    """The key of the one column that names the row's labels, if there is one."""
    if row.label_columns:
        return row.label_columns[0] if len(row.label_columns) == 1 else None
    keys = list(keyed_cells(row))
    if not is_scored(keys):
        return only_usual_column(keys, "label", row.place)
    # Here `label` is a model's own answer, and the file's was renamed if it had that name.
    given = {key.removeprefix("input_"): key for key in keys if key not in ("label", "labels")}
    scored_twice = any(key.startswith("input_score") for key in keys)
    if scored_twice or (own := only_usual_column(given, "label", row.place)) is None:
        raise NoGold(
            f"{row.place}: this file was written by predict, so its column label holds a model's "
            "answers. Name the gold column with --label-column: label, if you corrected it."
        )
    return given[own]


def split_labels(cell: object) -> list[str]:
    """The labels in a list, or in a cell that parts them with |, ; or a comma."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        with suppress(ValueError):
            cell = json.loads(cell.replace("'", '"'))
    parts = cell if isinstance(cell, list) else LABEL_SEPARATORS.split(as_text(cell))
    return [as_text(part).strip() for part in parts if not is_empty(part)]


def is_share(cell: object) -> bool:
    return _SHARE.fullmatch(label_key(cell)) is not None


def as_flag(cell: object) -> int | None:
    """0 or 1 for a no or a yes, and for the share of raters who said yes. Else None."""
    if _SHARE.fullmatch(key := label_key(cell)) is None:
        return _FLAGS.get(key)
    _shares.get([]).append(key)
    return int(float(key.replace(",", ".")) >= 0.5)


@contextmanager
def counting_shares() -> Iterator[list[str]]:
    """The shares that `as_flag` rounds within the block, so that the user can be told."""
    shares: list[str] = []
    token = _shares.set(shares)
    try:
        yield shares
    finally:
        _shares.reset(token)


def read_flag(row: Row, column: str, cell: object) -> int | None:
    """None for a cell that is marked as not labelled."""
    if (flag := as_flag(cell)) is None and label_key(cell) != NOT_LABELLED:
        raise InputError(f"{row.place}: {column} must be 0 or 1, got {as_text(cell)[:40]!r}.")
    return flag


def read_labelled(rows: Iterable[Row], read: Callable[[Row], Result]) -> list[Result]:
    """Apply `read` to each row. Unusable rows are reported together, for one round of mending."""
    results, faults = [], []
    for row in rows:
        try:
            if not row.text.strip():
                raise InputError(f"{row.place}: the text is empty.")
            results.append(read(row))
        except InputError as error:
            faults.append(str(error))
            kind = type(error)
    if len({fault.rpartition(": ")[2] for fault in faults}) == 1 and not results:
        raise kind(faults[0])
    if hidden := faults[MAX_FAULTS_SHOWN:]:
        faults = [*faults[:MAX_FAULTS_SHOWN], f"And {len(hidden):,} more rows."]
    if faults:
        raise InputError("\n".join(faults))
    return results


def gold_label(row: Row, task: Task, neutral: str | None = None) -> Gold | None:
    """None for a row that is marked as not labelled."""
    return _gold_flags(row, task, neutral) if task.multi_label else gold_class(row, task)


def gold_class(row: Row, task: Task) -> int | None:
    """The row's class, from the organisers' 0/1 columns or from a column of labels."""
    cells = dict(zip(task.columns, row.unnamed, strict=False)) | keyed_cells(row)
    columns = row.label_columns or tuple(task.columns)
    has_flags = len(columns) == len(task.columns) and {*columns} <= {*cells}
    # One named column may hold the labels' names as well as 0 and 1.
    if task in SHARED_TASKS and has_flags and len(row.label_columns) != 1:
        return _flagged_class(row, {column: cells[column] for column in columns}, task)
    if column := label_column(row):
        return _named_class(row, cells[column], task)
    if len(row.label_columns) > 1:
        raise InputError(f"{row.place}: this model gives one label, so give one --label-column.")
    if row.unnamed and task not in SHARED_TASKS:
        return _named_class(row, row.unnamed[0], task)
    official = f"the column {' and '.join(task.columns)}, or " if task in SHARED_TASKS else ""
    raise _no_gold(row, f"{official}a label column with one of {', '.join(task.labels)}")


def _no_gold(row: Row, needed: str) -> NoGold:
    return NoGold(
        f"{row.place}: no gold label. This model needs {needed}. "
        f"Name it with --label-column. {list_columns(list(row.cells))}"
    )


def _flagged_class(row: Row, cells: dict[str, Any], task: Task) -> int | None:
    if {*cells} == {*task.columns}:
        cells = {column: cells[column] for column in task.columns}
    values = tuple(read_flag(row, column, cell) for column, cell in cells.items())
    if None in values:
        return None
    classes = list(zip(*task.columns.values(), strict=True))
    if values not in classes:
        found = ", ".join(f"{c}={v}" for c, v in zip(cells, values, strict=True))
        raise InputError(f"{row.place}: no class has {found}. Is this file for another task?")
    return classes.index(values)


def _named_class(row: Row, cell: object, task: Task) -> int | None:
    classes = {label_key(label): index for index, label in enumerate(task.labels)}
    # Only the shared tasks' classes have numbers that everyone agrees on.
    if task in SHARED_TASKS:
        classes |= {str(index): index for index in range(len(task.labels))}
    if (key := label_key(cell)) in classes or key == NOT_LABELLED:
        return classes.get(key)
    if len(task.labels) == 2 and {"0", "1"} <= {*classes} and (flag := as_flag(cell)) is not None:
        return classes[str(flag)]
    advice = " Pair it with one by --map."
    raise InputError(
        f"{row.place}: the label {as_text(cell)[:40]!r} is not one of "
        f"{', '.join(task.labels)}.{advice}"
    )


def _gold_flags(row: Row, task: Task, neutral: str | None) -> Gold | None:
    """From a column for each label, where an empty cell is 0, or from a column that lists them."""
    cells, keys = keyed_cells(row), [label_key(label) for label in task.labels]
    if {*keys} <= {*(row.label_columns or cells)}:
        flags = tuple(0 if is_empty(cells[k]) else read_flag(row, k, cells[k]) for k in keys)
        return None if {*flags} == {None} else flags
    if (column := label_column(row)) is None:
        needed = f"a column for each of {', '.join(task.labels)}, one to list them"
        raise _no_gold(row, f"{needed}, or a column of two classes")
    names = split_labels(cells[column])
    if (
        len(names) == 1
        and label_key(names[0]) not in keys
        and means_no_label(names[0], keys, neutral)
    ):
        names = []
    present = {_named_class(row, name, task) for name in names}
    return None if None in present else tuple(int(index in present) for index in range(len(keys)))


def means_no_label(name: str, keys: Sequence[str], neutral: str | None) -> bool:
    """Whether `name`, alone in a multi-label cell, is a way of writing none.

    "not_hate" is not, where hate is one label of several: it says nothing of the others.
    """
    key = label_key(name)
    if neutral is not None and key == label_key(neutral):
        return True
    denied = re.sub("^(not|non|no)[ _-]?", "", key)
    return sounds_neutral(key) and not (denied in keys and denied != key and len(keys) > 1)
