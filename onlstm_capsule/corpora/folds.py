"""Stratified k-fold splits."""

import warnings
from collections import Counter

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from onlstm_capsule.configuration.schema import DataSettings
from onlstm_capsule.corpora.examples import Corpus, Example, label_counts, label_table
from onlstm_capsule.corpora.held_out import set_rules
from onlstm_capsule.errors import InputError


def split_fold(
    corpus: Corpus, settings: DataSettings, fold: int
) -> tuple[list[Example], list[Example]]:
    """Give the training and validation examples of a fold, counted from 1."""
    examples = corpus.training
    if corpus.validation:
        training, validation = np.arange(len(examples)), corpus.validation
    else:
        training, held = _folds(corpus, settings)[fold - 1]
        if settings.focus and settings.corpus:
            # After the split, so that a run without the focus has the same folds to compare on.
            in_focus = set_rules(corpus, settings.corpus)[settings.focus]
            training, held = (
                np.array([i for i in part if in_focus(examples[i])]) for part in (training, held)
            )
            if not (len(training) and len(held)):
                raise InputError(
                    f"data.focus: too few rows are in the set {settings.focus} for fold {fold}. "
                    "To use all the rows, pass --set data.focus=null."
                )
        validation = [examples[i] for i in held]
    if settings.max_train_rows is not None:
        shuffled = np.random.default_rng(settings.split_seed).permutation(training)
        training = np.sort(shuffled[: settings.max_train_rows])
    return [examples[i] for i in training], validation


def _folds(corpus: Corpus, settings: DataSettings) -> list[tuple[NDArray, NDArray]]:
    examples = corpus.training
    _check_class_sizes(corpus, settings)
    # A row with several labels counts under its rarest, and one with none under -1.
    counts = label_counts(examples, corpus.task)
    labels = [min(e.label_indices, key=counts.__getitem__, default=-1) for e in examples]
    groups = [example.group for example in examples] if settings.group_repeats else None
    splitter = (StratifiedGroupKFold if settings.group_repeats else StratifiedKFold)(
        settings.folds, shuffle=True, random_state=settings.split_seed
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        return list(splitter.split(labels, labels, groups))


def _check_class_sizes(corpus: Corpus, settings: DataSettings) -> None:
    distinct = {
        (label, example.group if settings.group_repeats else index)
        for index, example in enumerate(corpus.training)
        for label in example.label_indices
    }
    sizes = Counter(label for label, _ in distinct)
    # A label that no row of the corpus knows is taught by the mixture alone.
    known = np.isfinite(label_table(corpus.training, corpus.task)).sum(axis=0)
    for label, name in enumerate(corpus.task.labels):
        if known[label] and sizes[label] < settings.folds:
            raise InputError(
                f"{settings.folds} folds need {settings.folds} different texts of each class, "
                f"and {name} has {sizes[label]}."
            )
