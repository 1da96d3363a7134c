"""The labels of a user's own table, which can be anything."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

from modeling_onlstm_capsule.labels import neutral_by_name
from onlstm_capsule.errors import InputError
from onlstm_capsule.labels import cells
from onlstm_capsule.labels.cells import NOT_LABELLED
from onlstm_capsule.labels.names import label_key, means_no_label, no_neutral_label
from onlstm_capsule.labels.tasks import Gold, Task, task_for
from onlstm_capsule.labels.unknown import Labelled, keep_labelled, with_omitted_cells
from onlstm_capsule.tables.columns import column_key, list_columns
from onlstm_capsule.tables.rows import Row, as_text, is_empty, keyed_cells


def label_rows(
    rows: Sequence[Row],
    neutral: str | None,
    multi_label: bool | None = None,
    allow_lists: bool = False,
) -> tuple[Task, list[Row], list[Gold]]:
    """The task that the table sets, its labelled rows, and their labels.

    With `allow_lists`, a cell such as "a|b" makes it multi-label, and is no error.
    """
    in_columns, is_given = len(rows[0].label_columns) > 1, multi_label is not None
    if multi_label is None:
        filled = () if in_columns else map(label_cell, with_omitted_cells(rows, multi_label=False))
        multi_label = in_columns or any(
            isinstance(c, list) or (allow_lists and "|" in str(c)) for c in filled
        )
    if in_columns and not multi_label:
        raise InputError("Several label columns make multi-label data, which the recipe turns off.")
    named = keep_labelled(rows, _label_names, True) if multi_label else _class_names(rows, neutral)
    if not (is_given or multi_label):
        _refuse_joined_labels(named.rows, [name for (name,) in named.gold])
    task = _find_task(named.gold, multi_label, neutral, rows[0].label_columns if in_columns else ())
    gold = [_gold(row, names, task) for row, names in zip(named.rows, named.gold, strict=True)]
    return task, named.rows, gold


def _class_names(rows: Sequence[Row], neutral: str | None) -> Labelled[list[str]]:
    """A column of numbers from 0 to 1 holds raters' shares."""
    values = {label_key(label_cell(row)) for row in with_omitted_cells(rows, multi_label=False)}
    others = values - {"0", "1", "", NOT_LABELLED}
    are_shares = bool(others) and all(cells.is_share(value) for value in others)

    def read(row: Row) -> list[str] | None:
        name = _label_name(row)
        if label_key(name) == NOT_LABELLED != label_key(neutral):
            return None
        return [str(cells.as_flag(name)) if are_shares else name]

    return keep_labelled(rows, read)


def _gold(row: Row, names: Sequence[str], task: Task) -> Gold:
    keys, own = [label_key(label) for label in task.labels], set(map(label_key, names))
    if not task.multi_label:
        return keys.index(own.pop())
    unknown = {k for k, cell in keyed_cells(row).items() if label_key(cell) == NOT_LABELLED}
    return tuple(None if key in unknown & {*row.label_columns} else int(key in own) for key in keys)


def label_cell(row: Row) -> object:
    if column := cells.label_column(row):
        return keyed_cells(row)[column]
    if row.unnamed:
        return row.unnamed[0]
    raise InputError(
        f"{row.place}: no column is named label, etichetta, classe or the like. "
        f"Name it with --label-column. {list_columns(list(row.cells))}"
    )


def _label_name(row: Row) -> str:
    if is_empty(cell := label_cell(row)):
        raise InputError(f"{row.place}: the label is empty.")
    if isinstance(cell, list | dict):
        raise InputError(f"{row.place}: the label is not one name. For lists, pass --multi-label.")
    return as_text(cell)


def _label_names(row: Row) -> list[str] | None:
    keyed = keyed_cells(row)
    own = [keyed[key] for key in row.label_columns] or [label_cell(row)]
    if all(label_key(cell) == NOT_LABELLED for cell in own):
        return None
    if len(own) == 1:
        return cells.split_labels(own[0])
    return [
        name
        for name, cell in row.cells.items()
        if column_key(name) in row.label_columns
        and not is_empty(cell)
        and cells.read_flag(row, name, cell)
    ]


def _refuse_joined_labels(rows: Sequence[Row], names: Sequence[str]) -> None:
    known = set(map(label_key, names))
    for row, name in zip(rows, names, strict=True):
        parts = cells.split_labels(name)
        if len(parts) > 1 and known.intersection(map(label_key, parts)):
            raise InputError(
                f"{row.place}: {name[:40]!r} looks like several labels. Pass --multi-label "
                "if it is, or --single-label if it is one."
            )


def _find_task(
    names: Sequence[Sequence[str]], multi_label: bool, neutral: str | None, columns: Sequence[str]
) -> Task:
    """Labels take their commonest spelling. The neutral one is first, then the rest by name."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for name in (name for row in names for name in row):
        key, spelling = label_key(name), " ".join(unicodedata.normalize("NFC", name).split())
        spellings[key][spelling if spelling.casefold() == key else key] += 1
    keys = sorted(spellings)
    if neutral is not None and label_key(neutral) not in keys:
        raise InputError(f"--neutral-label {neutral} is not one of {', '.join(keys[:20])}.")
    if multi_label:
        # Alone in its cells, a label such as "ok" is a way of writing none.
        joined = {label_key(name) for row in names if len(row) > 1 for name in row}
        if neutral is not None and label_key(neutral) in joined:
            raise InputError(f"--neutral-label {neutral} stands beside other labels in some rows.")
        alone = [key for key in keys if key not in joined and (neutral or not columns)]
        none = [key for key in alone if means_no_label(key, keys, neutral)]
        keys = [key for key in keys if key not in none]
    elif len(keys) > 1:
        index = neutral_by_name(keys) if neutral is None else keys.index(label_key(neutral))
        if index is None:
            raise no_neutral_label("The table's labels", keys)
        keys.insert(0, keys.pop(index))
    if len(keys) < (1 if columns else 2):
        raise InputError(f"Training needs two labels or more. Found: {', '.join(keys) or 'none'}.")
    # Among spellings that are as common as each other, lower case sorts last and wins.
    labels = [max((n, name) for name, n in spellings[key].items())[1] for key in keys]
    return task_for(labels, multi_label)
