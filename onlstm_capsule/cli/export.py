"""`onlstm-capsule export`."""

import logging
from pathlib import Path
from typing import Annotated, Literal

import typer

from onlstm_capsule.cli import options
from onlstm_capsule.errors import InputError
from onlstm_capsule.tables.columns import ReadOptions
from onlstm_capsule.tables.reader import read_rows

logger = logging.getLogger(__name__)


def export(
    model: Annotated[str, typer.Argument(help="moderation, a model's folder or a Hub id.")],
    output: Annotated[Path, typer.Option(help="The folder for the export.")],
    precision: Annotated[
        Literal["int8", "fp32"], typer.Option(help="int8 is faster; fp32 is exact.")
    ] = "int8",
    check: Annotated[
        str | None, typer.Option(metavar="FILE", help="Compare with PyTorch on these texts.")
    ] = None,
    page: Annotated[
        bool, typer.Option("--page", help="Also write a static page that runs it in a browser.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the export that the folder holds.")
    ] = False,
    neutral_label: options.NeutralLabel = None,
    text_column: options.TextColumn = None,
    label_columns: options.LabelColumns = None,
    id_column: options.IdColumn = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Write a model as ONNX, which scores faster on a CPU and needs no torch."""
    reading = ReadOptions(text_column, id_column, label_columns or (), encoding or "utf-8", sheet)
    rows = read_rows(check, reading) if check else []
    if check and not rows:
        raise InputError(f"{check} holds no rows.")

    from onlstm_capsule.exporting.check import MAX_SCORE_LOSS
    from onlstm_capsule.exporting.export import export as write_export

    result = write_export(model, output, precision, rows, overwrite, neutral_label, page=page)
    print(f"Same label as PyTorch: {result.same_label:.1%} of {result.texts:,} texts")
    print(f"Gap between scores: mean {result.mean_gap:.2g}, largest {result.largest_gap:.2g}")
    print(f"Largest shift of a score by its neighbours: {result.neighbour_shift:.2g}")
    if result.pytorch_score is not None and result.export_score is not None:
        print(f"Macro-F1: {result.export_score:.4f}, and {result.pytorch_score:.4f} in PyTorch")
        if result.pytorch_score - result.export_score > MAX_SCORE_LOSS:
            logger.warning("The export loses over %s. --precision fp32 loses none.", MAX_SCORE_LOSS)
    logger.info("Saved in %s", output)
