"""`onlstm-capsule adapt`."""

import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onlstm_capsule.cli import options, terminal
from onlstm_capsule.tables.columns import ReadOptions

if TYPE_CHECKING:
    from onlstm_capsule.adapting.judging import LabelResult

logger = logging.getLogger(__name__)


def adapt(
    model: Annotated[str, typer.Argument(help="moderation, a model's folder or a Hub id.")],
    output: Annotated[Path, typer.Option(help="The folder for the adapted model.")],
    files: Annotated[
        list[str] | None, typer.Argument(help="Labelled tables, or the server's feedback.")
    ] = None,
    threshold: options.Thresholds = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the adapted model that the folder holds.")
    ] = False,
    as_json: options.AsJson = False,
    positive: options.ClassName = None,
    mapping: options.Mapping = None,
    neutral_label: options.NeutralLabel = None,
    text_column: options.TextColumn = None,
    label_columns: options.LabelColumns = None,
    id_column: options.IdColumn = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Learn your labels or store your thresholds, and write the result unless it is worse."""
    columns = ReadOptions(text_column, id_column, label_columns or (), encoding or "utf-8", sheet)
    reader = options.reader(neutral_label, mapping, positive)
    overrides = options.overrides(None, None, threshold)

    from onlstm_capsule.adapting.adapt import adapt as adapt_model

    results = adapt_model(model, files or (), output, columns, reader, overwrite, overrides)
    if as_json:
        print(json.dumps({label: asdict(result) for label, result in results.items()}, indent=2))
    else:
        for label, result in results.items():
            _print_result(terminal.printable(label), result)
    logger.info("Saved in %s", output)


def _print_result(label: str, result: "LabelResult") -> None:
    kind = "a new label, set against the starting model's flag" if result.is_new else "fitted again"
    print(f"{label}: {kind}. {result.positives:,} of {result.rows:,} rows have it.")
    terminal.show(terminal.contrast_table(result.contrast, "held out", "adapted", "start"))
    if result.beats:
        print(f"By AUC on {label}, the adapted model beats the one that it started from.")
    elif result.can_tell:
        print(f"By AUC on {label}, it is not shown to beat the one that it started from.")
    else:
        print("These rows cannot show which is better: too few of each kind were drawn at random.")
    print(f"Threshold: {result.threshold}")
