"""`onlstm-capsule card`."""

from pathlib import Path
from typing import Annotated

import typer

from onlstm_capsule.errors import InputError
from onlstm_capsule.model_cards.evidence import METRICS_FILE, copy_evidence, read_metrics


def card(
    run: Annotated[Path, typer.Argument(help="The folder of a finished run.")],
    output: Annotated[Path, typer.Option(help="Where the card and the evidence go.")],
) -> None:
    """Write a run's card, metrics and predictions, without its weights."""
    if (metrics := read_metrics(run)) is None:
        raise InputError(f"{run} holds no {METRICS_FILE} of a trained fold.")
    if output.resolve() != run.resolve() and (output / "config.json").exists():
        raise InputError(f"{output} holds another model. Choose another --output.")

    from onlstm_capsule.inference.classifier import Classifier
    from onlstm_capsule.model_cards.card import CARD_FILE, render_card

    content = render_card(Classifier.load(run), metrics)
    if output.resolve() != run.resolve():
        copy_evidence(run, output)
    (output / CARD_FILE).write_text(content, encoding="utf-8")
    print(output / CARD_FILE)
