"""The shapes that a table's labels come in, and finding which of them a table has."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from onlstm_capsule.errors import InputError
from onlstm_capsule.labels import cells
from onlstm_capsule.labels.cells import FlagColumns
from onlstm_capsule.labels.columns import LabelColumns, is_approval, no_labels
from onlstm_capsule.labels.matrix import Annotation
from onlstm_capsule.labels.names import IDENTITY_LABELS, find_label, label_key, names_of
from onlstm_capsule.labels.tasks import SHARED_TASKS, Task
from onlstm_capsule.tables.columns import LABELS_BEHIND, usual_columns
from onlstm_capsule.tables.rows import Row, as_text, keyed_cells

# For a column of yes and no whose own name says nothing.
UNNAMED_LABEL = "harmful"


@dataclass(frozen=True)
class Vocabulary:
    """The labels of the model at hand, if there is one, and what the user says of a file's."""

    task: Task | None = None
    harmful: Sequence[str] = ()
    neutral: str | None = None
    positive: str | None = None
    multi_label: bool | None = None

    @property
    def has_classes(self) -> bool:
        """Whether the model's labels exclude each other."""
        return self.task is not None and not self.task.multi_label

    def own_name(self, column: str) -> str | None:
        """Give the model's label that a column is named after."""
        return next((label for label in self.harmful if label_key(column) in names_of(label)), None)

    def rejected_for(self, otherwise: str = UNNAMED_LABEL) -> str:
        """Give the label that a rejection without a reason teaches."""
        if self.positive or len(self.harmful) == 1:
            return self.positive or self.harmful[0]
        return "toxicity" if self.task is None or self.own_name("toxicity") else otherwise


@dataclass(frozen=True)
class Schema:
    """How to read each row of one table. `read` takes the row and its label cells."""

    read: Callable[[Row, dict[str, object]], Annotation]
    is_multi_label: bool = False
    # Of a lone yes-or-no column: its words for harmless and harmful, and whether they are sure.
    words: tuple[str, str] | None = None
    is_unsettled: bool = False


def infer_schema(columns: LabelColumns, first: Row, vocabulary: Vocabulary) -> Schema:
    """Find a table's shape from all its label cells, so that every command reads it alike."""
    task, by_name = vocabulary.task, columns.by_name
    if columns.is_feedback:
        return Schema(lambda row, row_cells: _decision(row, row_cells, vocabulary))
    if not by_name:
        raise no_labels(first, task)
    if task and task in SHARED_TASKS and 1 < len(by_name) == len(task.columns):
        return _class_columns(columns, task, vocabulary)
    if len(by_name) > 1:
        if vocabulary.has_classes and not all(map(vocabulary.own_name, by_name)) and first.unnamed:
            raise no_labels(first, task)
        return _flag_columns(columns, first, vocabulary)
    ((name, column),) = by_name.items()
    values = {label_key(c) for c in column if not cells.is_blank(c) and not cells.is_unlabelled(c)}
    classes = map(label_key, task.labels if task and vocabulary.has_classes else ())
    are_classes = values <= {*classes} and not is_approval(name)
    is_neutral_a_flag = vocabulary.neutral is None or not cells.is_unlabelled(vocabulary.neutral)
    if is_neutral_a_flag and not are_classes and None not in map(cells.as_flag, values):
        return _yes_or_no(columns, name, values, vocabulary)
    return _names(columns, name, first, vocabulary)


def _flag_columns(columns: LabelColumns, first: Row, vocabulary: Vocabulary) -> Schema:
    """A column for each label. It says nothing of the labels that have none."""
    if approvals := [name for name in columns.by_name if is_approval(name)]:
        raise InputError(
            f"{first.place}: a yes in {approvals[0]} is no harm. "
            "Give it as the only --label-column."
        )
    flags = FlagColumns(columns.by_name, columns.is_review_sheet)

    def read(row: Row, row_cells: dict[str, object]) -> Annotation:
        known = flags.read(row, row_cells)
        return Annotation(row, {vocabulary.own_name(k) or k: flag for k, flag in known.items()})

    return Schema(read, is_multi_label=True)


