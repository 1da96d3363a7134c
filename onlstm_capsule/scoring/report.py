"""Everything that is reported about one labelled set."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from onlstm_capsule.scoring import official
from onlstm_capsule.tasks import Task


@dataclass(frozen=True)
class ClassScores:
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class Report:
    """`score` is the official one, and `interval` its 95% bootstrap interval.

    `macro_f1` is by gold column. `confusion` has a row for each gold class.
    """

    rows: int
    score: float
    interval: tuple[float, float]
    macro_f1: dict[str, float]
    classes: dict[str, ClassScores]
    confusion: list[list[int]]


def build_report(gold: ArrayLike, predicted: ArrayLike, task: Task) -> Report:
    confusion = official.confusion_matrix(gold, predicted, len(task.labels))
    support = confusion.sum(axis=1)
    precision = official.ratio(confusion.diagonal(), confusion.sum(axis=0))
    recall = official.ratio(confusion.diagonal(), support)
    f1 = official.class_f1(confusion)
    return Report(
        rows=int(support.sum()),
        score=float(official.official_score(confusion, task)),
        interval=official.bootstrap_interval(confusion, task),
        macro_f1={
            column: float(score)
            for column, score in official.column_scores(confusion, task).items()
        },
        classes={
            label: ClassScores(float(precision[i]), float(recall[i]), float(f1[i]), int(support[i]))
            for i, label in enumerate(task.labels)
        },
        confusion=confusion.tolist(),
    )
