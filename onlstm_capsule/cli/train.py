"""`onlstm-capsule train`."""

import json
import logging
from pathlib import Path
from typing import Annotated

import typer

from onlstm_capsule.cli import options
from onlstm_capsule.errors import InputError

logger = logging.getLogger(__name__)


def train(
    recipe: options.Recipe,
    output: Annotated[Path, typer.Option(help="The folder for the model and its scores.")],
    data: Annotated[
        list[str] | None,
        typer.Option(
            help="The corpora's folder, a Hub dataset, or your table. Repeat it for more."
        ),
    ] = None,
    changes: options.Changes = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the run that the folder holds.")
    ] = False,
    fold: Annotated[
        int | None, typer.Option(help="With data.fold=all, train only this fold now.")
    ] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="MODEL", help="Start from this trained model.")
    ] = None,
    validation: Annotated[
        str | None, typer.Option(metavar="FILE", help="Choose the epoch on this table.")
    ] = None,
    test: Annotated[
        str | None, typer.Option(metavar="FILE", help="Score this table at the end.")
    ] = None,
    class_weights: Annotated[
        str | None, typer.Option(help="balanced, or weights such as spam=2,threat=5.")
    ] = None,
    multi_label: Annotated[
        bool | None,
        typer.Option(
            "--multi-label/--single-label", help="Whether a cell may list several labels."
        ),
    ] = None,
    mapping: options.Mapping = None,
    neutral_label: options.NeutralLabel = None,
    text_column: options.TextColumn = None,
    label_columns: options.LabelColumns = None,
    id_column: options.IdColumn = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Train a recipe. The same command continues an interrupted run."""
    from onlstm_capsule.configuration.loading import load_recipe
    from onlstm_capsule.labels.mapping import parse_mapping

    shortcuts = {
        "model.backbone": start,
        "training.class_weights": _parse_weights(class_weights),
        "data.validation_file": validation,
        "data.test_file": test,
        "data.multi_label": multi_label,
        "data.neutral_label": neutral_label,
        "data.label_map": parse_mapping(mapping or ()) or None,
        "data.text_column": text_column,
        "data.label_columns": label_columns or None,
        "data.id_column": id_column,
        "data.encoding": encoding,
        "data.sheet": sheet,
    }
    spelt_out = [
        f"{key}={json.dumps(value, ensure_ascii=False)}"
        for key, value in shortcuts.items()
        if value is not None
    ]
    checked = load_recipe(recipe, [*(changes or ()), *spelt_out])

    from onlstm_capsule.training import run

    try:
        metrics = run.train(checked, output, data, overwrite, only_fold=fold)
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
    for name, result in metrics.get("ensemble", {}).get("scores", {}).items():
        print(f"{name}: macro-F1 {result['score']:.4f} (the folds as one model)")
    if calibration := metrics.get("calibration"):
        for name, before in calibration["error_before"].items():
            after = metrics["scores"][name]["calibration_error"]
            logger.info("Calibration error on %s: %.3f before, %.3f after", name, before, after)
    logger.info("Saved in %s", output)


def _parse_weights(option: str | None) -> str | dict[str, str] | None:
    if option is None or option == "balanced":
        return option
    pairs = [part.rpartition("=") for part in option.split(",")]
    if not all(label for label, _, _ in pairs):
        raise InputError(f"--class-weights takes balanced or LABEL=WEIGHT,..., got {option!r}.")
    return {label.strip(): weight.strip() for label, _, weight in pairs}
