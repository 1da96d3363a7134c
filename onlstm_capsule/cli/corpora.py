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
    from onlstm_capsule.corpora.required_files import fetch, required_files

    failures = []
    stages = load_recipe(recipe, changes or ()).stage_recipes()
    files = {
        (n.spec.name, n.pattern): n for stage in stages for n in required_files(stage.data, data)
    }
    for required in files.values():
        path = required.path
        if path is None and download and required.download:
            try:
                path = fetch(required.download, data)
            except InputError as error:
                failures.append(str(error))
        if path:
            state = "bundled" if path.parent == required.spec.folder else f"found at {path}"
        else:
            way = "--download fetches it." if required.download and not download else ""
            state = f"MISSING {required.pattern}. {way or required.spec.where_to_get}"
        print(terminal.printable(f"{required.spec.name}: {state}"))
    if failures:
        raise InputError(" ".join(failures))
