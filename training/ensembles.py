"""Calibrating an ensemble: of a recipe's members, or of a run's folds."""

import statistics
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule.configuration.schema import Recipe
from onlstm_capsule.corpora.examples import Corpus, Example
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.inference.classifier import load
from onlstm_capsule.labels.flagging import Overrides
from onlstm_capsule.model_cards.card import render_card, render_folds_card
from onlstm_capsule.models.card_file import holds_users_readme, write_card
from onlstm_capsule.models.ensemble import ensemble_of, write_ensemble
from onlstm_capsule.models.evidence import (
    METRICS_FILE,
    OUT_OF_FOLD,
    OUT_OF_FOLD_SCORES,
    logits_path,
    read_logits,
    write_logits,
)
from onlstm_capsule.models.records import Blend
from onlstm_capsule.models.resolving import holds_model, resolve
from onlstm_capsule.training.results import VALIDATION, calibrate, report_sets


def train_ensemble(
    recipe: Recipe, corpus: Corpus, folder: Path, provenance: Mapping[str, Any]
) -> None:
    """Fit the temperature and the thresholds of the ensemble of a recipe's members."""
    began, members = time.monotonic(), [resolve(name) for name in recipe.model.members or ()]
    # Without its margin, since that depends on the thresholds that are yet to be fitted.
    plain = load(ensemble_of(recipe.name, members, Blend()), Overrides(recipe.data.neutral_label))
    if plain.task != corpus.task:
        raise InputError(
            f"The members' labels are {', '.join(plain.labels)}, "
            f"and the data's are {', '.join(corpus.task.labels)}."
        )
    sets = {VALIDATION: corpus.validation, **corpus.tests}
    logits = {
        name: plain.window_logits([row.text for row in rows], progress=True)
        for name, rows in sets.items()
    }
    fitted = calibrate(
        logits[VALIDATION], corpus.validation, plain.scorer, plain.task, recipe.training
    )
    results = report_sets(logits, sets, fitted, plain.task, folder)
    names = [
        member.name if member.is_public or not member.folder else str(member.folder.resolve())
        for member in members
    ]
    blend = Blend(
        thresholds=fitted.thresholds, temperature=fitted.temperature, margin=recipe.model.margin
    )
    write_ensemble(folder, names, blend)
    metrics = {**results, "fold": 1, "duration_seconds": round(time.monotonic() - began, 1)}
    metrics |= provenance
    if not holds_users_readme(folder):
        classifier = load(ensemble_of(recipe.name, members, blend), plain.overrides)
        write_card(folder, render_card(classifier, metrics))
    write_json(folder / METRICS_FILE, metrics)


def gather_folds(
    recipe: Recipe,
    corpus: Corpus,
    validation: Mapping[Path, Sequence[Example]],
    config: Mapping[str, Any],
    output: Path,
    provenance: Mapping[str, Any],
) -> None:
    """Make one ensemble of the finished folds, and write its figures beside theirs.

    `validation` has each fold's folder and its validation rows. Only the folds' metrics and logits
    are read, so their weights need not be here.
    """
    scorer = Scorer.from_config(config)
    folds = [read_json(folder / METRICS_FILE) for folder in validation]
    sets = {OUT_OF_FOLD: [row for rows in validation.values() for row in rows], **corpus.tests}
    logits = {
        OUT_OF_FOLD: [
            windows
            for fold_folder, rows in validation.items()
            for windows in _logits(fold_folder, VALIDATION, rows)
        ]
    }
    for name, rows in corpus.tests.items():
        by_fold = [_logits(folder, name, rows) for folder in validation]
        logits[name] = [np.mean(text, axis=0) for text in zip(*by_fold, strict=True)]
    fitted = calibrate(logits[OUT_OF_FOLD], sets[OUT_OF_FOLD], scorer, corpus.task, recipe.training)
    ensemble = report_sets(logits, sets, fitted, corpus.task, output)
    scores = [fitted.scorer.scores(windows)[None] for windows in logits[OUT_OF_FOLD]]
    ids = [row.id for row in sets[OUT_OF_FOLD]]
    write_logits(output / OUT_OF_FOLD_SCORES, corpus.task.labels, ids, scores)
    blend = Blend(thresholds=fitted.thresholds or {}, temperature=fitted.temperature)
    write_ensemble(output, [folder.name for folder in validation], blend)
    validation_scores = [fold["scores"][VALIDATION]["score"] for fold in folds]
    metrics = {
        "scores": {name: _spread(folds, name) for name in folds[0]["scores"]},
        "best_fold": 1 + int(np.argmax(validation_scores)),
        "ensemble": ensemble,
        "duration_seconds": sum(fold["duration_seconds"] for fold in folds),
        **provenance,
    }
    if not holds_users_readme(output):
        has_weights = all(map(holds_model, validation))
        write_card(output, render_folds_card(config, fitted.scorer, metrics, has_weights))
    write_json(output / METRICS_FILE, metrics)


def _logits(folder: Path, name: str, rows: Sequence[Example]) -> list[NDArray]:
    ids, logits = read_logits(logits_path(folder, name))
    if ids != [row.id for row in rows]:
        raise InputError(f"{folder} was scored on other {name} rows than these.")
    return logits


def _spread(folds: Sequence[Mapping[str, Any]], name: str) -> dict[str, Any]:
    scores = [fold["scores"][name]["score"] for fold in folds]
    return {
        "score": statistics.fmean(scores),
        "standard_deviation": statistics.stdev(scores),
        "folds": scores,
    }
