"""The validation texts of a finished run, which the benchmarks of a model's behaviour share."""

from pathlib import Path

from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.training.corpora import load_corpus
from onlstm_capsule.training.examples import Example
from onlstm_capsule.training.folds import split_fold


def validation_examples(run: Path, data: str | None) -> list[Example]:
    settings = load_recipe(run / "recipe.yaml", ["data.score_test=false"]).data
    return split_fold(load_corpus(settings, data), settings, settings.chosen_folds[0])[1]
