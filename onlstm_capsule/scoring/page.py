"""An evaluation as one HTML page that needs no other file."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
from jinja2 import Environment, StrictUndefined
from matplotlib.figure import Figure
from numpy.typing import NDArray

from onlstm_capsule.labels.flagging import FlagRule
from onlstm_capsule.labels.tasks import Gold
from onlstm_capsule.scoring import plots, thresholds
from onlstm_capsule.scoring.evaluation import Evaluation
from onlstm_capsule.scoring.reliability import reliability_bins
from onlstm_capsule.scoring.report import confusion_headings
from onlstm_capsule.scoring.thresholds import OperatingPoint
from onlstm_capsule.tables.rows import Row

MISTAKES_SHOWN = 25
THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


@dataclass(frozen=True)
class Mistake:
    """A row that the model got wrong, with its gold label and its flag score."""

    row: Row
    gold: str
    score: float


def worst_mistakes(
    rows: Sequence[Row], gold: Sequence[Gold], scores: NDArray, is_wrong: NDArray, rule: FlagRule
) -> list[Mistake]:
    """List the wrong rows, starting with those whose scores lie furthest off."""
    distance = np.where(rule.is_positive(gold), 1 - scores, scores)

    def names(label: Gold) -> str:
        indices = [label] if isinstance(label, int) else [i for i, has in enumerate(label) if has]
        return ", ".join(rule.task.labels[index] for index in indices) or "no label"

    order = [index for index in np.argsort(-distance, kind="stable") if is_wrong[index]]
    return [Mistake(rows[i], names(gold[i]), float(scores[i])) for i in order[:MISTAKES_SHOWN]]


def render_page(
    title: str, command: str, result: Evaluation, chosen: OperatingPoint | None, goal: str | None
) -> str:
    """Write the page of an evaluation that has labels.

    `goal` says what threshold was asked for, and `chosen` is the one found, if any was.
    """
    scored = result.scored
    assert scored is not None
    matched, (positive, scores) = scored.matched, scored.flagging
    rule, judged = matched.rule, matched.is_judged
    rows, gold = [*compress(matched.matrix.rows, judged)], [*compress(matched.gold, judged)]
    in_force = flagged = rule.is_positive(scored.given)[judged]
    by_threshold = {
        value: thresholds.operating_point(positive, scores, value) for value in THRESHOLDS
    }
    if result.held_flags is not None:
        flagged = result.held_flags[judged]
    if chosen and chosen.threshold is not None:
        flagged, by_threshold[chosen.threshold] = scores >= chosen.threshold, chosen
    options = matched.flagging.as_options(0.5 if chosen is None else chosen.threshold or 0.0)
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
            model=f"{result.model}@{result.digest}",
            command=command,
            options=result.rule.as_options(result.held.thresholds) if result.held else options,
            flagging=matched.flagging,
            ranking=scored.ranking,
            against=result.against,
            unlabelled=matched.matrix.unlabelled,
            report=scored.report,
            headings=confusion_headings(rule.task),
            rule=rule,
            points=[by_threshold[value] for value in sorted(by_threshold)],
            chosen=chosen,
            goal=goal,
            curve=curve,
            reliability=_image(
                plots.reliability(reliability_bins(matched.gold, scored.probabilities))
            ),
            in_force=thresholds.point_of_flags(positive, in_force),
            mistakes={
                "false-flags": worst_mistakes(rows, gold, scores, flagged & ~positive, rule),
                "misses": worst_mistakes(rows, gold, scores, positive & ~flagged, rule),
            },
        )
    )


def _image(figure: Figure) -> str:
    return "data:image/png;base64," + base64.b64encode(plots.to_png(figure)).decode()
