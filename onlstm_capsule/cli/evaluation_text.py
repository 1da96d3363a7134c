"""An evaluation, as `evaluate` prints it."""

import logging
from dataclasses import astuple
from typing import TYPE_CHECKING

from onlstm_capsule.cli import terminal

if TYPE_CHECKING:
    from onlstm_capsule.labels.flagging import FlagRule
    from onlstm_capsule.scoring.against import Against
    from onlstm_capsule.scoring.evaluation import Evaluation, Scored
    from onlstm_capsule.scoring.holding import Held
    from onlstm_capsule.scoring.report import Report
    from onlstm_capsule.scoring.thresholds import OperatingPoint

logger = logging.getLogger(__name__)

DISAGREEMENTS_SHOWN = 10


def show(result: "Evaluation", point: "OperatingPoint | None", command: str) -> None:
    """Print an evaluation for a person to read."""
    from onlstm_capsule.scoring.report import confusion_headings

    print(terminal.printable(f"Model: {result.model}@{result.digest}"))
    if scored := result.scored:
        _print_tables(scored.report, confusion_headings(scored.matched.rule.task))
        _print_notes(scored)
        if point:
            _print_threshold(point, scored.matched.flagging)
    if held := result.held:
        _print_held(held)
        logger.info("Apply it with: %s %s", command, result.rule.as_options(held.thresholds))
    elif scored and point and point.threshold is not None:
        options = scored.matched.flagging.as_options(point.threshold)
        logger.info("Apply it with: %s %s", command, options)
    if result.against:
        _print_against(result.against)


def _print_held(held: "Held") -> None:
    share = f"{held.flagged:,} of all {held.rows:,} rows, or {held.flagged / held.rows:.1%}"
    if held.threshold is not None:
        print(f"A threshold of {held.threshold} holds {share}")
        return
    print(f"These thresholds hold {share}")
    table = terminal.table("label", "threshold", "rows", "stored one", "its rows", "no longer held")
    for label, held_label in held.labels.items():
        table.add_row(label, *map(str, astuple(held_label)))
    terminal.show(table)


def _print_notes(scored: "Scored") -> None:
    several = scored.by_label if len(scored.by_label) > 1 else {}
    for name, ranking in {
        "": scored.ranking,
        **{f" for {k}": v for k, v in several.items()},
    }.items():
        if ranking.auc is not None:
            figures = f"{ranking.auc:.4f}, and average precision {ranking.average_precision:.4f}"
            print(terminal.printable(f"AUC{name}: {figures}"))
    labelled, overlap = scored.matched.matrix, scored.overlap
    if labelled.unlabelled:
        print(f"Not labelled, and not scored: {labelled.unlabelled:,} of the rows")
    if labelled.has_shares:
        print("The labels are raters' shares: 0.5 or more is positive")
    if overlap and overlap.rows:
        score = overlap.score_without
        rest = "No other rows are left" if score is None else f"The score without them: {score:.4f}"
        print(f"Overlap: the model was trained on {overlap.rows:,} of these rows. {rest}")


def _print_against(against: "Against") -> None:
    print(terminal.printable(f"\nAgainst {against.other}"))
    if against.unscored:
        print(f"Left out, since the other has no score for them: {against.unscored:,} rows")
    if against.contrast:
        terminal.show(terminal.contrast_table(against.contrast, "", "this model", "the other"))
    print(
        f"Of {against.rows:,} rows, this model flags {against.flagged:,}, "
        f"and the other {against.other_flagged:,}"
    )
    print(f"Threshold that holds back as many: {against.matching_threshold}")
    print(f"They disagree on {len(against.disagreements):,} rows, which --json lists")
    widest = terminal.table("id", "harmful", "this model", "the other", "text")
    for disagreement in against.disagreements[:DISAGREEMENTS_SHOWN]:
        harmful = (
            "" if disagreement.is_harmful is None else "yes" if disagreement.is_harmful else "no"
        )
        widest.add_row(
            str(disagreement.id),
            harmful,
            f"{disagreement.score:.3f}",
            f"{disagreement.other_score:.3f}",
            disagreement.text[:80],
        )
    if widest.row_count:
        terminal.show(widest)


def _print_tables(report: "Report", confusion_headings: tuple[str, ...]) -> None:
    classes = terminal.table("class", "precision", "recall", "F1", "rows")
    confusion = terminal.table(*confusion_headings)
    for (label, scores), counts in zip(report.classes.items(), report.confusion, strict=True):
        shares = (
            "not judged" if share is None else f"{share:.4f}"
            for share in (scores.precision, scores.recall, scores.f1)
        )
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


def _print_threshold(point: "OperatingPoint", rule: "FlagRule") -> None:
    subject = (
        "Thresholds: they flag"
        if point.threshold is None
        else f"Threshold: {point.threshold} flags"
    )
    print(terminal.printable(f"{subject} {point.flagged:,} rows as {rule.name}"))
    for name, share, interval in (
        ("Precision", point.precision, point.precision_interval),
        ("Recall", point.recall, point.recall_interval),
    ):
        if interval:
            print(f"{name}: {share:.4f} (95% interval {interval[0]:.4f} to {interval[1]:.4f})")
