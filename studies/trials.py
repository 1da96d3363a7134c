"""Ideas that no recipe key offers, each tried on a baseline arm of improvements.yaml.

python -m studies.trials hate-stereotype --data PATH_TO_CORPUS --output outputs/hate-stereotype
"""

import argparse
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from onlstm_capsule.configuration.schema import DataSettings, Recipe
from onlstm_capsule.configuration.study import load_study
from onlstm_capsule.files import find_file
from onlstm_capsule.model_cards.evidence import copy_evidence
from onlstm_capsule.tables.labels import keyed_cells, read_flag
from onlstm_capsule.tables.reader import read_rows
from onlstm_capsule.training import run
from onlstm_capsule.training.corpora import RELEASES, load_corpus
from onlstm_capsule.training.examples import Example
from studies.trial_trainers import (
    UNLABELLED,
    AveragingTrainer,
    SideTask,
    SideTaskTrainer,
    SpreadAttentionTrainer,
)

TrainerMaker = Callable[[Recipe, Path], Callable[..., Any]]


def stereotype_task(data: Path) -> SideTask:
    path = find_file(data, RELEASES["haspeede2"].sources["tweets"].pattern)
    if path is None:
        raise SystemExit(f"{data} holds no HaSpeeDe 2 training file.")
    labels = {
        str(row.id): read_flag(row, "stereotype", keyed_cells(row)["stereotype"])
        for row in read_rows(path)
    }
    return SideTask(classes=2, labels=labels)


def other_corpus_task(recipe: Recipe, data: Path) -> SideTask:
    """The other corpus's training tweets. A sexist tweet is no HaSpeeDe case, nor the reverse."""
    own = load_corpus(recipe.data, data)
    name: Any = "ami" if recipe.data.corpus == "haspeede2" else "haspeede2"
    other = load_corpus(DataSettings(corpus=name, score_test=False), data)
    sets: Sequence[list[Example]] = [own.training, *own.tests.values()]
    known = {example.group for examples in sets for example in examples}
    rows = {f"{name}-{row.id}": row for row in other.training if row.group not in known}
    return SideTask(
        classes=len(other.task.labels),
        labels={key: row.label_indices[0] for key, row in rows.items()},
        rows=[replace(row, id=key, label=UNLABELLED) for key, row in rows.items()],
    )


IDEAS: Mapping[str, TrainerMaker] = {
    "averaged": lambda recipe, data: AveragingTrainer,
    "spread-attention": lambda recipe, data: SpreadAttentionTrainer,
    "stereotype": lambda recipe, data: partial(SideTaskTrainer, side=stereotype_task(data)),
    "both-corpora": lambda recipe, data: partial(
        SideTaskTrainer, side=other_corpus_task(recipe, data)
    ),
}
TRIALS = (
    "hate-stereotype",
    "hate-averaged",
    "hate-both-corpora",
    "hate-spread-attention",
    "ami-averaged",
    "ami-both-corpora",
    "ami-spread-attention",
)


def baseline_recipe(trial: str) -> Recipe:
    """The first seed of the trial's baseline arm, under the trial's name."""
    arm = f"{trial.partition('-')[0]}-baseline"
    runs = load_study(Path(__file__).with_name("improvements.yaml"))
    recipe = next(planned.recipe for planned in runs if planned.arm == arm)
    return recipe.model_copy(update={"name": trial})


def run_trial(trial: str, recipe: Recipe, data: Path, output: Path) -> None:
    if output.exists():
        raise SystemExit(f"{output} exists, and a trial cannot resume. Choose another --output.")
    with patch.object(run, "FoldTrainer", IDEAS[trial.partition("-")[2]](recipe, data)):
        run.train(recipe, output, data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=TRIALS)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--evidence", type=Path, help="a folder for the scores and predictions")
    arguments = parser.parse_args()

    logging.basicConfig(format="%(message)s")
    logging.getLogger("onlstm_capsule").setLevel(logging.INFO)
    run_trial(arguments.trial, baseline_recipe(arguments.trial), arguments.data, arguments.output)
    if arguments.evidence:
        copy_evidence(arguments.output, arguments.evidence)


if __name__ == "__main__":
    main()
