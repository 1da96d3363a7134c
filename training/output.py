"""A run's output folder: starting in it, resuming in it, and never losing what it holds."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from modeling_onlstm_capsule.standalone import (
    ADAPTER_CODE_FILES,
    ADAPTER_POINTERS,
    CODE_FILES,
    TOKENIZER_FILES,
)
from onlstm_capsule.configuration.loading import dump_recipe
from onlstm_capsule.configuration.schema import Recipe
from onlstm_capsule.corpora.examples import Corpus, Example
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import lock_path, only_writer, read_json, write_json
from onlstm_capsule.labels.tasks import Gold
from onlstm_capsule.models.adapter import ADAPTER_FILES
from onlstm_capsule.models.card_file import CARD_FILE, holds_users_readme
from onlstm_capsule.models.ensemble import ENSEMBLE_FILES
from onlstm_capsule.models.evidence import (
    AUDITS_FILE,
    METRICS_FILE,
    OUT_OF_FOLD,
    OUT_OF_FOLD_SCORES,
    VALIDATION_FILE,
    logits_path,
    predictions_path,
    read_metrics,
)
from onlstm_capsule.models.runs import FOLD_PREFIX, RUN_FILE, is_finished
from onlstm_capsule.models.trained_texts import DIGESTS_FILE
from onlstm_capsule.training.checkpoints import remove_checkpoints

CURVES_FILE = "learning-curves.png"
RECIPE_FILE = "recipe.yaml"


def run_identity(recipe: Recipe, corpus: Corpus, processes: int) -> dict[str, Any]:
    """Describe what must be the same for one run to continue another."""
    examples = corpus.training + corpus.added_to_folds + corpus.validation
    rows = json.dumps([(e.id, e.text, _first_fit(e, corpus), e.group) for e in examples])
    digest = hashlib.sha256(rows.encode()).hexdigest()
    return _settings(recipe) | {"rows": digest, "processes": processes}


def _settings(recipe: Recipe) -> dict[str, Any]:
    settings = recipe.model_dump(mode="json", exclude_none=True)
    identity = {
        f"{section}.{key}": value
        for section in ("model", "data", "training", "adapter", "distillation")
        for key, value in settings.get(section, {}).items()
    }
    del identity["training.checkpoint_steps"]
    return identity


def _first_fit(example: Example, corpus: Corpus) -> Gold:
    """The first class that a row could have stands for them all."""
    label = example.label
    return label if corpus.task.multi_label or isinstance(label, int) else label.index(None)


def check_output(
    folder: Path, identity: dict[str, Any], sets: Iterable[str], overwrite: bool
) -> None:
    """Refuse a folder that holds anything but this same run, unfinished. Changes nothing."""
    if not folder.exists() or (
        folder.is_dir() and {*folder.iterdir()} <= {lock_path(folder / RUN_FILE)}
    ):
        return
    gathered = list(folder.glob(f"{FOLD_PREFIX}*")) if identity.get("data.fold") == "all" else []
    for fold in () if overwrite else gathered:
        _check_fold(fold, identity)
    if not (folder / RUN_FILE).is_file():
        if gathered and not overwrite and {*folder.glob("[!.]*")} == {*gathered}:
            return
        raise InputError(f"{folder} exists and is not a training run. Choose another --output.")
    for key in identity.keys() & {"model.backbone", "distillation.teacher"}:
        names = identity[key] if isinstance(identity[key], list) else [identity[key]]
        if any(Path(name).resolve().is_relative_to(folder.resolve()) for name in names):
            role = key.partition(".")[2]
            raise InputError(f"{folder} holds the {role} itself. Choose another --output.")
    if overwrite:
        ours = set(written_files(folder))
        for path in _files_of(folder, identity, lambda _: sets):
            if path.exists() and path not in ours:
                raise InputError(f"{path} is not of the run that is there. Move it away.")
        return
    advice = "Choose another --output, or pass --overwrite to replace it."
    if is_finished(folder):
        raise InputError(f"{folder} holds a finished run. {advice}")
    if changed := changed_keys(folder, identity):
        raise InputError(
            f"{folder} holds an unfinished run that differs in {', '.join(changed)}. {advice}"
        )


def _check_fold(folder: Path, identity: dict[str, Any]) -> None:
    """A finished fold may have been trained elsewhere, and copied here."""
    if (metrics := read_metrics(folder)) is None:
        return
    theirs = _settings(Recipe.model_validate(metrics["recipe"]))
    theirs["rows"] = metrics.get("rows_digest", identity["rows"])
    ours = {key: value for key, value in identity.items() if key != "processes"}
    changed = sorted(key for key in theirs | ours if theirs.get(key) != ours.get(key))
    if folder.name != f"{FOLD_PREFIX}{metrics['fold']}":
        raise InputError(f"{folder} holds fold {metrics['fold']}. Rename it.")
    if changed:
        raise InputError(f"{folder} is of a run that differs in {', '.join(changed)}.")


def changed_keys(folder: Path, identity: dict[str, Any]) -> list[str]:
    """List the keys in which the run in `folder` differs from `identity`."""
    earlier = read_json(folder / RUN_FILE)
    return sorted(key for key in earlier | identity if earlier.get(key) != identity.get(key))


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Lock a run's folder, since two runs in it would delete each other's checkpoints."""
    folder.mkdir(parents=True, exist_ok=True)
    with only_writer(folder / RUN_FILE):
        yield


