"""What one cell says: yes, no, not labelled, or the names of some labels."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

from modeling_onlstm_capsule.labels import sounds_neutral
from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.names import label_key
from onlstm_capsule.labels.tasks import Gold, Task
from onlstm_capsule.tables.columns import is_scored, only_usual_column
from onlstm_capsule.tables.rows import Row, as_text, is_empty, keyed_cells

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
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell if '"' in cell else cell.replace("'", '"'))
    if isinstance(cell, dict) and isinstance(cell.get("choices"), list):
        cell = cell["choices"]  # As Label Studio writes several.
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


def is_unlabelled(cell: object) -> bool:
    return label_key(cell) == NOT_LABELLED


def says_no(cell: object, neutral: str | None = None) -> bool:
    """A 0 or a word for harmless. An empty cell is neither."""
    if isinstance(cell, list):
        return all(says_no(own, neutral) for own in cell)
    key = label_key(cell)
    is_word = sounds_neutral(key) or (neutral is not None and key == label_key(neutral))
    return is_word or _FLAGS.get(key) == 0 or (is_share(key) and float(key.replace(",", ".")) < 0.5)


def predicted_label(cell: str, task: Task) -> Gold | None:
    """From a run's file of predictions. None where the cell is not of this task."""
    if not task.multi_label:
        return task.labels.index(cell) if cell in task.labels else None
    # Joining again, and not splitting, since a label's own name may hold a bar.
    flags = tuple(int(f"|{label}|" in f"|{cell}|") for label in task.labels)
    given = (label for label, flag in zip(task.labels, flags, strict=True) if flag)
    return flags if "|".join(given) == cell else None
