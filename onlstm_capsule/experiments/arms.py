"""Reading finished runs back from their evidence, beside the gold labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from onlstm_capsule.configuration.schema import DataSettings, Recipe
from onlstm_capsule.corpora.examples import Corpus, Example
from onlstm_capsule.corpora.folds import split_fold
from onlstm_capsule.corpora.loading import load_corpus
from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.tasks import Gold, Task
from onlstm_capsule.models.evidence import (
    METRICS_FILE,
    OUT_OF_FOLD,
    model_scores,
    read_metrics,
    read_predictions,
)
from onlstm_capsule.scoring.report import build_report


@dataclass(frozen=True)
class ScoredSet:
    """A run's predictions on one set, with the gold examples and the score."""

    examples: tuple[Example, ...]
    predicted: list[Gold]
    score: float


@dataclass(frozen=True)
class Run:
    """One finished run: its metrics, and the sets that it was scored on."""

    metrics: dict[str, Any]
    sets: dict[str, ScoredSet]


@dataclass(frozen=True)
class Arm:
    """Runs of one recipe that differ only in their seed."""

    name: str
    task: Task
    runs: list[Run]


def read_arms(folders: Sequence[str | Path], data: str | Path | None = None) -> list[Arm]:
    """Read finished runs, as the arms of a comparison.

    Args:
        folders: One for each arm. Each is a run, or holds a run for each seed. A run of all
            folds counts as their ensemble.
        data: The folder of corpora that they were trained with, for the gold labels.

    Example:
        ```python
        arms = read_arms(["runs/pooler", "runs/capsules"], "corpora")
        ```
    """
    paths = [Path(folder).resolve() for folder in folders]
    if len(set(paths)) < len(paths):
        twice = next(path for path in paths if paths.count(path) > 1)
        raise InputError(f"{twice} is given twice.")
    found = [_find_runs(Path(folder)) for folder in folders]
    corpora: dict[str, Corpus] = {}
    arms = []
    for name, runs in zip(_short_names(paths), found, strict=True):
        settings = _shared_recipe(runs).stage_recipes()[-1].data
        if (key := settings.model_dump_json()) not in corpora:
            corpora[key] = load_corpus(settings, data)
        corpus = corpora[key]
        read = [_read_run(folder, metrics, corpus, settings) for folder, metrics in runs.items()]
        arms.append(Arm(name, corpus.task, read))
    return arms


def _short_names(paths: Sequence[Path]) -> list[str]:
    """As few of each path's last parts as tell them all apart."""
    for depth in range(1, max((len(path.parts) for path in paths), default=0)):
        names = ["/".join(path.parts[-depth:]) for path in paths]
        if len(set(names)) == len(names):
            return names
    return list(map(str, paths))


def _find_runs(folder: Path) -> dict[Path, dict[str, Any]]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    for folders in ([folder], sorted(folder.glob("seed-*"))):
        if runs := {run: m for run in folders if (m := read_metrics(run, or_folds=True))}:
            return runs
    if inner := min(folder.glob(f"*/**/{METRICS_FILE}"), default=None):
        raise InputError(f"{folder} is not one run or arm. Name some, such as {inner.parent}.")
    raise InputError(f"{folder} holds no finished run.")


def _shared_recipe(runs: dict[Path, dict[str, Any]]) -> Recipe:
    recipes = [Recipe.model_validate(metrics["recipe"]) for metrics in runs.values()]
    free: Any = {"name": True, "training": {"seed", "checkpoint_steps"}}
    for folder, recipe in zip(runs, recipes, strict=True):
        if recipe.model_dump(exclude=free) != recipes[0].model_dump(exclude=free):
            raise InputError(f"{folder} and {next(iter(runs))} differ in more than their seed.")
    return recipes[0]


def _read_run(folder: Path, metrics: dict[str, Any], corpus: Corpus, settings: DataSettings) -> Run:
    sets = {}
    for name, recorded in model_scores(metrics).items():
        rows = read_predictions(folder, name)
        ids = [row_id for row_id, _ in rows]
        if name in ("validation", OUT_OF_FOLD):
            folds = settings.chosen_folds if name == OUT_OF_FOLD else [metrics["fold"]]
            examples = _validation(corpus, settings, folds, ids)
        else:
            examples = corpus.tests.get(name, [])
        predicted = [predicted_label(label, corpus.task) for _, label in rows]
        gold = [example.label for example in examples]
        known = [label for label in predicted if label is not None]
        if (
            [example.id for example in examples] != ids
            or len(known) < len(predicted)
            or not math.isclose(build_report(gold, known, corpus.task).score, recorded["score"])
        ):
            raise InputError(
                f"{folder}: its {name} predictions do not give its recorded score on these gold "
                "labels. Pass the --data that it was trained with."
            )
        sets[name] = ScoredSet(tuple(examples), known, recorded["score"])
    return Run(metrics, sets)


def predicted_label(cell: str, task: Task) -> Gold | None:
    """Read back a run's prediction. None where the cell is not of this task."""
    if not task.multi_label:
        return task.labels.index(cell) if cell in task.labels else None
    # Joining again, and not splitting, since a label's own name may hold a bar.
    flags = tuple(int(f"|{label}|" in f"|{cell}|") for label in task.labels)
    given = (label for label, flag in zip(task.labels, flags, strict=True) if flag)
    return flags if "|".join(given) == cell else None


def _validation(
    corpus: Corpus, settings: DataSettings, folds: Sequence[int], ids: Sequence[str]
) -> list[Example]:
    """By their ids where those are unique, since scikit-learn's folds change between releases."""
    by_id = {example.id: example for example in corpus.training}
    if corpus.validation or len(by_id) < len(corpus.training):
        return [row for fold in folds for row in split_fold(corpus, settings, fold)[1]]
    return [by_id[row_id] for row_id in ids if row_id in by_id]
