"""`onlstm-capsule review`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from onlstm_capsule.cli import options
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import check_destination
from onlstm_capsule.tables.columns import ReadOptions
from onlstm_capsule.tables.writers import WRITERS

logger = logging.getLogger(__name__)

MAX_ROWS = 2000


def review(
    model: options.Model,
    files: Annotated[
        list[str], typer.Argument(help="Comments or, for --doubtful, labelled comments.")
    ],
    output: Annotated[Path, typer.Option(help="A .xlsx, .csv, .jsonl or .parquet file.")],
    next_rows: Annotated[
        int | None,
        typer.Option("--next", min=1, max=MAX_ROWS, help="The N rows most worth labelling."),
    ] = None,
    doubtful: Annotated[
        int | None, typer.Option(min=1, max=MAX_ROWS, help="The N rows whose labels look wrong.")
    ] = None,
    overwrite: options.Overwrite = False,
    positive: options.ClassName = None,
    mapping: options.Mapping = None,
    neutral_label: options.NeutralLabel = None,
    text_column: options.TextColumn = None,
    label_columns: options.LabelColumns = None,
    id_column: options.IdColumn = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Write the rows that a moderator should look at."""
    if (count := next_rows or doubtful) is None or (next_rows and doubtful):
        raise InputError("Give either --next N or --doubtful N.")
    if next_rows and (positive or mapping or label_columns):
        raise InputError("--positive, --map and --label-column apply only to --doubtful.")
    for file in files:
        check_destination("--output", output, tuple(WRITERS), file, overwrite)
    columns = ReadOptions(text_column, id_column, label_columns or (), encoding or "utf-8", sheet)

    from onlstm_capsule.adapting import review as sheets
    from onlstm_capsule.inference.classifier import load_with_file_neutral
    from onlstm_capsule.models.resolving import resolve

    source, choices = resolve(model), []
    if next_rows:
        rows = sheets.new_rows(source, files, columns)
        classifier = load_with_file_neutral(source, neutral_label)
        records = sheets.next_rows(classifier, rows, count)
        choices = ["ok", *classifier.rule.thresholds]
    else:
        reader = options.reader(neutral_label, mapping, positive)
        records = sheets.doubtful_rows(source, files, count, columns, reader)
    sheets.write_sheet(records, output, choices)
    logger.info("Wrote %d rows to %s", len(records), output)
