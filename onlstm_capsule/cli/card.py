"""`onlstm-capsule card`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from onlstm_capsule.cli import options
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import write_json
from onlstm_capsule.runs.evidence import METRICS_FILE, copy_evidence, read_metrics


def card(
    run: Annotated[Path, typer.Argument(help="The folder of a finished run.")],
    output: Annotated[Path, typer.Option(help="Where the card and the evidence go.")],
    audits: Annotated[
        list[Path] | None,
        typer.Option("--audit", help="Add the audit on this file. Repeat it for several."),
    ] = None,
    positive: options.Positive = None,
) -> None:
    """Write a run's card, metrics and predictions, without its weights."""
    if (metrics := read_metrics(run)) is None:
        raise InputError(f"{run} holds no {METRICS_FILE} of a trained fold.")
    if output.resolve() != run.resolve() and (output / "config.json").exists():
        raise InputError(f"{output} holds another model. Choose another --output.")

    from onlstm_capsule.auditing.audit import audit
    from onlstm_capsule.auditing.cases import read_cases
    from onlstm_capsule.inference.classifier import Classifier
    from onlstm_capsule.model_cards.card import CARD_FILE, render_card

    files = [read_cases(file) for file in audits or ()]
    if len({cases.kind for cases in files}) < len(files):
        raise InputError("A card holds one audit of each kind: HateCheck, templates, your own.")
    classifier = Classifier.load(run)
    for cases in files:
        metrics.setdefault("audits", {})[cases.kind] = asdict(audit(classifier, cases, positive))
    content = render_card(classifier, metrics)
    if output.resolve() != run.resolve():
        copy_evidence(run, output)
    if files:
        write_json(output / METRICS_FILE, metrics)
    (output / CARD_FILE).write_text(content, encoding="utf-8")
    print(output / CARD_FILE)
