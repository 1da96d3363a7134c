"""A matrix as the gold labels of a model, or as a task of its own."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.flagging import FlagRule
from onlstm_capsule.labels.matrix import LabelMatrix
from onlstm_capsule.labels.names import label_key, no_neutral_label
from onlstm_capsule.labels.tasks import Gold, Task, task_for


@dataclass(frozen=True)
class Matched:
    """A file's rows, with the gold that a model is scored against.

    `flagging` is the model's rule, kept to the labels that the file judges. `rule` is that of the
    gold, which may have only two classes. `is_judged` marks the rows whose verdict is known.
    """

    matrix: LabelMatrix
    gold: list[Gold]
    flagging: FlagRule
    rule: FlagRule
    is_judged: NDArray[np.bool_]

    @property
    def verdicts(self) -> NDArray:
        """For each row, 1 if it should be flagged, 0 if not, and NaN if that is unknown."""
        return np.where(self.is_judged, self.rule.is_positive(self.gold), np.nan)

    def view(self, probabilities: NDArray) -> tuple[NDArray, NDArray]:
        """Give the model's scores for the labels of `rule`, and the labels that it decides on."""
        if self.rule is self.flagging:
            return probabilities, self.rule.decisions(probabilities)
        scores = self.flagging.flag_scores(probabilities)
        given = self.flagging.flags(probabilities).astype(int)
        return np.stack([1 - scores, scores], axis=1), given


def match(matrix: LabelMatrix, flagging: FlagRule) -> Matched:
    """Pair a matrix with a model. One label, or rejections alone, make two classes."""
    task, has_yes = flagging.task, (matrix.table == 1).any(axis=1)
    is_known = matrix.is_known
    judged = [i for i in flagging.indices if task.multi_label and is_known[i]]
    model_labels = [label for label in matrix.named if label in task.labels]
    is_one = len(matrix.named) == 1 and not matrix.is_multi_label
    # "ok" beside one of the model's labels is a no for all the others too.
    is_picked = bool(model_labels and matrix.harmless_name and not matrix.yes_name)
    if task.multi_label and matrix.is_rejection[has_yes].all() and has_yes.any():
        return _two_classes(matrix, flagging.about(judged or flagging.indices))
    if task.multi_label and is_one and (not is_picked or flagging.labels == model_labels):
        is_free = model_labels and not flagging.is_narrowed
        return _two_classes(matrix, flagging.about(judged) if is_free else flagging)
    if task.multi_label and not judged and model_labels:
        raise InputError(f"{matrix.rows[0].place}: this file says nothing of {flagging.name}.")
    gold = gold_labels(matrix, flagging)
    if not task.multi_label:
        return Matched(matrix, gold, flagging, flagging, np.ones(len(gold), dtype=bool))
    rule, verdicts = flagging.about(judged), matrix.table[:, judged]
    return Matched(matrix, gold, rule, rule, (verdicts == 1).any(1) | (verdicts == 0).all(1))


def _two_classes(matrix: LabelMatrix, flagging: FlagRule) -> Matched:
    name = flagging.name if len(flagging.indices) == 1 else None
    rule = FlagRule.choose(
        task_for((f"not_{name}", name) if name else ("harmless", "harmful")), Scorer()
    )
    gold: list[Gold] = [int(has) for has in (matrix.table == 1).any(axis=1)]
    return Matched(matrix, gold, flagging, rule, np.ones(len(gold), dtype=bool))


def gold_labels(matrix: LabelMatrix, rule: FlagRule) -> list[Gold]:
    """Give each row's class or flags, in a model's labels. Any other label is an error."""
    task, width = rule.task, len(rule.harmful)
    for label, column in list(zip(matrix.labels, matrix.table.T, strict=True))[width:]:
        # With one harmful class, a lone column of yes and no can only be about that.
        if matrix.yes_name and not task.multi_label and width == 1:
            return [rule.harmful[0] if flag else 1 - rule.harmful[0] for flag in column]
        if len(having := np.flatnonzero(column == 1)) or matrix.yes_name:
            raise InputError(
                f"{matrix.rows[having[0] if len(having) else 0].place}: the label {label[:40]!r} "
                f"is not one of {', '.join(task.labels)}. Pair it with one by --map."
            )
    table = matrix.table[:, :width]
    if task.multi_label:
        return [tuple(None if np.isnan(flag) else int(flag) for flag in row) for row in table]
    if len(several := np.flatnonzero((table == 1).sum(axis=1) > 1)):
        raise InputError(f"{matrix.rows[several[0]].place}: this model gives one label to a row.")
    neutral = rule.scorer.neutral_label_id or 0
    return [rule.harmful[int((row == 1).argmax())] if 1 in row else neutral for row in table]


def infer_task(matrix: LabelMatrix, multi_label: bool | None) -> tuple[Task, list[Gold]]:
    """Find the task that a table sets by itself. The neutral class is first, then by name."""
    having = sorted(
        np.flatnonzero((matrix.table == 1).any(axis=0)), key=lambda i: label_key(matrix.labels[i])
    )
    labels, table = [matrix.labels[index] for index in having], matrix.table[:, having]
    if matrix.is_multi_label and multi_label is False:
        raise InputError("Several label columns make multi-label data, which the recipe turns off.")
    if multi_label or matrix.is_multi_label or ((table == 1).sum(axis=1) > 1).any():
        if not labels:
            raise InputError("Training needs a row with a label, and there is none.")
        flags = [tuple(None if np.isnan(flag) else int(flag) for flag in row) for row in table]
        return task_for(labels, multi_label=True), list(flags)
    has_harmless = not (table == 1).any(axis=1).all()
    if len(labels) + has_harmless < 2:
        found = ", ".join(labels) or matrix.harmless_name or "none"
        raise InputError(f"Training needs two labels or more. Found: {found}.")
    if not has_harmless:
        raise no_neutral_label("The table's labels", [*map(label_key, labels)])
    classes = [matrix.harmless_name or "ok", *([matrix.yes_name] if matrix.yes_name else labels)]
    return task_for(classes), [1 + int((row == 1).argmax()) if 1 in row else 0 for row in table]
