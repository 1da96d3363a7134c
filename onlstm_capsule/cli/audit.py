"""`onlstm-capsule audit`."""

import json
import logging
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from onlstm_capsule.cli import options, terminal
from onlstm_capsule.files import check_destination, replacing
from onlstm_capsule.tables.columns import ReadOptions

logger = logging.getLogger(__name__)


def audit(
    model: options.Model,
    file: Annotated[
        str, typer.Argument(help="HateCheck, AMI's templates, or your labelled texts and groups.")
    ],
    as_json: options.AsJson = False,
    page: Annotated[
        Path | None, typer.Option("--report", help="Also write this .html page.")
    ] = None,
    group_column: Annotated[
        str | None, typer.Option(help="The column of the groups that each text is about.")
    ] = None,
    terms: Annotated[
        Path | None, typer.Option(help="Group the texts by these words, one on each line.")
    ] = None,
    trained_for: Annotated[
        list[str] | None, typer.Option(help="A group to show apart. Repeat it for several.")
    ] = None,
    threshold: options.Thresholds = None,
    positive: options.Positive = None,
    fp32: options.Fp32 = False,
    neutral_label: options.NeutralLabel = None,
    overwrite: options.Overwrite = False,
    text_column: options.TextColumn = None,
    label_columns: options.LabelColumns = None,
    id_column: options.IdColumn = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Show what a model gets wrong, by kind of text and by the group that a text is about."""
    from onlstm_capsule.scoring.audit_cases import read_cases

    overrides = options.overrides(neutral_label, positive, threshold, reads_labels=True)
    if page is not None:
        check_destination("--report", page, (".html", ".htm"), file, overwrite)
    reading = ReadOptions(text_column, id_column, label_columns or (), encoding or "utf-8", sheet)
    cases = read_cases(file, reading, group_column, terms)

    from onlstm_capsule.inference.classifier import load
    from onlstm_capsule.models.resolving import resolve
    from onlstm_capsule.scoring.audit import audit as audit_cases
    from onlstm_capsule.scoring.audit_page import render_page
    from onlstm_capsule.scoring.audit_sections import sections

    classifier = load(source := resolve(model), overrides, fp32=fp32)
    result = audit_cases(classifier, cases, trained_for or ())
    # First, since standard output may be a pipe that closes early.
    if page is not None:
        title = f"Audit of {source.short_name} on {Path(file).name}"
        with replacing(page) as stream:
            stream.write(render_page(title, result))
        logger.info("Wrote %s", page)
    if as_json:
        print(json.dumps(asdict(result), indent=2))
        return
    for section in sections(result):
        table = terminal.table(*section.header)
        for row in section.rows:
            table.add_row(*row)
        print(section.title, *textwrap.wrap(terminal.printable(section.note), 80), sep="\n")
        terminal.show(table)
