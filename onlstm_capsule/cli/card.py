"""`onlstm-capsule card`."""

from pathlib import Path
from typing import Annotated

import typer

from onlstm_capsule.cli import options


def card(
    run: Annotated[Path, typer.Argument(help="The folder of a finished run.")],
    output: Annotated[Path, typer.Option(help="The folder to publish.")],
    audits: Annotated[
        list[Path] | None,
        typer.Option("--audit", help="Add the audit on this file. Repeat it for several."),
    ] = None,
    data: Annotated[
        Path | None, typer.Option(help="Add the ready models' checks, on the corpora in here.")
    ] = None,
    positive: options.Positive = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace what an earlier card wrote in the folder.")
    ] = False,
) -> None:
    """Write a run's card, metrics and predictions, and an adapter's weights."""
    from onlstm_capsule.model_cards.folder import write_card_folder

    write_card_folder(run, output, audits or (), data, options.overrides(None, positive), overwrite)
    print(output / "README.md")
