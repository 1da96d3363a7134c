"""`onlstm-capsule predict`."""

import logging
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from onlstm_capsule.cli import options
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import check_destination
from onlstm_capsule.inference.processes import LaunchedProcesses, Processes, is_launched
from onlstm_capsule.runs.export_folder import is_export
from onlstm_capsule.runs.sources import is_ready_model, short_name
from onlstm_capsule.tables.columns import ReadOptions
from onlstm_capsule.tables.reader import STANDARD_INPUT, open_table
from onlstm_capsule.tables.rows import Row
from onlstm_capsule.tables.survey import survey_rows
from onlstm_capsule.tables.writers import RESUMABLE, WRITERS

logger = logging.getLogger(__name__)


def predict(
    model: options.Model,
    file: Annotated[
        str | None,
        typer.Argument(help="CSV, TSV, JSON, xlsx, Parquet or plain lines; - is standard input."),
    ] = None,
    texts: Annotated[
        list[str] | None, typer.Option("--text", help="A text to score. May be repeated.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(help="A .jsonl, .csv, .xlsx or .parquet file, in place of standard output."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue an interrupted .jsonl or .csv output.")
    ] = False,
    threshold: Annotated[
        float | None, typer.Option(help="Flag a text whose score reaches this.")
    ] = None,
    positive: options.Positive = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Mark the words that drove each score. Slow.")
    ] = False,
    neutral_label: options.NeutralLabel = None,
    overwrite: options.Overwrite = False,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Score texts, keeping their order and their other columns."""
    from onlstm_capsule.inference.bulk import output_suffix, score_rows
    from onlstm_capsule.inference.results import PredictOptions
    from onlstm_capsule.inference.resuming import read_record

    options.check_share("--threshold", threshold)
    if positive is not None and threshold is None:
        raise InputError("--positive needs a --threshold.")
    if resume and (output is None or output_suffix(output) not in RESUMABLE):
        raise InputError(f"--resume needs an --output that ends in {' or '.join(RESUMABLE)}.")
    if output is not None:
        check_destination("--output", output, tuple(WRITERS), file, overwrite)
        read_record(output, resume)
    reading = ReadOptions(text_column, id_column, (), encoding or "utf-8", sheet)
    with _input_rows(file, texts, reading) as rows:
        survey = survey_rows(rows, output_suffix(output))

        from onlstm_capsule.inference.classifier import Classifier

        chosen = PredictOptions(threshold, positive, explain)
        on_cpu = is_export(model) or is_ready_model(model)
        with closing(LaunchedProcesses(on_cpu) if is_launched() else Processes()) as team:
            classifier = Classifier.load(model, team.device, neutral_label)
            logger.info("Scoring with %s@%s", short_name(model), classifier.digest)
            score_rows(classifier, rows, survey, output, chosen, resume, team)


def _input_rows(
    file: str | None, texts: list[str] | None, reading: ReadOptions
) -> AbstractContextManager[Iterable[Row]]:
    if texts and file:
        raise InputError("Give either a file or --text, not both.")
    if texts:
        numbered = enumerate(texts, start=1)
        return nullcontext([Row(str(n), t, f"--text {n}", {"text": t}) for n, t in numbered])
    if is_launched() and not (file and Path(file).is_file()):
        raise InputError("Several processes need a file that each can read, and not a pipe.")
    if file is None and sys.stdin.isatty():
        raise InputError("Nothing to score. Give a file, --text, or texts on standard input.")
    return open_table(file or STANDARD_INPUT, reading)
