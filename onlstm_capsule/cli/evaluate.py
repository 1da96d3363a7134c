"""`onlstm-capsule evaluate`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Column, Table

from onlstm_capsule.errors import InputError
from onlstm_capsule.tables.reader import read_rows
from onlstm_capsule.tables.rows import gold_class
from onlstm_capsule.tasks import task_for

if TYPE_CHECKING:
    from onlstm_capsule.scoring.report import Report


def evaluate(
    model: Annotated[str, typer.Argument(help="A model's folder or Hub id.")],
    file: Annotated[str, typer.Argument(help="An EVALITA gold file, or JSONL with labels.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
) -> None:
    """Score a model on labelled texts with the official metric."""
    rows = read_rows(file)
    if not rows:
        raise InputError(f"{file} holds no rows.")

    from onlstm_capsule.inference.classifier import Classifier
    from onlstm_capsule.scoring.report import build_report

    classifier = Classifier.load(model)
    task = task_for(classifier.labels)
    gold = [gold_class(row, task) for row in rows]
    predicted = classifier.probabilities([row.text for row in rows], progress=True).argmax(axis=1)
    report = build_report(gold, predicted, task)
    if as_json:
        print(json.dumps(asdict(report), indent=2))
    else:
        _print_tables(report)


def _table(corner: str, *headers: str) -> Table:
    columns = (Column(header, justify="right", overflow="fold") for header in headers)
    return Table(Column(corner, overflow="fold"), *columns, box=box.SIMPLE_HEAD)


def _print_tables(report: "Report") -> None:
    classes = _table("class", "precision", "recall", "F1", "rows")
    confusion = _table("gold \\ predicted", *report.classes)
    for (label, scores), counts in zip(report.classes.items(), report.confusion, strict=True):
        shares = (f"{share:.4f}" for share in (scores.precision, scores.recall, scores.f1))
        classes.add_row(label, *shares, str(scores.support))
        confusion.add_row(label, *map(str, counts))
    Console(markup=False, emoji=False, highlight=False).print(classes, confusion)
    if len(report.macro_f1) > 1:
        for column, score in report.macro_f1.items():
            print(f"Macro-F1 for {column}: {score:.4f}")
    low, high = report.interval
    name = "Mean macro-F1" if len(report.macro_f1) > 1 else "Macro-F1"
    print(
        f"{name}: {report.score:.4f} "
        f"(95% bootstrap interval {low:.4f} to {high:.4f}, {report.rows:,} rows)"
    )
