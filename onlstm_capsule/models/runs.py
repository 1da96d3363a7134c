"""Whether a folder holds a training run, and whether that has finished."""

from pathlib import Path

from onlstm_capsule.models.evidence import METRICS_FILE

RUN_FILE = "run.json"
FOLD_PREFIX = "fold-"


def is_finished(folder: Path) -> bool:
    """Tell whether a run's folder holds its final metrics."""
    return (folder / METRICS_FILE).is_file()


def is_unfinished(folder: Path) -> bool:
    """Tell whether a folder belongs to a run that has not ended."""
    folder = folder.resolve()
    run = folder.parent if folder.name.startswith(FOLD_PREFIX) else folder
    return ((folder / RUN_FILE).is_file() or (run / RUN_FILE).is_file()) and not is_finished(folder)
