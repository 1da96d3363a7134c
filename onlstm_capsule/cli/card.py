"""`onlstm-capsule card`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from onlstm_capsule.cli import options
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import write_json
from onlstm_capsule.models.card_file import CARD_FILE, holds_users_readme, write_card
from onlstm_capsule.models.evidence import METRICS_FILE, copy_evidence, evidence_files, read_metrics


def card(
    run: Annotated[Path, typer.Argument(help="The folder of a finished run.")],
    output: Annotated[Path, typer.Option(help="Where the card and the evidence go.")],
    audits: Annotated[
        list[Path] | None,
        typer.Option("--audit", help="Add the audit on this file. Repeat it for several."),
    ] = None,
    positive: options.Positive = None,
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="Replace the card and evidence that the folder holds."),
    ] = False,
) -> None:
    """Write a run's card, metrics and predictions, without its weights."""
    if (metrics := read_metrics(run)) is None:
        raise InputError(f"{run} holds no {METRICS_FILE} of a trained fold.")
    if holds_users_readme(output):
        raise InputError(
            f"{output / CARD_FILE} is yours, or was edited. Move it, or choose another --output."
        )
    earlier = [] if output.resolve() == run.resolve() else _earlier_evidence(run, output, overwrite)

    from onlstm_capsule.inference.classifier import load
    from onlstm_capsule.model_cards.card import render_card
    from onlstm_capsule.models.resolving import resolve
    from onlstm_capsule.scoring.audit import audit
    from onlstm_capsule.scoring.audit_cases import read_cases

    files = [read_cases(file) for file in audits or ()]
    if len({cases.kind for cases in files}) < len(files):
        raise InputError("A card holds one audit of each kind: HateCheck, templates, your own.")
    model, overrides = resolve(run), options.overrides(None, positive)
    for cases in files:
        # As `audit` runs it, so that the two agree.
        metrics.setdefault("audits", {})[cases.kind] = asdict(audit(load(model, overrides), cases))
    content = render_card(load(model, overrides, fp32=True), metrics)
    if output.resolve() != run.resolve():
        for path in earlier:
            path.unlink()
        copy_evidence(run, output)
    if files:
        write_json(output / METRICS_FILE, metrics)
    write_card(output, content)
    print(output / CARD_FILE)


def _earlier_evidence(run: Path, output: Path, overwrite: bool) -> list[Path]:
    """The files of an earlier card, which this one replaces."""
    from onlstm_capsule.models.resolving import holds_model

    if holds_model(output):
        raise InputError(f"{output} holds another model. Choose another --output.")
    earlier = evidence_files(output) if read_metrics(output) else []
    for path in (output / own.name for own in evidence_files(run)):
        if path.exists() and path not in earlier:
            raise InputError(f"{path} is not a card's. Move it, or choose another --output.")
    if (earlier or (output / CARD_FILE).exists()) and not overwrite:
        raise InputError(f"{output} holds a card. Pass --overwrite to replace it.")
    return earlier
