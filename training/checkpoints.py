"""The Trainer's checkpoints in a run's folder, and the one to resume from."""

import shutil
from contextlib import suppress
from pathlib import Path

from onlstm_capsule.errors import InputError
from onlstm_capsule.files import read_json, write_json

CHECKPOINTS = "checkpoints"
TEACHER_LOGITS = "teacher.npy"
# The Trainer writes it last.
_STATE_FILE = "trainer_state.json"


def _checkpoints(folder: Path) -> list[Path]:
    paths = (folder / CHECKPOINTS).glob("checkpoint-*")
    steps = {p: p.name.removeprefix("checkpoint-") for p in paths if p.is_dir()}
    return sorted((p for p in steps if steps[p].isdecimal()), key=lambda path: int(steps[path]))


def last_checkpoint(folder: Path) -> Path | None:
    """Find a run's latest whole checkpoint, or return None."""
    return next(reversed(_checkpoints(folder)), None)


def prepare_to_resume(folder: Path) -> None:
    """Drop what a kill left half written, and find the best checkpoint in this very folder.

    The Trainer records its absolute path, and if nothing is there, silently keeps the last epoch.
    """
    for checkpoint in _checkpoints(folder):
        try:
            read_json(checkpoint / _STATE_FILE)
        except (FileNotFoundError, InputError):
            shutil.rmtree(checkpoint)
    if (last := last_checkpoint(folder)) is None:
        return
    state = read_json(last / _STATE_FILE)
    if state.get("best_global_step"):
        best = best_checkpoint(folder, state["best_global_step"])
        write_json(last / _STATE_FILE, state | {"best_model_checkpoint": str(best.resolve())})


def best_checkpoint(folder: Path, step: int) -> Path:
    """Find the checkpoint of the best step, or raise if it is gone."""
    if not any((best := folder / CHECKPOINTS / f"checkpoint-{step}").glob("*.safetensors")):
        raise InputError(
            f"{best} held the best epoch, and is gone. Put it back, or restart with --overwrite."
        )
    return best


def remove_checkpoints(folder: Path) -> None:
    """Delete a run's checkpoints, and the teachers' logits that lie with them."""
    for checkpoint in _checkpoints(folder):
        shutil.rmtree(checkpoint)
    (folder / CHECKPOINTS / TEACHER_LOGITS).unlink(missing_ok=True)
    # It stays if the user has put something there.
    with suppress(OSError):
        (folder / CHECKPOINTS).rmdir()
