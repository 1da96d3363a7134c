"""`onlstm-capsule study`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from onlstm_capsule.cli import options
from onlstm_capsule.errors import InputError

logger = logging.getLogger(__name__)


def study(
    file: Annotated[Path, typer.Argument(help="A YAML file of arms and seeds.")],
    output: Annotated[Path, typer.Option(help="The folder for the runs, as ARM/seed-N.")],
    data: options.Data = None,
    evidence: Annotated[
        Path | None,
        typer.Option(help="Also keep each run's scores and predictions here, without weights."),
    ] = None,
    arms: Annotated[
        list[str] | None, typer.Option("--arm", help="Run only this arm. Can be repeated.")
    ] = None,
) -> None:
    """Train each arm of a study with each seed. The same command skips what has finished."""
    from onlstm_capsule.configuration.study import load_study

    runs = load_study(file)
    names = list(dict.fromkeys(run.arm for run in runs))
    if unknown := [arm for arm in arms or () if arm not in names]:
        raise InputError(f"{file} has no arm {unknown[0]}. Its arms are {', '.join(names)}.")
    chosen = [run for run in runs if not arms or run.arm in arms]

    from onlstm_capsule.experiments.study import run_study

    try:
        for run, metrics in run_study(chosen, output, data, evidence):
            scores = (f"{name} {result['score']:.4f}" for name, result in metrics["scores"].items())
            print(f"{run.path}: {', '.join(scores)}", flush=True)
    except KeyboardInterrupt:
        logger.info("\nInterrupted. To resume, run the command again.")
        raise
