"""`onlstm-capsule push`."""

from pathlib import Path
from typing import Annotated

import typer

from onlstm_capsule.cli import options


def push(
    model: Annotated[str, typer.Argument(help="moderation, a model's folder or a Hub id.")],
    repo_id: Annotated[str, typer.Argument(help="Where to publish it, as OWNER/NAME.")],
    private: Annotated[
        bool | None,
        typer.Option(
            "--private/--public", help="By default, a model of your own texts is private."
        ),
    ] = None,
    revision: Annotated[str | None, typer.Option(help="The branch; made if missing.")] = None,
    space: Annotated[
        bool, typer.Option("--space", help="Also publish a free page that runs it in a browser.")
    ] = False,
    card: Annotated[
        Path | None, typer.Option(help="A card of your own, in place of the generated one.")
    ] = None,
    export: Annotated[
        Path | None, typer.Option(help="Also publish this export of the model, under onnx/.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the model and list the files; send nothing.")
    ] = False,
    neutral_label: options.NeutralLabel = None,
) -> None:
    """Publish a model on the Hub, with its code and card, in one commit."""
    from onlstm_capsule.publishing.push import push as publish

    for repo in publish(
        model,
        repo_id,
        private=private,
        revision=revision,
        space=space,
        card=card,
        export=export,
        dry_run=dry_run,
        neutral_label=neutral_label,
    ):
        print(f"Published {repo.url}" if repo.url else f"Would publish the {repo.repo_type}:")
        for name, size in repo.files.items():
            print(f"{size:>15,}  {name}")
