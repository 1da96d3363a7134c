"""Running a recipe from its data to a scored model."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from onlstm_capsule.configuration.schema import Recipe
from onlstm_capsule.corpora.folds import split_fold
from onlstm_capsule.corpora.loading import Sources, load_corpus
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import read_json
from onlstm_capsule.models.evidence import METRICS_FILE
from onlstm_capsule.models.resolving import resolve
from onlstm_capsule.models.runs import FOLD_PREFIX, is_finished
from onlstm_capsule.training import output as outputs
from onlstm_capsule.training import stages
from onlstm_capsule.training.class_weights import resolve_weights
from onlstm_capsule.training.ensembles import gather_folds, train_ensemble
from onlstm_capsule.training.fitting import Job, Run, describe_run
from onlstm_capsule.training.results import VALIDATION
from onlstm_capsule.training.trainer import build_arguments

logger = logging.getLogger(__name__)


def train(
    recipe: Recipe,
    output: str | Path,
    data: Sources = None,
    overwrite: bool = False,
    *,
    only_fold: int | None = None,
    callbacks: Sequence[Any] = (),
) -> dict[str, Any] | None:
    """Train a recipe, or continue it where it was interrupted.

    Args:
        recipe: What `load_recipe` gave.
        output: The folder for the model and its scores.
        data: The folder of the corpora, a Hub dataset's id, or your own tables.
        overwrite: Replace the run that the folder holds.
        only_fold: Of a recipe with `data.fold=all`, train this fold and no other. The call that
            finds all the folds finished gathers them.
        callbacks: transformers' `TrainerCallback`s, which join ours.

    Returns:
        The content of `metrics.json`. It is None until all folds have ended and, under
        `accelerate launch`, in every process but the first.

    Example:
        ```python
        metrics = train(load_recipe("ami"), "outputs/ami", data="corpora")
        print(metrics["scores"]["validation"]["score"])
        ```
    """
    output = Path(output)
    if only_fold is not None and (
        recipe.data.fold != "all" or not 0 < only_fold <= recipe.data.folds
    ):
        raise InputError(f"--fold takes 1 to {recipe.data.folds}, and needs data.fold=all.")
    if only_fold is not None and overwrite:
        raise InputError("--overwrite would delete every fold. To repeat one, delete its folder.")
    if recipe.model.members:
        return _train_ensemble(recipe, output, data, overwrite)
    if not recipe.stages:
        return _train_one(recipe, data, Job(output, overwrite, callbacks), only_fold)
    planned = recipe.stage_recipes()
    # Rows that only the last stage reads must not turn out to be missing hours from now.
    for stage in planned[1:]:
        split_fold(load_corpus(stage.data, data), stage.data, stage.data.chosen_folds[0])

    def train_stage(number: int, earlier: Path | None) -> None:
        folder = stages.stage_folder(output, number)
        _train_one(planned[number - 1], data, Job(folder, overwrite, callbacks, recipe, earlier))

    stages.train_stages(recipe, output, overwrite, train_stage)
    if build_arguments(recipe.training, output).process_index:
        return None
    stages.publish_last_stage(recipe, output)
    return read_json(output / METRICS_FILE)


def _train_ensemble(recipe: Recipe, output: Path, data: Sources, overwrite: bool) -> dict[str, Any]:
    corpus = load_corpus(recipe.data, data)
    identity = outputs.run_identity(recipe, corpus, processes=1)
    outputs.check_output(output, identity, [VALIDATION, *corpus.tests], overwrite)
    for member in recipe.model.members or ():
        resolve(member)
    with outputs.claimed(output):
        outputs.start_output(output, recipe, identity, overwrite)
        train_ensemble(recipe, corpus, output, describe_run(recipe, corpus))
    return read_json(output / METRICS_FILE)


def _train_one(
    recipe: Recipe, data: Sources, job: Job, only_fold: int | None = None
) -> dict[str, Any] | None:
    corpus, output = load_corpus(recipe.data, data), job.output
    splits = {fold: split_fold(corpus, recipe.data, fold) for fold in recipe.data.chosen_folds}
    resolve_weights(recipe.training.class_weights, corpus.task, corpus.training)
    if recipe.data.max_train_rows and (mixed := len(corpus.added_to_folds)):
        logger.warning(
            "data.max_train_rows leaves %s mixed rows uncut. For those, set each corpus's rows.",
            f"{mixed:,}",
        )
    with ExitStack() as claims:
        run = Run(recipe, corpus, job, claims)
        if recipe.data.fold != "all":
            run.train_fold(recipe.data.fold, *splits[recipe.data.fold], output)
            return read_json(output / METRICS_FILE) if run.is_main else None
        folders = {fold: output / f"{FOLD_PREFIX}{fold}" for fold in splits}
        for fold, folder in folders.items():
            if only_fold in (None, fold) and (job.overwrite or not is_finished(folder)):
                run.train_fold(fold, *splits[fold], folder)
        run.prepare(output)
        if not run.is_main:
            return None
        if left := [str(fold) for fold, folder in folders.items() if not is_finished(folder)]:
            logger.info("The folds that are left: %s.", ", ".join(left))
            return None
        validation = {folders[fold]: rows for fold, (_, rows) in splits.items()}
        gather_folds(recipe, corpus, validation, run.config.to_dict(), output, run.provenance)
    return read_json(output / METRICS_FILE)
