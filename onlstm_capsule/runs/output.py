"""A run's output folder: starting in it, resuming in it, and never losing what it holds."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

from onlstm_capsule.configuration.loading import dump_recipe
from onlstm_capsule.configuration.schema import Recipe
from onlstm_capsule.corpora.examples import Corpus, Example
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.runs.adapter_folder import ADAPTER_FILES
from onlstm_capsule.runs.evidence import METRICS_FILE
from onlstm_capsule.tasks import Gold

CHECKPOINTS = "checkpoints"
CURVES_FILE = "learning-curves.png"
RUN_FILE = "run.json"
_WRITTEN_BY_A_RUN = (
    METRICS_FILE,
    CHECKPOINTS,
    CURVES_FILE,
    "fold-[0-9]*",
    "predictions-*.tsv",
    "model*.safetensors*",
    *ADAPTER_FILES,
)


def run_identity(recipe: Recipe, corpus: Corpus, processes: int) -> dict[str, Any]:
    """What must be the same for a run to continue another."""
    examples = corpus.training + corpus.added_to_folds + corpus.validation
    rows = json.dumps([(e.id, e.text, _first_fit(e, corpus), e.group) for e in examples])
    settings = recipe.model_dump(mode="json", exclude_none=True)
    identity = {
        f"{section}.{key}": value
        for section in ("model", "data", "training", "adapter", "distillation")
        for key, value in settings.get(section, {}).items()
    }
    del identity["training.checkpoint_steps"]
    return identity | {"rows": hashlib.sha256(rows.encode()).hexdigest(), "processes": processes}


def _first_fit(example: Example, corpus: Corpus) -> Gold:
    """The first class that a row could have stands for them all."""
    label = example.label
    return label if corpus.task.multi_label or isinstance(label, int) else label.index(None)


def check_output(folder: Path, identity: dict[str, Any], overwrite: bool) -> None:
    """Refuse a folder that holds anything but this same run, unfinished. Changes nothing."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / RUN_FILE).is_file():
        raise InputError(f"{folder} exists and is not a training run. Choose another --output.")
    for key in identity.keys() & {"model.backbone", "distillation.teacher"}:
        if Path(identity[key]).resolve().is_relative_to(folder.resolve()):
            role = key.partition(".")[2]
            raise InputError(f"{folder} holds the {role} itself. Choose another --output.")
    if overwrite:
        return
    advice = "Choose another --output, or pass --overwrite to replace it."
    if is_finished(folder):
        raise InputError(f"{folder} holds a finished run. {advice}")
    if changed := changed_keys(folder, identity):
        raise InputError(
            f"{folder} holds an unfinished run that differs in {', '.join(changed)}. {advice}"
        )


def changed_keys(folder: Path, identity: dict[str, Any]) -> list[str]:
    """Where the run in `folder` differs from `identity`."""
    earlier = read_json(folder / RUN_FILE)
    return sorted(key for key in earlier | identity if earlier.get(key) != identity.get(key))


def start_output(folder: Path, recipe: Recipe, identity: dict[str, Any], overwrite: bool) -> None:
    """Claim a checked folder. Overwriting removes only what a run writes."""
    folder.mkdir(parents=True, exist_ok=True)
    for pattern in _WRITTEN_BY_A_RUN if overwrite else ():
        for path in folder.glob(pattern):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
    write_json(folder / RUN_FILE, identity)
    (folder / "recipe.yaml").write_text(dump_recipe(recipe), encoding="utf-8")


def is_finished(folder: Path) -> bool:
    return (folder / METRICS_FILE).is_file()


def remove_partial_checkpoints(folder: Path) -> None:
    for checkpoint in (folder / CHECKPOINTS).glob("checkpoint-*"):
        try:
            # The Trainer writes this file last.
            read_json(checkpoint / "trainer_state.json")
        except (FileNotFoundError, json.JSONDecodeError):
            shutil.rmtree(checkpoint)


def last_checkpoint(folder: Path) -> Path | None:
    checkpoints = (folder / CHECKPOINTS).glob("checkpoint-*")
    return max(checkpoints, key=lambda path: int(path.name.rpartition("-")[2]), default=None)
