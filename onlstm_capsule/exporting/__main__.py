"""Fills a cache entry from an adapter, for `models.cache`. A failure's message is the output."""

import logging
import sys
from pathlib import Path

from onlstm_capsule.errors import InputError, NotFetched
from onlstm_capsule.exporting.last_layer import export_from_parent
from onlstm_capsule.models.cache import fill


def fill_entry(adapter: Path, entry: Path) -> None:
    """Export a model into the cache, without torch if a parent's graph is there."""

    def write() -> None:
        if not export_from_parent(adapter, entry):
            from onlstm_capsule.exporting.export import export

            export(adapter, entry)

    try:
        fill(entry, write)
    except NotFetched as error:
        raise InputError(
            f"{error} The first use of {adapter.name} needs huggingface.co. Without a network, "
            f"copy {entry.name} from another machine's cache into {entry.parent}."
        ) from error


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    try:
        fill_entry(*map(Path, sys.argv[1:]))
    except InputError as failure:
        print(failure)
        sys.exit(2)
