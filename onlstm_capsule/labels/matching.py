"""Pairing a file's labels with a model's, where the model has many and the file two classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from modeling_onlstm_capsule.labels import neutral_by_name, sounds_neutral
from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule.labels import cells
from onlstm_capsule.labels.cells import NOT_LABELLED
from onlstm_capsule.labels.names import label_key, means_no_label, names_of, no_neutral_label
from onlstm_capsule.labels.rows import flag_columns
from onlstm_capsule.labels.target import Target
from onlstm_capsule.labels.tasks import Gold, Task, task_for
from onlstm_capsule.labels.unknown import Labelled, keep_labelled, with_omitted_cells
from onlstm_capsule.tables.rows import Row, is_empty, keyed_cells


@dataclass(frozen=True)
class Matched:
    """`flagging` is the model's target. `target` is the file's, which may be only yes and no."""

    labelled: Labelled[Gold]
    flagging: Target
    target: Target

    def view(self, probabilities: NDArray) -> tuple[NDArray, NDArray]:
        """The model's scores for the labels of `target`, and the labels that it gives."""
        if self.target is self.flagging:
            return probabilities, self.target.decisions(probabilities)
        scores = self.flagging.flag_scores(probabilities)
        given = self.flagging.flags(probabilities).astype(int)
        return np.stack([1 - scores, scores], axis=1), given


def own_labels(labelled: Labelled[Gold], flagging: Target) -> Matched:
    """A column of names that never has a label says nothing of it, since the site may lack it."""
    task, gold = flagging.task, labelled.gold
    if task.multi_label and not flag_columns(labelled.rows[0], task):
        table = np.array(gold)
        if (is_used := table.any(axis=0)).any():
            gold = [tuple(row) for row in np.where(is_used, table, np.array(None)).tolist()]
    return Matched(replace(labelled, gold=gold), flagging, flagging)


def two_classes(rows: Sequence[Row], flagging: Target, neutral: str | None) -> Matched | None:
    """They are scored against the labels that `flagging` is narrowed to, or that the file names.

    None if the model has classes of its own, or the file gives several of its labels.
    """
    task = flagging.task
    label = flagging.name if flagging.is_narrowed and len(flagging.indices) == 1 else None
    if not (task.multi_label and (two := _read_two_classes(rows, task, label, neutral))):
        return None
    name, labelled = two
    if name and not flagging.is_narrowed:
        flagging = flagging.about([task.labels.index(name)])
    names = (f"not_{name}", name) if name else ("harmless", "harmful")
    return Matched(labelled, flagging, Target.choose(task_for(names), Scorer()))


def _read_two_classes(
    rows: Sequence[Row], task: Task, label: str | None, neutral: str | None
) -> tuple[str | None, Labelled[Gold]] | None:
    """The label that the classes are about, or None for any, and who has it."""
    filled = with_omitted_cells(rows, multi_label=False)
    names = {label_key(name): name for name in task.labels}
    first, named = keyed_cells(filled[0]), filled[0].label_columns
    own = {
        column: name
        for name in task.labels
        for column in reversed(names_of(name))
        if column in (named or first) and label in (None, name)
    }
    several = flag_columns(filled[0], task)
    if len(named) > 1 or (several and (label is None or len(several) == len(names))):
        return None
    column = named[0] if named else next(reversed(own), None) or cells.label_column(filled[0])
    if column is None and not filled[0].unnamed:
        return None
    label = label or own.get(column or "")

    def cell_of(row: Row) -> object:
        return keyed_cells(row)[column] if column else row.unnamed[0]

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
        and not any(means_no_label(v, [*names], neutral) for v in values)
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
        raise no_neutral_label(f"{place}: the file's labels", values)
    return harmless
