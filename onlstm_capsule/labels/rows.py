"""One row's gold label, read against a model's labels."""

from typing import Any

from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.cells import (
    NOT_LABELLED,
    NoGold,
    as_flag,
    label_column,
    read_flag,
    split_labels,
)
from onlstm_capsule.labels.names import label_key, means_no_label, names_of
from onlstm_capsule.labels.tasks import SHARED_TASKS, Gold, Task
from onlstm_capsule.tables.columns import list_columns
from onlstm_capsule.tables.rows import Row, as_text, is_empty, keyed_cells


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


def flag_columns(row: Row, task: Task) -> dict[int, str]:
    """By the label's index. One column among several labels holds two classes, and is none."""
    given = row.label_columns or keyed_cells(row)
    found = {
        index: name
        for index, label in enumerate(task.labels)
        for name in reversed(names_of(label))
        if name in given
    }
    return found if len(found) >= min(2, len(task.labels)) else {}


def _gold_flags(row: Row, task: Task, neutral: str | None) -> Gold | None:
    """From a column for each label, where an empty cell is 0, or from a column that lists them."""
    cells, keys = keyed_cells(row), [label_key(label) for label in task.labels]
    if columns := flag_columns(row, task):
        read = {
            i: 0 if is_empty(cells[k]) else read_flag(row, k, cells[k]) for i, k in columns.items()
        }
        flags = tuple(map(read.get, range(len(keys))))
        return None if {*flags} == {None} else flags
    if (column := label_column(row)) is None:
        needed = f"a 0/1 column for each of {', '.join(task.labels)}, one to list them"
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
