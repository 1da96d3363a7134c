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
from onlstm_capsule.labels.tasks import Gold
from onlstm_capsule.scoring import plots, thresholds
from onlstm_capsule.scoring.reliability import reliability_bins
from onlstm_capsule.scoring.report import Report, confusion_headings
from onlstm_capsule.tables.rows import Row

MISTAKES_SHOWN = 25
THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


@dataclass(frozen=True)
class Mistake:
    """`score` is the flag score, which thresholds cut."""

    row: Row
    gold: str
    score: float


def worst_mistakes(
    rows: Sequence[Row], gold: Sequence[Gold], scores: NDArray, is_wrong: NDArray, target: Target
) -> list[Mistake]:
    """Those whose scores lie furthest on the wrong side come first."""
    distance = np.where(target.is_positive(gold), 1 - scores, scores)

    def names(label: Gold) -> str:
        indices = [label] if isinstance(label, int) else [i for i, has in enumerate(label) if has]
        return ", ".join(target.task.labels[index] for index in indices) or "no label"

    order = [index for index in np.argsort(-distance, kind="stable") if is_wrong[index]]
    return [Mistake(rows[i], names(gold[i]), float(scores[i])) for i in order[:MISTAKES_SHOWN]]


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
    """`more` is for the template: `model`, `command`, `flagging`, `ranking` and `against`."""
    positive, scores = target.is_positive(gold), target.flag_scores(probabilities)
    flagged = target.is_positive(given)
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
            in_force=thresholds.operating_point(positive, flagged, 1),
            mistakes={
                "false-flags": worst_mistakes(rows, gold, scores, flagged & ~positive, target),
                "misses": worst_mistakes(rows, gold, scores, positive & ~flagged, target),
            },
        )
    )


def _image(figure: Figure) -> str:
    return "data:image/png;base64," + base64.b64encode(plots.to_png(figure)).decode()
