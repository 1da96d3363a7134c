"""Everything that is reported about one labelled set."""

from dataclasses import dataclass, replace

from numpy.typing import NDArray

from onlstm_capsule.labels.tasks import Labels, Task
from onlstm_capsule.scoring import multi_label, official
from onlstm_capsule.scoring.reliability import calibration_error


@dataclass(frozen=True)
class ClassScores:
    """How well one label is found. A label that no row has cannot be judged, and has None."""

    precision: float | None
    recall: float | None
    f1: float | None
    support: int


@dataclass(frozen=True)
class Report:
    """The figures of one model on one set.

    `score` is the official one, and `interval` its 95% bootstrap interval.

    `macro_f1` is by gold column. `confusion` has a row for each gold class or, in a multi-label
    task, each label's count of `multi_label.OUTCOMES`.
    """

    rows: int
    score: float
    interval: tuple[float, float]
    macro_f1: dict[str, float]
    classes: dict[str, ClassScores]
    confusion: list[list[int]]
    calibration_error: float | None = None


def confusion_headings(task: Task) -> tuple[str, ...]:
    """Give the headings of a task's table of confusions."""
    if task.multi_label:
        return ("label", *multi_label.OUTCOMES)
    return ("gold \\ predicted", *task.labels)


def report_on_scores(gold: Labels, probabilities: NDArray, given: NDArray, task: Task) -> Report:
    """Build a report, with the calibration error of these probabilities."""
    report = build_report(gold, given, task)
    return replace(report, calibration_error=calibration_error(gold, probabilities))


def build_report(gold: Labels, predicted: Labels, task: Task) -> Report:
    """Score predictions against gold labels, with a bootstrap interval."""
    if task.multi_label:
        return _multi_label_report(gold, predicted, task)
    confusion = official.confusion_matrix(gold, predicted, len(task.labels))
    return Report(
        rows=int(confusion.sum()),
        score=float(official.official_score(confusion, task)),
        interval=official.bootstrap_interval(confusion, task),
        macro_f1={
            column: float(score)
            for column, score in official.column_scores(confusion, task).items()
        },
        classes=_classes(task, confusion.diagonal(), confusion.sum(axis=0), confusion.sum(axis=1)),
        confusion=confusion.tolist(),
    )


def _multi_label_report(gold: Labels, predicted: Labels, task: Task) -> Report:
    by_row = multi_label.outcomes(gold, predicted)
    counts = by_row.sum(axis=0)
    _, false_alarms, misses, hits = counts.T
    score = float(multi_label.macro_f1(counts))
    return Report(
        rows=len(by_row),
        score=score,
        interval=multi_label.bootstrap_interval(by_row),
        macro_f1={"labels": score},
        classes=_classes(task, hits, hits + false_alarms, hits + misses),
        confusion=counts.tolist(),
    )


def _classes(task: Task, hits: NDArray, given: NDArray, support: NDArray) -> dict[str, ClassScores]:
    precision, recall = official.ratio(hits, given), official.ratio(hits, support)
    f1 = official.ratio(2 * hits, given + support)
    return {
        label: ClassScores(float(precision[i]), float(recall[i]), float(f1[i]), int(support[i]))
        if support[i] or not task.multi_label
        else ClassScores(None, None, None, 0)
        for i, label in enumerate(task.labels)
    }
