"""The validation texts of a finished run, which the benchmarks of a model's behaviour share."""

from pathlib import Path

from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.corpora.examples import Example
from onlstm_capsule.corpora.folds import split_fold
from onlstm_capsule.corpora.loading import load_corpus


def validation_sets(run: Path, data: str | None) -> dict[str, list[Example]]:
    """The run's fold and the sets that it held out, and never a test set."""
    settings = load_recipe(run / "recipe.yaml", ["data.score_test=false"]).data
    corpus = load_corpus(settings, data)
    return {"fold": split_fold(corpus, settings, settings.chosen_folds[0])[1], **corpus.tests}


def validation_examples(run: Path, data: str | None) -> list[Example]:
    return validation_sets(run, data)["fold"]
