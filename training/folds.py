"""Stratified k-fold splits."""

from collections import Counter

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from onlstm_capsule.configuration.schema import DataSettings
from onlstm_capsule.errors import InputError
from onlstm_capsule.training.examples import Corpus, Example


def split_fold(
    corpus: Corpus, settings: DataSettings, fold: int
) -> tuple[list[Example], list[Example]]:
    """The training and validation examples of a fold, counted from 1."""
    examples = corpus.training
    _check_class_sizes(corpus, settings)
    labels = [example.label for example in examples]
    groups = [example.group for example in examples] if settings.group_repeats else None
    splitter = (StratifiedGroupKFold if settings.group_repeats else StratifiedKFold)(
        settings.folds, shuffle=True, random_state=settings.split_seed
    )
    training, validation = list(splitter.split(labels, labels, groups))[fold - 1]
    if settings.max_train_rows is not None:
        shuffled = np.random.default_rng(settings.split_seed).permutation(training)
        training = np.sort(shuffled[: settings.max_train_rows])
    return [examples[i] for i in training], [examples[i] for i in validation]


def _check_class_sizes(corpus: Corpus, settings: DataSettings) -> None:
    distinct = {
        (example.label, example.group if settings.group_repeats else index)
        for index, example in enumerate(corpus.training)
    }
    sizes = Counter(label for label, _ in distinct)
    for label, name in enumerate(corpus.task.labels):
        if sizes[label] < settings.folds:
            raise InputError(
                f"{settings.folds} folds need {settings.folds} different texts of each class, "
                f"and {name} has {sizes[label]}."
            )
