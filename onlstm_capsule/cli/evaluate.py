"""`onlstm-capsule evaluate`."""

import json
import logging
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from onlstm_capsule.cli import evaluation_text, options
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import check_destination, replacing
from onlstm_capsule.tables.columns import ReadOptions
from onlstm_capsule.tables.reader import read_rows

if TYPE_CHECKING:
    from onlstm_capsule.scoring.evaluation import Evaluation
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
    hold: Annotated[
        float | None,
        typer.Option(help="Find thresholds that hold this share of the rows, the worst first."),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="OTHER", help="Compare with this model, or this column of scores."),
    ] = None,
    against_threshold: Annotated[
        float | None,
        typer.Option(help="From which score OTHER flags. For a column, 0.8 by default."),
    ] = None,
    threshold: options.Thresholds = None,
    positive: options.Positive = None,
    mapping: options.Mapping = None,
    fp32: options.Fp32 = False,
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
    options.check_share("--against-threshold", against_threshold)
    if against_threshold is not None and against is None:
        raise InputError("--against-threshold needs --against.")
    options.check_share("--hold", hold)
    if [precision, recall, hold].count(None) < 2:
        raise InputError("Give only one of --precision, --recall and --hold.")
    if page is not None:
        check_destination("--report", page, (".html", ".htm"), file, overwrite)
    reading = ReadOptions(text_column, id_column, label_columns or (), encoding or "utf-8", sheet)
    if not (rows := read_rows(file, reading)):
        raise InputError(f"{file} holds no rows.")

    from onlstm_capsule.models.resolving import resolve
    from onlstm_capsule.scoring.evaluation import evaluate as evaluate_rows

    overrides, reader = (
        options.overrides(neutral_label, positive, threshold, reads_labels=True),
        options.reader(neutral_label, mapping),
    )
    result = evaluate_rows(
        resolve(model), rows, overrides, reader, against, against_threshold, fp32, hold
    )
    shared = {"--text-column": text_column, "--id-column": id_column, "--encoding": encoding}
    shared |= {"--sheet": sheet, "--neutral-label": neutral_label}
    given = (part for pair in shared.items() if pair[1] for part in pair)
    command = shlex.join(
        map(str, ["onlstm-capsule", "predict", model, file, *given, *["--fp32"] * fp32])
    )
    point, goal, failure = None, None, None
    try:
        if result.scored is None and (page or precision is not None or recall is not None):
            raise InputError("--report, --precision and --recall need a file with labels.")
        point, goal = _operating_point(result, precision, recall, hold)
    except InputError as error:
        # A goal out of reach is an error, but the scoring that showed it is not thrown away.
        goal, failure = f"The goal is out of reach. {error}", error
    # First, since standard output may be a pipe that closes early.
    if page and result.scored:
        from onlstm_capsule.scoring.page import render_page

        title = f"{result.model} on {Path(file).name}"
        with replacing(page) as stream:
            stream.write(render_page(title, command, result, point, goal))
        logger.info("Wrote %s", page)
    if as_json:
        print(json.dumps(_as_json(result, point), indent=2))
    else:
        evaluation_text.show(result, point, command)
    if failure:
        raise failure


def _operating_point(
    result: "Evaluation", precision: float | None, recall: float | None, hold: float | None
) -> tuple["OperatingPoint | None", str | None]:
    """The threshold that was asked for, and its goal in words."""
    from onlstm_capsule.scoring import thresholds

    if (scored := result.scored) is None:
        return None, None
    if precision is not None:
        point = thresholds.for_precision(*scored.flagging, precision)
        return point, f"The goal is a precision of {precision}."
    if recall is not None:
        point, goal = thresholds.for_recall(*scored.flagging, recall), f"a recall of {recall}"
        if not thresholds.is_sure_of_recall(int(scored.flagging[0].sum()), recall):
            goal += (
                ". It is out of reach on so few rows, so this threshold only misses none of them"
            )
        return point, f"The goal is {goal}."
    if result.held is None or result.held_flags is None:
        return None, None
    flags = result.held_flags[scored.matched.is_judged]
    point = thresholds.point_of_flags(scored.flagging[0], flags, result.held.threshold)
    return point, f"The goal is to hold a share of {hold} of the rows."


def _as_json(result: "Evaluation", point: "OperatingPoint | None") -> dict[str, Any]:
    content: dict[str, Any] = {"model": result.model, "digest": result.digest}
    if held := result.held:
        content |= {
            "positive": result.rule.name,
            "threshold": held.threshold,
            "hold": asdict(held),
        }
    if scored := result.scored:
        content |= asdict(scored.report) | asdict(scored.ranking)
        content |= {
            "ranking_by_label": {
                label: asdict(ranking) for label, ranking in scored.by_label.items()
            },
            "unlabelled": scored.matched.matrix.unlabelled,
            "shares": scored.matched.matrix.has_shares,
            "overlap": scored.overlap and asdict(scored.overlap),
        }
        if point:
            content |= {"positive": scored.matched.flagging.name, **asdict(point)}
    return content | ({"against": asdict(result.against)} if result.against else {})
