"""`onlstm-capsule compare`."""

import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onlstm_capsule.cli import options, terminal
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import check_destination, replacing_path

if TYPE_CHECKING:
    from onlstm_capsule.experiments.comparison import Interval, SetComparison

MAX_ARMS = 50

logger = logging.getLogger(__name__)


def compare(
    runs: Annotated[
        list[Path],
        typer.Argument(help="Folders of a run, or of an arm's seeds. The first is the baseline."),
    ],
    data: options.Data = None,
    plot: Annotated[Path | None, typer.Option(help="Also draw the result in this .png.")] = None,
    as_json: options.AsJson = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Compare finished runs, with paired bootstrap intervals on their differences."""
    if not 2 <= len(runs) <= MAX_ARMS:
        raise InputError(f"Give 2 to {MAX_ARMS} runs or arms to compare, got {len(runs)}.")
    if plot is not None:
        check_destination("--plot", plot, (".png",), data, overwrite)

    from onlstm_capsule.experiments import comparison
    from onlstm_capsule.experiments.arms import read_arms

    comparisons = comparison.compare(arms := read_arms(runs, data))
    for name in dict.fromkeys(name for arm in arms for run in arm.runs for name in run.sets):
        _warn_of_gaps(name, comparisons.get(name), [arm.name for arm in arms])
    if as_json:
        print(json.dumps({name: asdict(result) for name, result in comparisons.items()}, indent=2))
    else:
        for name, result in comparisons.items():
            _print_set(name, result)
    if plot is not None:
        from onlstm_capsule.experiments.chart import comparison_chart
        from onlstm_capsule.scoring.plots import to_png

        with replacing_path(plot) as partial:
            partial.write_bytes(to_png(comparison_chart(comparisons)))
        logger.info("Wrote %s", plot)


def _warn_of_gaps(name: str, result: "SetComparison | None", arms: list[str]) -> None:
    if result is None:
        logger.warning("The baseline was not scored on %s, so that set is left out.", name)
        return
    differences = {arm.name: arm.difference for arm in result.arms}
    for arm in arms[1:]:
        if arm not in differences:
            logger.warning("%s was not scored on %s.", arm, name)
        elif differences[arm] is None:
            logger.warning("%s has other %s rows than %s: no difference.", arm, name, arms[0])


def _span(interval: "Interval | None", sign: str = "") -> str:
    return " to ".join(f"{end:{sign}.3f}" for end in interval or ())


def _print_set(name: str, result: "SetComparison") -> None:
    scores = terminal.table(name, "rows", "seeds", "score", "95% over texts")
    gaps = terminal.table(
        f"less {result.arms[0].name}", "difference", "95% over texts", "and over seeds"
    )
    for arm in result.arms:
        counts = f"{arm.rows:,}", str(len(arm.scores))
        scores.add_row(arm.name, *counts, f"{arm.score:.4f}", _span(arm.interval))
        if gap := arm.difference:
            with_seeds = _span(gap.interval_with_seeds, "+") or "unknown"
            gaps.add_row(arm.name, f"{gap.value:+.4f}", _span(gap.interval, "+"), with_seeds)
    terminal.show(scores, *([gaps] if gaps.row_count else []))
    if noise := result.seed_noise:
        print(f"Standard deviation between seeds on {name}: {noise.standard_deviation:.4f}")
