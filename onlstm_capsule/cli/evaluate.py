"""`onlstm-capsule evaluate`."""

import json
import logging
from dataclasses import asdict
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from onlstm_capsule.cli import options, terminal
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import check_destination, replacing
from onlstm_capsule.tables.columns import ReadOptions
from onlstm_capsule.tables.reader import read_rows

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from onlstm_capsule.scoring.report import Report
    from onlstm_capsule.scoring.target import Target
    from onlstm_capsule.scoring.thresholds import OperatingPoint
    from onlstm_capsule.tables.gold import Labelled
    from onlstm_capsule.tasks import Gold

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
    neutral_label: options.NeutralLabel = None,
    overwrite: options.Overwrite = False,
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
        check_destination("--report", page, (".html", ".htm"), file, overwrite)
    reading = ReadOptions(text_column, id_column, label_columns or (), encoding or "utf-8", sheet)
    if not (rows := read_rows(file, reading)):
        raise InputError(f"{file} holds no rows.")

    from onlstm_capsule.inference.classifier import Classifier
    from onlstm_capsule.inference.one_label import match_labels
    from onlstm_capsule.scoring import thresholds
    from onlstm_capsule.scoring.report import confusion_headings, report_on_scores

    classifier = Classifier.load(model, neutral_label=neutral_label)
    matched = match_labels(classifier, rows, positive, neutral_label)
    labelled, target, task = matched.labelled, matched.target, matched.target.task
    rows, gold = labelled.rows, labelled.gold
    texts = [row.text for row in rows]
    probabilities = matched.view(classifier.probabilities(texts, progress=True))
    report = report_on_scores(gold, probabilities, target)
    overlap = _overlap(model, labelled, probabilities, target)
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
            notes = {
                "unlabelled": labelled.unlabelled,
                "shares": labelled.has_shares,
                "overlap": overlap,
            }
            print(json.dumps(asdict(report) | notes | found, indent=2))
        else:
            _print_tables(report, confusion_headings(task))
            _print_notes(labelled, overlap)
            if point:
                _print_threshold(point, target.name, positive)
        if page is not None:
            from onlstm_capsule.scoring.page import render_page

            title = f"{Path(model).resolve().name} on {Path(file).name}"
            with replacing(page) as stream:
                stream.write(render_page(title, rows, gold, probabilities, report, target, point))
            logger.info("Wrote %s", page)


def _overlap(
    model: str, labelled: "Labelled[Gold]", probabilities: "NDArray", target: "Target"
) -> dict[str, Any] | None:
    """How many of the rows the model learnt, and its score on the others."""
    import numpy as np

    from onlstm_capsule.runs.trained_texts import digests, read_digests
    from onlstm_capsule.scoring.report import report_on_scores

    if (learnt := read_digests(model)) is None:
        logger.info("Only a run's folder knows its training texts, so no overlap is checked.")
        return None
    is_new = ~np.isin(digests(row.text for row in labelled.rows), learnt)
    gold: Any = list(compress(labelled.gold, is_new))
    score = report_on_scores(gold, probabilities[is_new], target).score if gold else None
    return {"rows": int((~is_new).sum()), "score_without": score}


def _print_notes(labelled: "Labelled[Gold]", overlap: dict[str, Any] | None) -> None:
    if labelled.unlabelled:
        print(f"Not labelled, and not scored: {labelled.unlabelled:,} of the rows")
    if labelled.has_shares:
        print("The labels are raters' shares: 0.5 or more is positive")
    if overlap and overlap["rows"]:
        score = overlap["score_without"]
        rest = "No other rows are left" if score is None else f"Macro-F1 without them: {score:.4f}"
        print(f"Overlap: the model was trained on {overlap['rows']:,} of these rows. {rest}")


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
