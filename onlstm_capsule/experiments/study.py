"""Training the runs of a study that have not finished."""

import gc
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from onlstm_capsule.configuration.study import PlannedRun
from onlstm_capsule.corpora.examples import Corpus
from onlstm_capsule.corpora.loading import load_corpus
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.models.evidence import METRICS_FILE, copy_evidence
from onlstm_capsule.models.runs import FOLD_PREFIX, RUN_FILE, is_finished
from onlstm_capsule.training import output as outputs
from onlstm_capsule.training.models import backbone_of, build_config
from onlstm_capsule.training.run import train

logger = logging.getLogger(__name__)


def run_study(
    runs: Sequence[PlannedRun],
    output: str | Path,
    data: str | Path | None = None,
    evidence: str | Path | None = None,
) -> Iterator[tuple[PlannedRun, dict[str, Any]]]:
    """Yield each run with its metrics, training it first unless it has finished.

    A run in `evidence` counts as finished, so a study goes on where the weights are gone.
    Under `accelerate launch`, only the main process yields.
    """
    roots = [Path(output), *([Path(evidence)] if evidence is not None else [])]
    is_main = os.getenv("RANK", "0") == "0"
    finished = _check(runs, roots, data)
    for number, run in enumerate(runs, start=1):
        if (folder := finished.get(run.path)) is None:
            logger.info("Run %d of %d: %s", number, len(runs), run.path)
            train(run.recipe, folder := roots[0] / run.path, data)
            # A Trainer and its model refer to each other, and hold gigabytes.
            gc.collect()
        else:
            logger.info("Run %d of %d has finished: %s", number, len(runs), run.path)
        if is_main:
            if not is_finished(kept := roots[-1] / run.path):
                _keep_evidence(folder, kept)
            yield run, read_json(folder / METRICS_FILE)


def _check(
    runs: Sequence[PlannedRun], roots: Sequence[Path], data: str | Path | None
) -> dict[Path, Path]:
    """The folder of each finished run. A fault in the last arm is found before the first trains."""
    finished: dict[Path, Path] = {}
    corpora: dict[str, Corpus] = {}
    for root in roots:
        if root.exists() and not root.is_dir():
            raise InputError(f"{root} is not a folder.")
    for run in runs:
        recipe = run.recipe
        try:
            if (key := recipe.data.model_dump_json()) not in corpora:
                corpora[key] = load_corpus(recipe.data, data)
            corpus = corpora[key]
            identity = outputs.run_identity(recipe, corpus, processes=1)
            for folder in (root / run.path for root in roots):
                _refuse_another_run(folder, identity)
                if is_finished(folder):
                    finished[run.path] = folder
            # An earlier arm may be the one that writes this backbone.
            comes_later = Path(recipe.model.backbone).resolve().is_relative_to(roots[0].resolve())
            if run.path not in finished and not comes_later:
                build_config(recipe, backbone_of(recipe), corpus.task)
        except InputError as error:
            raise InputError(f"Arm {run.arm}: {error}") from error
    return finished


def _refuse_another_run(folder: Path, identity: dict[str, Any]) -> None:
    if not (folder / RUN_FILE).is_file():
        if folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder} exists and is not a training run. Move it away.")
    elif changed := [key for key in outputs.changed_keys(folder, identity) if key != "processes"]:
        raise InputError(
            f"{folder} holds a run that differs in {', '.join(changed)}. "
            "Rename the arm, or move that folder away."
        )


def _keep_evidence(run: Path, kept: Path) -> None:
    kept.mkdir(parents=True, exist_ok=True)
    write_json(kept / RUN_FILE, read_json(run / RUN_FILE))
    for fold in run.glob(f"{FOLD_PREFIX}[0-9]*"):
        copy_evidence(fold, kept / fold.name)
    copy_evidence(run, kept)
