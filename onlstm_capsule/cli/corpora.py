"""`onlstm-capsule corpora`."""

from pathlib import Path
from typing import Annotated

import typer

from onlstm_capsule.cli import options, terminal
from onlstm_capsule.errors import InputError


def corpora(
    recipe: options.Recipe,
    data: Annotated[Path, typer.Option(help="The folder of the corpora's files.")],
    download: Annotated[
        bool, typer.Option("--download", help="Fetch the missing files that have an address.")
    ] = False,
    changes: options.Changes = None,
) -> None:
    """List the files that a recipe reads, and how to get those that are missing."""
    from onlstm_capsule.configuration.loading import load_recipe
    from onlstm_capsule.corpora.needs import fetch, needs

    failures = []
    stages = load_recipe(recipe, changes or ()).stage_recipes()
    files = {(n.spec.name, n.pattern): n for stage in stages for n in needs(stage.data, data)}
    for need in files.values():
        path = need.path
        if path is None and download and need.download:
            try:
                path = fetch(need.download, data)
            except InputError as error:
                failures.append(str(error))
        if path:
            state = "bundled" if path.parent == need.spec.folder else f"found at {path}"
        else:
            way = "--download fetches it." if need.download and not download else ""
            state = f"MISSING {need.pattern}. {way or need.spec.where_to_get}"
        print(terminal.printable(f"{need.spec.name}: {state}"))
    if failures:
        raise InputError(" ".join(failures))
