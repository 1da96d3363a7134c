"""`onlstm-capsule merge`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from onlstm_capsule.cli import options

logger = logging.getLogger(__name__)


def merge(
    model: Annotated[str, typer.Argument(help="An adapter's folder, or a ready model's name.")],
    output: Annotated[Path, typer.Option(help="The folder for the checkpoint.")],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the merge that the folder holds.")
    ] = False,
    neutral_label: options.NeutralLabel = None,
) -> None:
    """Make a full checkpoint of an adapter, for AutoModel and pipeline()."""
    from onlstm_capsule.publishing.merge import merge as write_checkpoint

    write_checkpoint(model, output, overwrite, neutral_label)
    logger.info("Saved in %s", output)
