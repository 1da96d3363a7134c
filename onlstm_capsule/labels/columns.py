"""Which of a table's columns hold its labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.cells import OMITTED, denied_label
from onlstm_capsule.labels.names import names_of
from onlstm_capsule.labels.tasks import SHARED_TASKS, Task
from onlstm_capsule.tables import columns
from onlstm_capsule.tables.columns import NOT_LABELLED, column_key
from onlstm_capsule.tables.rows import Row, is_empty, keyed_cells

# Whole names only, since "pubblicità" and "da approvare" are no approvals.
_APPROVAL = re.compile(
    "(is )?(approvat[oaie]|approved|accettat[oaie]|accepted|pubblicat[oaie]|published"
    "|ammess[oaie]|allowed)"
)


class NoGold(InputError):
    """The file has no column of labels."""


@dataclass(frozen=True)
class LabelColumns:
    """Each label column's cells, one for each row, under the file's own name for it."""

    by_name: dict[str, list[object]]
    is_feedback: bool
    is_review_sheet: bool


def is_approval(name: str) -> bool:
    """Tell whether a yes in a column of this name means that a comment is harmless."""
    words = re.sub(r"[_-]", " ", column_key(name))
    return _APPROVAL.fullmatch(words) is not None or denied_label(name) is not None


def find_label_columns(rows: Sequence[Row], task: Task | None) -> LabelColumns:
    """Take the columns that the user named, or else those that their names point to."""
    names = {column_key(name): name for row in reversed(rows) for name in row.cells}
    first, is_timed = rows[0], columns.DECIDED_AT in names
    keys = list(first.label_columns) or _usual_keys(list(names), first.place, task)
    is_feedback = is_timed and (columns.LABELS_BEHIND in names or "community" in names or not keys)
    is_feedback &= not any(
        is_approval(key) or columns.usual_columns([key], "label") for key in keys
    )
    if is_feedback and not first.label_columns:
        keys = [key for key in names if key not in columns.FEEDBACK_COLUMNS]
    by_name: dict[str, list[object]] = {names.get(key, key): [] for key in keys}
    for row_cells in map(keyed_cells, rows):
        for key, cells in zip(keys, by_name.values(), strict=True):
            cells.append(
                NOT_LABELLED if _is_unannotated(row_cells) else row_cells.get(key, OMITTED)
            )
    if not keys and first.unnamed:
        unnamed = list(task.columns) if task and task in SHARED_TASKS else [""]
        if len(first.unnamed) >= len(unnamed):
            padded = [[*row.unnamed, *[None] * len(unnamed)] for row in rows]
            by_name = {name: [cells[i] for cells in padded] for i, name in enumerate(unnamed)}
    return LabelColumns(by_name, is_feedback, columns.REVIEW_ORDER in names)


def label_column(keys: Sequence[str], place: str) -> str | None:
    """Give the key of the one column with a usual name for labels, if there is one."""
    if not columns.is_scored(keys):
        return columns.only_usual_column(keys, "label", place)
    # Here `label` is a model's own answer, and the file's was renamed if it had that name.
    given = {key.removeprefix("input_"): key for key in keys if key not in ("label", "labels")}
    scored_twice = any(key.startswith("input_score") for key in keys)
    if scored_twice or (gold_key := columns.only_usual_column(given, "label", place)) is None:
        raise NoGold(
            f"{place}: this file was written by predict, so its column label holds a model's "
            "answers. Name the gold column with --label-column: label, if you corrected it."
        )
    return given[gold_key]


def no_labels(row: Row, task: Task | None) -> NoGold:
    """Make the error for a table in which no column of labels was found."""
    needed = "a column named label, etichetta, classe or the like"
    if task and (task.multi_label or task in SHARED_TASKS):
        needed += f", or a 0/1 column for {' and '.join(task.columns) or 'any of its labels'}"
    return NoGold(
        f"{row.place}: no gold label. This needs {needed}. "
        f"Name it with --label-column. {columns.list_columns(list(row.cells))}"
    )


def _usual_keys(keys: list[str], place: str, task: Task | None) -> list[str]:
    if columns.LABELLED_BY in keys:
        return [k for k in keys if k not in ("id", "text", columns.SAMPLE, columns.LABELLED_BY)]
    if task and task in SHARED_TASKS and {*task.columns} <= {*keys}:
        return list(task.columns)
    labels = task.labels if task else ()
    found = (next((name for name in names_of(label) if name in keys), None) for label in labels)
    named = [key for key in found if key]
    # Beside a column of labels, a review sheet's other columns are only context.
    if named and columns.REVIEW_ORDER not in keys and (len(named) > 1 or columns.is_scored(keys)):
        return named
    if column := label_column(keys, place):
        return [column]
    return named or [key for key in keys if _APPROVAL.fullmatch(key)][:1]


def _is_unannotated(cells: dict[str, object]) -> bool:
    """A task of Label Studio's that nobody did, or that was skipped."""
    if isinstance(done := cells.get("annotations"), list) and isinstance(cells.get("data"), dict):
        return all(isinstance(one, dict) and one.get("was_cancelled") for one in done[:1])
    return "annotator" in cells and "annotation_id" in cells and is_empty(cells["annotator"])
