"""Stratified k-fold splits."""

import warnings
from collections import Counter

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from onlstm_capsule.configuration.schema import DataSettings
from onlstm_capsule.corpora.examples import Corpus, Example, label_counts, label_table, weigh
from onlstm_capsule.corpora.held_out import set_rules
from onlstm_capsule.errors import InputError


def split_fold(
    corpus: Corpus, settings: DataSettings, fold: int
) -> tuple[list[Example], list[Example]]:
    """Give the training and validation examples of a fold, counted from 1."""
    examples, in_focus = corpus.training, _in_focus(corpus, settings)
    if corpus.validation:
        training, validation = np.arange(len(examples)), corpus.validation
    else:
        training, held = _folds(corpus, settings)[fold - 1]
        validation = [examples[i] for i in held if in_focus[i]]
        if not validation:
            raise InputError(f"data.focus: no row of fold {fold} is in the set {settings.focus}.")
        # The fold's other rows are learnt, unless they would give an answer away.
        taken = {example.group for example in validation}
        training = np.sort([*training, *(i for i in held if examples[i].group not in taken)])
    if settings.max_train_rows is not None:
        shuffled = np.random.default_rng(settings.split_seed).permutation(training)
        training = np.sort(shuffled[: settings.max_train_rows])
    focused = [examples[i] for i in training if in_focus[i]]
    repeats = weigh(focused, (settings.focus_weight or 1) - 1, settings.split_seed)
    return [examples[i] for i in training] + repeats, validation


def _in_focus(corpus: Corpus, settings: DataSettings) -> list[bool]:
    """Without `data.focus`, every row is."""
    if not (settings.focus and settings.corpus):
        return [True] * len(corpus.training)
    is_in_set = set_rules(corpus, settings.corpus)[settings.focus]
    return [bool(is_in_set(example)) for example in corpus.training]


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
