"""Pairing a file's labels with a model's, where the model has many and the file two classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule.scoring.target import Target
from onlstm_capsule.tables.gold import Labelled, read_gold, read_two_classes
from onlstm_capsule.tables.rows import Row
from onlstm_capsule.tasks import Gold, task_for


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
        given = np.array([self.flagging.is_flagged(row) for row in probabilities], dtype=int)
        return np.stack([1 - scores, scores], axis=1), given


def match_labels(
    rows: Sequence[Row], flagging: Target, is_narrowed: bool, neutral: str | None
) -> Matched:
    """Two classes are scored against the one label that `flagging` is narrowed to, or else any."""
    task = flagging.task
    if task.multi_label and (
        two := read_two_classes(rows, task, flagging.name if is_narrowed else None, neutral)
    ):
        name, labelled = two
        flagging = Target.choose(task, flagging.scorer, name)
        names = (f"not_{name}", name) if name else ("harmless", "harmful")
        return Matched(labelled, flagging, Target.choose(task_for(names), Scorer()))
    return Matched(read_gold(rows, task, neutral), flagging, flagging)
