"""Scoring one label of a multi-label model against a file's two classes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.scoring.target import Target
from onlstm_capsule.tables.gold import Labelled, read_gold, read_two_classes
from onlstm_capsule.tables.rows import Row
from onlstm_capsule.tasks import Gold, task_for


@dataclass(frozen=True)
class Matched:
    """A file's labels, and the `target` that they are labels of.

    `view` turns the model's scores into scores for the labels of that target's task.
    """

    labelled: Labelled[Gold]
    target: Target
    view: Callable[[NDArray], NDArray]


def match_labels(
    classifier: Classifier, rows: Sequence[Row], positive: str | None, neutral: str | None
) -> Matched:
    target = classifier.target(positive)
    if positive is not None and target.task.multi_label:
        (index,) = target.indices
        if two := read_two_classes(rows, target.task, target.name, neutral):
            stored = classifier.scorer.thresholds[index : index + 1]
            task = task_for((f"not_{target.name}", target.name))
            return Matched(
                two,
                Target.choose(task, Scorer(thresholds=stored * 2)),
                lambda scores: np.stack([1 - scores[:, index], scores[:, index]], axis=1),
            )
    return Matched(read_gold(rows, target.task, neutral), target, lambda scores: scores)