def _class_columns(columns: LabelColumns, task: Task, vocabulary: Vocabulary) -> Schema:
    """The organisers' columns, which together give one class."""
    classes = dict(zip(zip(*task.columns.values(), strict=True), task.labels, strict=True))
    keys = {label_key(name): name for name in columns.by_name}
    names = (
        [keys[key] for key in task.columns]
        if keys.keys() == task.columns.keys()
        else [*keys.values()]
    )
    flags = FlagColumns(columns.by_name, blank_is_unknown=True)

    def read(row: Row, row_cells: dict[str, object]) -> Annotation:
        if len(known := flags.read(row, row_cells)) < len(names):
            return Annotation(row)
        if (label := classes.get(tuple(known[name] for name in names))) is None:
            found = ", ".join(f"{name}={known[name]}" for name in names)
            raise InputError(f"{row.place}: no class has {found}. Is this file for another task?")
        is_harmful = label in vocabulary.harmful
        return Annotation(row, {label: 1}) if is_harmful else Annotation(row, harmless_as=label)

    return Schema(read)


def _yes_or_no(
    columns: LabelColumns, name: str, values: set[str], vocabulary: Vocabulary
) -> Schema:
    """One column of yes and no. Its direction comes from its name or from the user, never else."""
    own_name, said = vocabulary.own_name(name), cells.as_flag(vocabulary.neutral)
    harmless = int(is_approval(name) if said is None else said)
    is_usual = usual_columns([label_key(name).removeprefix("input_")], "label")
    if harmless:
        label = vocabulary.rejected_for()
    elif is_usual or re.fullmatch(r"(column_\d+)?", name) or own_name or vocabulary.positive:
        only = vocabulary.harmful[0] if len(vocabulary.harmful) == 1 else UNNAMED_LABEL
        label = vocabulary.positive or own_name or only
    else:
        label = name
    spelt = {cells.as_flag(value): value for value in sorted(values) if not cells.is_share(value)}
    words = spelt.get(harmless, str(harmless)), spelt.get(1 - harmless, str(1 - harmless))
    flags = FlagColumns(columns.by_name, columns.is_review_sheet or bool(harmless))

    def read(row: Row, row_cells: dict[str, object]) -> Annotation:
        if (flag := flags.read(row, row_cells).get(name)) is None:
            return Annotation(row)
        if harmless and flag:
            return Annotation(row, {label: 0}, harmless_as=words[0])
        return Annotation(row, {label: int(flag != harmless)}, is_rejection=bool(harmless))

    return Schema(read, words=words, is_unsettled=said is None and not harmless)


def _names(columns: LabelColumns, name: str, first: Row, vocabulary: Vocabulary) -> Schema:
    """One column of labels' names.

    Where a cell lists several, a row lacks those of the column's labels that it does not list.
    Where each cell picks one, and always in a review sheet, the others stay unknown.
    """
    column = [cell for cell in columns.by_name[name] if not cells.is_blank(cell)]
    is_list = _holds_lists(column, first, vocabulary)
    task, neutral = vocabulary.task, vocabulary.neutral
    # Only the shared tasks' classes have numbers that everyone agrees on.
    numbered = dict(enumerate(task.labels)) if task and task in SHARED_TASKS else {}

    def names_in(cell: object) -> list[str]:
        names = cells.split_labels(cell) if is_list else [as_text(cell).strip()]
        return [next((v for k, v in numbered.items() if str(k) == label_key(n)), n) for n in names]

    used = {
        label_key(n): n for c in column if not cells.is_unlabelled(c, neutral) for n in names_in(c)
    }
    denials = _denials(list(used), vocabulary)
    harms = [spelling for key, spelling in used.items() if key not in denials]
    if vocabulary.positive and len(harms) > 1:
        raise InputError(f"{first.place}: --positive names the label of two classes. Use --map.")
    is_complete = is_list and not columns.is_review_sheet
    blank_is_no = is_complete and "" not in denials.values() and [] not in column

    def read(row: Row, row_cells: dict[str, object]) -> Annotation:
        cell = row_cells[name]
        if cells.is_unlabelled(cell, neutral) or (cells.is_blank(cell) and not blank_is_no):
            return Annotation(row)
        names = [] if cells.is_blank(cell) else names_in(cell)
        words = [n for n in names if denials.get(label_key(n)) == ""]
        if len(words) == len(names):
            return Annotation(row, harmless_as=words[0] if words else "")
        if words:
            other = next(n for n in names if n not in words)
            raise InputError(f"{row.place}: a label for harmless stands beside {other[:40]!r}.")
        listed = {denials.get(label_key(n)) or n: int(label_key(n) not in denials) for n in names}
        keys = {*map(label_key, listed)}
        unlisted = [harm for harm in harms if is_complete and label_key(harm) not in keys]
        flags = dict.fromkeys(unlisted, 0) | listed
        return Annotation(row, {vocabulary.positive or k: flag for k, flag in flags.items()})

    return Schema(read, is_multi_label=is_list)


