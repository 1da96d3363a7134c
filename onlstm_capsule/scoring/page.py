"""An evaluation as one HTML page that needs no other file."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined
from matplotlib.figure import Figure
from numpy.typing import NDArray

from onlstm_capsule.labels.target import Target
from onlstm_capsule.labels.tasks import Gold, Task
from onlstm_capsule.scoring import plots, thresholds
from onlstm_capsule.scoring.reliability import reliability_bins
from onlstm_capsule.scoring.report import Report, confusion_headings
from onlstm_capsule.tables.rows import Row

MISTAKES_SHOWN = 25
THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


@dataclass(frozen=True)
class Mistake:
    row: Row
    gold: str
    predicted: str
    confidence: float


def confident_mistakes(
    rows: Sequence[Row],
    gold: Sequence[Gold],
    probabilities: NDArray,
    predicted: NDArray,
    task: Task,
) -> list[Mistake]:
    truth = np.asarray(gold, dtype=float if task.multi_label else int)
    if task.multi_label:
        confidence = np.where(abs(predicted - truth) == 1, abs(probabilities - truth), 0).max(
            axis=1
        )
    else:
        confidence = np.where(predicted != truth, probabilities.max(axis=1), 0)

    def names(labels: NDArray) -> str:
        indices = np.flatnonzero(labels == 1) if task.multi_label else [labels]
        return ", ".join(task.labels[index] for index in indices) or "no label"

    return [
        Mistake(rows[i], names(truth[i]), names(predicted[i]), float(confidence[i]))
        for i in np.argsort(-confidence, kind="stable")[:MISTAKES_SHOWN]
        if confidence[i] > 0
    ]


def render_page(
    title: str,
    rows: Sequence[Row],
    gold: Sequence[Gold],
    probabilities: NDArray,
    given: NDArray,
    report: Report,
    target: Target,
    chosen: thresholds.OperatingPoint | None = None,
    **more: Any,
) -> str:
    """`more` holds the `model`, the `ranking` and what it is set `against`, for the template."""
    positive, scores = target.is_positive(gold), target.flag_scores(probabilities)
    points = [thresholds.operating_point(positive, scores, value) for value in THRESHOLDS]
    if chosen is not None and chosen not in points:
        points = sorted([*points, chosen], key=lambda point: point.threshold)
    curve = None
    if positive.any():
        precision, recall, _ = thresholds.curve(positive, scores)
        curve = _image(plots.precision_recall(precision, recall, positive.mean()))
    template = Path(__file__).with_name("page.html.jinja").read_text(encoding="utf-8")
    return (
        Environment(autoescape=True, undefined=StrictUndefined)
        .from_string(template)
        .render(
            title=title,
            most=MISTAKES_SHOWN,
            **more,
            report=report,
            headings=confusion_headings(target.task),
            target=target,
            points=points,
            chosen=chosen,
            curve=curve,
            reliability=_image(plots.reliability(reliability_bins(gold, probabilities))),
            mistakes=confident_mistakes(rows, gold, probabilities, given, target.task),
        )
    )


def _image(figure: Figure) -> str:
    return "data:image/png;base64," + base64.b64encode(plots.to_png(figure)).decode()
