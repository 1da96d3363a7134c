"""`onlstm-capsule evaluate`."""

import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onlstm_capsule.cli import options, terminal
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import check_destination, replacing
from onlstm_capsule.tables.columns import ReadOptions
from onlstm_capsule.tables.labels import gold_label, read_labelled
from onlstm_capsule.tables.reader import read_rows

if TYPE_CHECKING:
    from onlstm_capsule.scoring.report import Report
    from onlstm_capsule.scoring.thresholds import OperatingPoint

logger = logging.getLogger(__name__)


def evaluate(
    model: options.Model,
    file: Annotated[str, typer.Argument(help="A table of texts and their labels.")],
    as_json: options.AsJson = False,
    page: Annotated[
        Path | None, typer.Option("--report", help="Also write this .html page, with charts.")
    ] = None,
    precision: Annotated[
        float | None, typer.Option(help="Find the threshold that reaches this precision.")
    ] = None,
    recall: Annotated[
        float | None, typer.Option(help="Find the threshold that reaches this recall.")
    ] = None,
    positive: options.Positive = None,
    text_column: options.TextColumn = None,
    label_columns: options.LabelColumns = None,
    id_column: options.IdColumn = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Score a model on labelled texts, and find the threshold that suits you."""
    options.check_share("--precision", precision)
    options.check_share("--recall", recall)
    if precision is not None and recall is not None:
        raise InputError("Give either --precision or --recall, not both.")
    if page is not None:
        check_destination("--report", page, (".html", ".htm"), file)
    reading = ReadOptions(text_column, id_column, label_columns or (), encoding or "utf-8", sheet)
    if not (rows := read_rows(file, reading)):
        raise InputError(f"{file} holds no rows.")

    from onlstm_capsule.inference.classifier import Classifier
    from onlstm_capsule.scoring import thresholds
    from onlstm_capsule.scoring.report import confusion_headings, report_on_scores

    classifier = Classifier.load(model)
    task, target = classifier.task, classifier.target(positive)
    gold = read_labelled(rows, lambda row: gold_label(row, task))
    probabilities = classifier.probabilities([row.text for row in rows], progress=True)
    report = report_on_scores(gold, probabilities, target)
    flagging = target.is_positive(gold), target.flag_scores(probabilities)
    point = None
    try:
        if precision is not None:
            point = thresholds.for_precision(*flagging, precision)
        elif recall is not None:
            point = thresholds.for_recall(*flagging, recall)
    finally:
        # A goal out of reach is an error, but the scoring that showed it is not thrown away.
        if as_json:
            found = {"positive": target.name, **asdict(point)} if point else {}
            print(json.dumps(asdict(report) | found, indent=2))
        else:
            _print_tables(report, confusion_headings(task))
            if point:
                _print_threshold(point, target.name, positive)
        if page is not None:
            from onlstm_capsule.scoring.page import render_page

            title = f"{Path(model).resolve().name} on {Path(file).name}"
            with replacing(page) as stream:
                stream.write(render_page(title, rows, gold, probabilities, report, target, point))
            logger.info("Wrote %s", page)


def _print_tables(report: "Report", confusion_headings: tuple[str, ...]) -> None:
    classes = terminal.table("class", "precision", "recall", "F1", "rows")
    confusion = terminal.table(*confusion_headings)
    for (label, scores), counts in zip(report.classes.items(), report.confusion, strict=True):
        shares = (f"{share:.4f}" for share in (scores.precision, scores.recall, scores.f1))
        classes.add_row(label, *shares, str(scores.support))
        confusion.add_row(label, *map(str, counts))
    terminal.show(classes, confusion)
    if len(report.macro_f1) > 1:
        for column, score in report.macro_f1.items():
            print(f"Macro-F1 for {column}: {score:.4f}")
    low, high = report.interval
    name = "Mean macro-F1" if len(report.macro_f1) > 1 else "Macro-F1"
    print(
        f"{name}: {report.score:.4f} "
        f"(95% bootstrap interval {low:.4f} to {high:.4f}, {report.rows:,} rows)"
    )
    print(f"Expected calibration error: {report.calibration_error:.4f}")


def _print_threshold(point: "OperatingPoint", target: str, positive: str | None) -> None:
    print(f"Threshold: {point.threshold} flags {point.flagged:,} rows as {target}")
    for name, share, interval in (
        ("Precision", point.precision, point.precision_interval),
        ("Recall", point.recall, point.recall_interval),
    ):
        if interval:
            print(f"{name}: {share:.4f} (95% interval {interval[0]:.4f} to {interval[1]:.4f})")
    same_label = "" if positive is None else " and the same --positive"
    logger.info("Apply it with predict --threshold %s%s.", point.threshold, same_label)
