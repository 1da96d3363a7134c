"""The gold labels of rows."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar

from onlstm_capsule.errors import InputError
from onlstm_capsule.tables.columns import column_key, list_columns, only_usual_column
from onlstm_capsule.tables.rows import Row, as_text, is_empty
from onlstm_capsule.tasks import SHARED_TASKS, Gold, Task

MAX_FAULTS_SHOWN = 10
LABEL_SEPARATORS = re.compile("[|;,]")
_NEUTRAL = re.compile(
    "(not|non|no)[ _-].+|ok|0|no|false|falso|none|nessun[oa]|neutral|neutr[oa]|neutrale|normale?"
    "|clean|pulito|safe|harmless|innocuo|acceptable|accettabile|approved|approvato|civile"
)
_FLAGS = {
    **dict.fromkeys(("0", "false", "falso", "no"), 0),
    **dict.fromkeys(("1", "true", "vero", "yes", "sì", "si", "x"), 1),
}

Result = TypeVar("Result")


def label_key(cell: object) -> str:
    """A label without its letter case and stray spaces, or the ".0" that pandas gives numbers."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", column_key(as_text(cell)))


def sounds_neutral(label: str) -> bool:
    return _NEUTRAL.fullmatch(label_key(label)) is not None


def keyed_cells(row: Row) -> dict[str, Any]:
    return {column_key(name): cell for name, cell in row.cells.items()}


def label_column(row: Row) -> str | None:
    """The key of the one column that names the row's labels, if there is one."""
    if row.label_columns:
        return row.label_columns[0] if len(row.label_columns) == 1 else None
    return only_usual_column(keyed_cells(row), "label", row.place)


def split_labels(cell: object) -> list[str]:
    """The labels in a list, or in a cell that parts them with |, ; or a comma."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        with suppress(ValueError):
            cell = json.loads(cell.replace("'", '"'))
    parts = cell if isinstance(cell, list) else LABEL_SEPARATORS.split(as_text(cell))
    return [as_text(part).strip() for part in parts if not is_empty(part)]


def read_flag(row: Row, column: str, cell: object) -> int:
    if label_key(cell) not in _FLAGS:
        raise InputError(f"{row.place}: {column} must be 0 or 1, got {as_text(cell)[:40]!r}.")
    return _FLAGS[label_key(cell)]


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
    if len({fault.rpartition(": ")[2] for fault in faults}) == 1 and not results:
        raise InputError(faults[0])
    if hidden := faults[MAX_FAULTS_SHOWN:]:
        faults = [*faults[:MAX_FAULTS_SHOWN], f"And {len(hidden):,} more rows."]
    if faults:
        raise InputError("\n".join(faults))
    return results


def gold_label(row: Row, task: Task) -> Gold:
    return _gold_flags(row, task) if task.multi_label else gold_class(row, task)


def gold_class(row: Row, task: Task) -> int:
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


def _no_gold(row: Row, needed: str) -> InputError:
    return InputError(
        f"{row.place}: no gold label. This model needs {needed}. "
        f"Name it with --label-column. {list_columns(list(row.cells))}"
    )


def _flagged_class(row: Row, cells: dict[str, Any], task: Task) -> int:
    if {*cells} == {*task.columns}:
        cells = {column: cells[column] for column in task.columns}
    values = tuple(read_flag(row, column, cell) for column, cell in cells.items())
    classes = list(zip(*task.columns.values(), strict=True))
    if values not in classes:
        found = ", ".join(f"{c}={v}" for c, v in zip(cells, values, strict=True))
        raise InputError(f"{row.place}: no class has {found}. Is this file for another task?")
    return classes.index(values)


def _named_class(row: Row, cell: object, task: Task) -> int:
    classes = {label_key(label): index for index, label in enumerate(task.labels)}
    # Only the shared tasks' classes have numbers that everyone agrees on.
    if task in SHARED_TASKS:
        classes |= {str(index): index for index in range(len(task.labels))}
        classes |= _FLAGS if len(task.labels) == 2 else {}
    if label_key(cell) not in classes:
        raise InputError(
            f"{row.place}: the label {as_text(cell)[:40]!r} is not one of {', '.join(task.labels)}."
        )
    return classes[label_key(cell)]


def _gold_flags(row: Row, task: Task) -> tuple[int, ...]:
    """From a column for each label, where an empty cell is 0, or from a column that lists them."""
    cells, keys = keyed_cells(row), [label_key(label) for label in task.labels]
    if {*keys} <= {*(row.label_columns or cells)}:
        return tuple(0 if is_empty(cells[k]) else read_flag(row, k, cells[k]) for k in keys)
    if (column := label_column(row)) is None:
        raise _no_gold(row, f"a column for each of {', '.join(task.labels)}, or one to list them")
    names = split_labels(cells[column])
    if len(names) == 1 and label_key(names[0]) not in keys and sounds_neutral(names[0]):
        names = []
    present = {_named_class(row, name, task) for name in names}
    return tuple(int(index in present) for index in range(len(keys)))
