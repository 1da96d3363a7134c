"""`onlstm-capsule predict`."""

import logging
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, closing, nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onlstm_capsule.bulk.preflight import preflight_rows
from onlstm_capsule.bulk.processes import LaunchedProcesses, Processes, is_launched
from onlstm_capsule.cli import options
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import check_destination, partial_path
from onlstm_capsule.tables.archives import Archive, is_archive, open_archive
from onlstm_capsule.tables.columns import ReadOptions
from onlstm_capsule.tables.reader import STANDARD_INPUT, open_table
from onlstm_capsule.tables.rows import Row
from onlstm_capsule.tables.writers import RESUMABLE, WRITERS

if TYPE_CHECKING:
    from onlstm_capsule.labels.flagging import Overrides
    from onlstm_capsule.models.model import Model

logger = logging.getLogger(__name__)


def predict(
    model: options.Model,
    file: Annotated[
        str | None,
        typer.Argument(
            help="CSV, TSV, JSON, xlsx, Parquet or plain lines; - is standard input. "
            "Or a folder of such files, or a pattern in quotes."
        ),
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
    threshold: options.Thresholds = None,
    positive: options.Positive = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Mark the words that drove each score. Slow.")
    ] = False,
    first: options.First = None,
    fp32: options.Fp32 = False,
    ray: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="Score Parquet files on this Ray cluster, into a new folder."
        ),
    ] = None,
    neutral_label: options.NeutralLabel = None,
    overwrite: options.Overwrite = False,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Score texts, keeping their order and their other columns."""
    from onlstm_capsule.bulk.resuming import read_record
    from onlstm_capsule.bulk.scoring import output_suffix, score_rows
    from onlstm_capsule.models.resolving import resolve_with_first

    reading = ReadOptions(text_column, id_column, (), encoding or "utf-8", sheet)
    overrides = options.overrides(neutral_label, positive, threshold)
    if ray is not None:
        if texts or not file or output is None or is_launched():
            raise InputError("--ray needs Parquet files and an --output, and no other launcher.")
        source = resolve_with_first(model, first)
        archive = open_archive(file, reading)
        _predict_on_cluster(ray, source, archive, output, overrides, explain, resume, fp32)
        return
    if resume and (output is None or output_suffix(output) not in RESUMABLE):
        raise InputError(f"--resume needs an --output that ends in {' or '.join(RESUMABLE)}.")
    if output is not None:
        check_destination("--output", output, tuple(WRITERS), file, overwrite)
        read_record(output, resume)
    with _input_rows(file, texts, reading) as rows:
        if output and isinstance(rows, Archive):
            _refuse_to_read(output, rows)
        preflight = preflight_rows(rows, output_suffix(output))

        from onlstm_capsule.inference.classifier import load

        source = resolve_with_first(model, first)
        on_cpu = not source.prefers_gpu(fp32)
        with closing(LaunchedProcesses(on_cpu) if is_launched() else Processes()) as team:
            classifier = load(source, overrides, team.device, fp32)
            logger.info("Scoring with %s@%s", source.short_name, classifier.digest)
            score_rows(classifier, rows, preflight, output, explain, resume, team)


def _predict_on_cluster(
    address: str,
    model: "Model",
    archive: Archive,
    output: Path,
    overrides: "Overrides",
    explain: bool,
    resume: bool,
    fp32: bool,
) -> None:
    if not find_spec("ray"):
        raise InputError("--ray needs an extra. In the checkout, run: pip install '.[ray]'")
    from onlstm_capsule.bulk.cluster import check_job, score_on_cluster

    _refuse_to_read(partial_path(output), archive)
    check_job(archive, output, resume)
    preflight, graphs = preflight_rows(archive, ".parquet"), []
    for member in model.members:
        if (graph := member.graph("cpu", fp32)) is None:
            raise InputError(f"Workers run exports. Make one with: onlstm-capsule export {member}")
        graphs.append(graph)
    score_on_cluster(address, model, graphs, archive, preflight, output, overrides, explain)


def _refuse_to_read(output: Path, archive: Archive) -> None:
    if any(table.path.resolve().is_relative_to(output.resolve()) for table in archive.tables):
        raise InputError(f"{output} is among the input's files. Choose an --output outside them.")


def _input_rows(
    file: str | None, texts: list[str] | None, reading: ReadOptions
) -> AbstractContextManager[Iterable[Row]]:
    if texts and file:
        raise InputError("Give either a file or --text, not both.")
    if texts:
        numbered = enumerate(texts, start=1)
        return nullcontext([Row(str(n), t, f"--text {n}", {"text": t}) for n, t in numbered])
    if file and is_archive(file):
        return nullcontext(open_archive(file, reading))
    if is_launched() and not (file and Path(file).is_file()):
        raise InputError("Several processes need a file that each can read, and not a pipe.")
    if file is None and sys.stdin.isatty():
        raise InputError("Nothing to score. Give a file, --text, or texts on standard input.")
    return open_table(file or STANDARD_INPUT, reading)