def start_output(folder: Path, recipe: Recipe, identity: dict[str, Any], overwrite: bool) -> None:
    """Begin in a checked folder. Overwriting removes only what the run that is there wrote."""
    if overwrite and (folder / RUN_FILE).is_file():
        remove_run(folder)
    folder.mkdir(exist_ok=True)
    write_json(folder / RUN_FILE, identity)
    (folder / RECIPE_FILE).write_text(dump_recipe(recipe), encoding="utf-8")


def remove_run(folder: Path) -> None:
    """Delete what the run in `folder` wrote, but for its identity and its recipe."""
    for path in list(written_files(folder)):
        path.unlink(missing_ok=True)
    # The run's own folder has a card too, and stays, since it holds the identity.
    for model_folder in {folder, *_model_folders(folder, read_json(folder / RUN_FILE))}:
        remove_checkpoints(model_folder)
        if not holds_users_readme(model_folder):
            (model_folder / CARD_FILE).unlink(missing_ok=True)
        with suppress(OSError):
            model_folder.rmdir()


def _model_folders(folder: Path, identity: dict[str, Any]) -> list[Path]:
    if identity.get("data.fold") != "all":
        return [folder]
    return [folder / f"{FOLD_PREFIX}{fold}" for fold in range(1, identity["data.folds"] + 1)]


def written_files(folder: Path) -> Iterator[Path]:
    """List the files that a run wrote, which are all that replacing it may delete."""

    def scored_sets(model_folder: Path) -> Iterable[str]:
        return (
            read_json(model_folder / METRICS_FILE)["scores"]
            if is_finished(model_folder)
            else ["validation"]
        )

    return _files_of(folder, read_json(folder / RUN_FILE), scored_sets)


def model_files(identity: dict[str, Any]) -> tuple[str, ...]:
    """Name the files of the model that a run with this identity writes."""
    if "model.members" in identity:
        return ENSEMBLE_FILES
    if "adapter.rank" in identity:
        return (*ADAPTER_FILES, *ADAPTER_POINTERS, *ADAPTER_CODE_FILES, *CODE_FILES)
    return ("config.json", "model.safetensors", *TOKENIZER_FILES, *CODE_FILES)


def _files_of(
    folder: Path, identity: dict[str, Any], sets: Callable[[Path], Iterable[str]]
) -> Iterator[Path]:
    """What such a run writes, but for its card and checkpoints. Its metrics come first."""
    yield folder / METRICS_FILE
    model = model_files(identity)
    if identity.get("data.fold") == "all":
        yield from (folder / name for name in (*ENSEMBLE_FILES, OUT_OF_FOLD_SCORES))
        yield from (predictions_path(folder, name) for name in (OUT_OF_FOLD, *sets(folder)))
    for model_folder in _model_folders(folder, identity):
        yield from (
            model_folder / name
            for name in (
                METRICS_FILE,
                AUDITS_FILE,
                VALIDATION_FILE,
                CURVES_FILE,
                DIGESTS_FILE,
                *model,
            )
        )
        yield from (predictions_path(model_folder, name) for name in sets(model_folder))
        yield from (
            logits_path(model_folder, name) for name in sets(model_folder) if model_folder != folder
        )
