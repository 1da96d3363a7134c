"""The validation texts of a finished run, which the benchmarks of a model's behaviour share."""

from pathlib import Path

from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.corpora.examples import Example
from onlstm_capsule.corpora.folds import split_fold
from onlstm_capsule.corpora.loading import load_corpus


def validation_examples(run: Path, data: str | None) -> list[Example]:
    settings = load_recipe(run / "recipe.yaml", ["data.score_test=false"]).data
    return split_fold(load_corpus(settings, data), settings, settings.chosen_folds[0])[1]
