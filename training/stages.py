"""Running a recipe's stages in order, each from the model that the one before it made."""

import logging
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from onlstm_capsule.configuration.loading import dump_recipe
from onlstm_capsule.configuration.schema import Recipe
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import lock_path, read_json, write_json
from onlstm_capsule.models.card_file import CARD_FILE, holds_users_readme
from onlstm_capsule.models.evidence import METRICS_FILE, read_metrics
from onlstm_capsule.models.runs import RUN_FILE
from onlstm_capsule.training import output as outputs

logger = logging.getLogger(__name__)

STAGE_PREFIX = "stage-"
# What `metrics.json` keeps of each stage.
_STAGE_KEYS = ("recipe", "commit", "duration_seconds", "precision", "hardware", "mixed_rows")


def stage_folder(output: Path, number: int) -> Path:
    """Give the folder of a run's stage, counted from 1."""
    return output / f"{STAGE_PREFIX}{number}"


def finished_stages(recipe: Recipe, output: Path) -> int:
    """Count the recipe's stages that `output` already holds the result of.

    Only the last of them needs its folder, so a run can go on from one copied stage.
    """
    planned = recipe.stage_recipes()
    for number in range(len(planned), 0, -1):
        if metrics := read_metrics(folder := stage_folder(output, number)):
            trained = [
                Recipe.model_validate(stage["recipe"]) for stage in metrics.get("stages", ())
            ]
            if trained != planned[:number]:
                raise InputError(
                    f"{folder} holds a stage of another recipe. Delete it to train that stage "
                    "again, or pass --overwrite to start from the first."
                )
            return number
    return 0


def check_output(output: Path, overwrite: bool) -> None:
    """Refuse a folder that holds anything but the stages of a run."""
    names = {path.name for path in output.glob("*")} - {lock_path(output / RUN_FILE).name}
    is_staged = RUN_FILE in names and "stages" in read_json(output / RUN_FILE)
    only_stages = all(name.startswith(STAGE_PREFIX) for name in names)
    if output.is_file() or not (is_staged or only_stages or (overwrite and RUN_FILE in names)):
        raise InputError(f"{output} exists and is not a run in stages. Choose another --output.")


def train_stages(
    recipe: Recipe,
    output: Path,
    overwrite: bool,
    train_stage: Callable[[int, Path | None], object],
) -> None:
    """Call `train_stage` for each stage that is left, with the folder of the one before it."""
    check_output(output, overwrite)
    total = len(recipe.stage_recipes())
    done = 0 if overwrite else finished_stages(recipe, output)
    if done == total and read_metrics(output) == read_metrics(stage_folder(output, total)):
        raise InputError(
            f"{output} holds a finished run. Choose another --output, or pass --overwrite."
        )
    for number in range(done + 1, total + 1):
        logger.info("Stage %d of %d", number, total)
        train_stage(number, stage_folder(output, number - 1) if number > 1 else None)


def with_stages(metrics: dict[str, Any], whole: Recipe, earlier: Path | None) -> dict[str, Any]:
    """Add to a stage's metrics the recipe and the training time of all the stages so far."""
    this_stage = {key: metrics[key] for key in _STAGE_KEYS}
    this_stage["validation_score"] = metrics["scores"]["validation"]["score"]
    stages = [*(read_json(earlier / METRICS_FILE)["stages"] if earlier else ()), this_stage]
    so_far = whole.model_copy(update={"stages": (whole.stages or [])[: len(stages)]})
    return metrics | {
        "recipe": so_far.model_dump(mode="json", exclude_none=True),
        "stages": stages,
        "duration_seconds": round(sum(stage["duration_seconds"] for stage in stages), 1),
    }


def publish_last_stage(recipe: Recipe, output: Path) -> None:
    """Copy the last stage's model and evidence to `output`, so that the run's folder loads."""
    last = stage_folder(output, len(recipe.stage_recipes()))
    if (output / RUN_FILE).is_file():
        outputs.remove_run(output)
    identity = read_json(last / RUN_FILE) | {"stages": len(recipe.stage_recipes())}
    write_json(output / RUN_FILE, identity)
    (output / outputs.RECIPE_FILE).write_text(dump_recipe(recipe), encoding="utf-8")
    card = [] if holds_users_readme(output) else [last / CARD_FILE]
    # The metrics come last, since they mark the run as finished.
    for path in sorted({*card, *outputs.written_files(last)}, key=lambda p: p.name == METRICS_FILE):
        if path.is_file():
            shutil.copyfile(path, output / path.name)