def _holds_lists(column: Sequence[object], first: Row, vocabulary: Vocabulary) -> bool:
    if any(cells.as_list(cell) is not None for cell in column):
        if vocabulary.multi_label is False:
            raise InputError(f"{first.place}: the label is not one name. Pass --multi-label.")
        return True
    if vocabulary.multi_label is not None:
        return vocabulary.multi_label
    known = {*map(label_key, vocabulary.task.labels if vocabulary.task else ())}
    alone = {*map(label_key, column)}
    for value in sorted(alone - known):
        parts = {*map(label_key, cells.split_labels(value))}
        if "|" in value or parts & known or (len(parts) > 1 and parts <= alone):
            return True
        if len(parts) > 1 and parts & alone:
            raise InputError(
                f"{first.place}: {value[:40]!r} looks like several labels. Part them with | if "
                "it is. For train, you can also pass --multi-label or --single-label."
            )
    return False


def _denials(keys: Sequence[str], vocabulary: Vocabulary) -> dict[str, str]:
    """For each name that is no harm, the one label that it denies, or "" for all of them."""
    harmful = [*map(label_key, vocabulary.harmful)]
    labels = vocabulary.task.labels if vocabulary.task else ()
    denials = {
        key: "" for key in keys if find_label(key, labels) is not None and key not in harmful
    }
    if vocabulary.neutral is not None and (neutral := label_key(vocabulary.neutral)) in keys:
        return denials | {neutral: ""}
    found = {key: cells.denied_label(key) for key in keys if key not in (*harmful, *denials)}
    harms = {*harmful, *(key for key, denied in found.items() if denied is None)}
    # not_hate says nothing of the other labels, where there are others and they go together.
    is_narrow = len(harms) > 1 and not vocabulary.has_classes
    return denials | {
        key: denied if is_narrow and denied in harms else ""
        for key, denied in found.items()
        if denied is not None
    }


def _decision(row: Row, row_cells: dict[str, object], vocabulary: Vocabulary) -> Annotation:
    """A row of a feedback file approves or rejects a comment, for one attribute or more."""
    decided = {k: cells.read_flag(row, k, c) for k, c in row_cells.items() if not cells.is_blank(c)}
    listed = [*map(label_key, cells.split_labels(keyed_cells(row).get(LABELS_BEHIND)))]
    harmful = [*map(label_key, vocabulary.harmful)]

    def behind(name: str) -> list[str]:
        """A file of format 1 does not list the labels whose scores made the attribute's."""
        usual = harmful if name == "toxicity" else IDENTITY_LABELS if name == "hate" else ()
        return listed or [label for label in harmful if label in usual] or [name]

    flags: dict[str, int | None] = {}
    # The attribute that covers the most labels first, so that a narrower one refines it.
    for name in sorted(decided, key=lambda name: -len(behind(label_key(name)))):
        if (flag := decided[name]) is not None:
            flags |= dict.fromkeys(behind(key := label_key(name)), None if flag else 0)
            flags |= {vocabulary.rejected_for(key) if key == "toxicity" else key: 1} if flag else {}
    return Annotation(row, flags, is_rejection=True)
