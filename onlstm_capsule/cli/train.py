"""`onlstm-capsule train`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

logger = logging.getLogger(__name__)


def train(
    recipe: Annotated[str, typer.Argument(help="A recipe's name, or a YAML file.")],
    output: Annotated[Path, typer.Option(help="The folder for the model and its scores.")],
    data: Annotated[
        str | None, typer.Option(help="The organisers' folder, or a Hub dataset's id.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a key, as in training.epochs=2."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the run that the folder holds.")
    ] = False,
) -> None:
    """Train a recipe. The same command continues an interrupted run."""
    from onlstm_capsule.configuration.loading import load_recipe

    checked = load_recipe(recipe, changes or ())

    from onlstm_capsule.training import run

    try:
        metrics = run.train(checked, output, data, overwrite)
    except KeyboardInterrupt:
        logger.info("\nInterrupted. To resume, run the command again without --overwrite.")
        raise
    if metrics is None:
        return
    for name, result in metrics["scores"].items():
        if "interval" in result:
            spread = "95% interval {:.4f} to {:.4f}".format(*result["interval"])
        else:
            spread = f"mean of the folds, standard deviation {result['standard_deviation']:.4f}"
        print(f"{name}: macro-F1 {result['score']:.4f} ({spread})")
    logger.info("Saved in %s", output)
