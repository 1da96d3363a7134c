"""Charts of a model's training and of its scores."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure
from numpy.typing import NDArray

from onlstm_capsule.scoring.reliability import BINS, Bin


def to_png(figure: Figure) -> bytes:
    """Render a figure as the bytes of a PNG file."""
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=150, metadata={"Software": None})
    return stream.getvalue()


def learning_curves(epochs: Sequence[Mapping[str, Any]], best_epoch: int) -> Figure:
    """Draw a run's losses and validation score, epoch by epoch."""
    figure = Figure(figsize=(9, 3.5), layout="constrained")
    losses, scores = figure.subplots(1, 2)
    numbers = [epoch["epoch"] for epoch in epochs]
    for part in ("training", "validation"):
        losses.plot(numbers, [epoch[f"{part}_loss"] for epoch in epochs], "o-", label=part)
    scores.plot(numbers, [epoch["validation_score"] for epoch in epochs], "o-", color="C1")
    scores.axvline(best_epoch, color="grey", linestyle=":", label="epoch kept")
    for axes, measure in ((losses, "Loss"), (scores, "Validation macro-F1")):
        axes.set(xlabel="Epoch", ylabel=measure)
        axes.locator_params(axis="x", integer=True)
        axes.legend()
    return figure


def precision_recall(precision: NDArray, recall: NDArray, base_rate: float) -> Figure:
    """Draw precision against recall, over the line of chance."""
    figure, axes = _unit_square("Recall", "Precision")
    axes.plot([*recall, 0], [*precision, precision[-1]], drawstyle="steps-post", label="model")
    axes.axhline(base_rate, color="grey", linestyle=":", label="flagging at random")
    axes.legend(loc="lower left")
    return figure


def reliability(bins: Sequence[Bin]) -> Figure:
    """Draw how often each band of scores is right."""
    figure, axes = _unit_square("Score of the label given", "Share that is right")
    total = sum(group.rows for group in bins)
    confidences = [group.confidence for group in bins]
    shares = [group.rows / total for group in bins]
    axes.bar(confidences, shares, width=0.6 / BINS, color="lightgrey", label="share of decisions")
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":", label="perfect calibration")
    axes.plot(confidences, [group.accuracy for group in bins], "o-", label="model")
    axes.legend(loc="upper left")
    return figure


def _unit_square(across: str, up: str) -> tuple[Figure, Any]:
    figure = Figure(figsize=(5, 4), layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel=across, ylabel=up, xlim=(0, 1.02), ylim=(0, 1.02))
    return figure, axes
