"""A comparison as a chart."""

from collections.abc import Mapping
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from onlstm_capsule.experiments.comparison import SetComparison


def comparison_chart(comparisons: Mapping[str, SetComparison]) -> Figure:
    """Draw a row for each set: the arms' scores, and their differences from the first."""
    heights = [1.2 + 0.35 * len(comparison.arms) for comparison in comparisons.values()]
    # A name between dollar signs is not a formula.
    with rc_context({"text.parse_math": False}):
        figure = Figure(figsize=(10, sum(heights) + 0.4), layout="constrained")
        rows = figure.subplots(len(heights), 2, sharey="row", squeeze=False, height_ratios=heights)
        for (name, comparison), panels in zip(comparisons.items(), rows, strict=True):
            _draw_set(name, comparison, *panels)
        legend = {
            label: handle
            for axes in figure.axes
            for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
        figure.legend(legend.values(), legend, loc="outside lower center", ncols=4, frameon=False)
    return figure


def _draw_set(name: str, comparison: SetComparison, scores: Any, differences: Any) -> None:
    arms = comparison.arms
    for place, arm in enumerate(arms):
        scores.hlines(place, *arm.interval, color="C0", linewidth=4, label="95% over texts")
        if len(arm.scores) > 1:
            scores.plot(arm.scores, [place] * len(arm.scores), "|", c="C1", ms=14, label="one seed")
        scores.plot(arm.score, place, "ko", label="mean")
        if gap := arm.difference:
            if wide := gap.interval_with_seeds:
                differences.hlines(place, *wide, color="grey", label="95% over texts and seeds")
            differences.hlines(place, *gap.interval, color="C0", linewidth=4)
            differences.plot(gap.value, place, "ko")
    for axes in (scores, differences):
        axes.locator_params(axis="x", nbins=5)
    differences.axvline(0, color="grey", linestyle=":")
    scores.set_yticks(range(len(arms)), [arm.name for arm in arms])
    scores.set(title=f"Score on {name}", ylim=(len(arms) - 0.5, -0.5))
    differences.set(title=f"Difference from {arms[0].name}")
