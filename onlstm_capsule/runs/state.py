"""Whether a folder holds a run, and whether that has finished."""

from pathlib import Path

from onlstm_capsule.errors import InputError
from onlstm_capsule.runs.evidence import METRICS_FILE
from onlstm_capsule.runs.sources import model_folder

RUN_FILE = "run.json"
FOLD_PREFIX = "fold-"


def is_finished(folder: Path) -> bool:
    return (folder / METRICS_FILE).is_file()


def refuse_unfinished(model: str | Path) -> None:
    if (folder := model_folder(model)) is None:
        return
    folder = folder.resolve()
    run = folder.parent if folder.name.startswith(FOLD_PREFIX) else folder
    if ((folder / RUN_FILE).is_file() or (run / RUN_FILE).is_file()) and not is_finished(folder):
        raise InputError(
            f"{model} holds a run that has not finished. To finish it, run its train command again."
        )
