"""Scoring a trained fold, and summing up several."""

import logging
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.model_cards.evidence import write_predictions
from onlstm_capsule.scoring.report import build_report
from onlstm_capsule.tasks import Task
from onlstm_capsule.training.examples import Example

logger = logging.getLogger(__name__)


def score_sets(
    classifier: Classifier, task: Task, sets: Mapping[str, Sequence[Example]], folder: Path
) -> dict[str, Any]:
    """Score each set the way `predict` does, and write its predictions in `folder`."""
    reports = {}
    for name, examples in sets.items():
        texts = [example.text for example in examples]
        predicted = classifier.probabilities(texts, progress=True).argmax(axis=1)
        labels = [task.labels[index] for index in predicted]
        write_predictions(folder, name, zip((e.id for e in examples), labels, strict=True))
        reports[name] = asdict(build_report([e.label for e in examples], predicted, task))
        if len(set(labels)) == 1:
            logger.warning(
                "The model collapsed: it gives every %s text the label %s. Try a lower "
                "training.learning_rate, more epochs or another training.seed.",
                name,
                labels[0],
            )
    return reports


def learning_curve(log_history: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """One entry for each epoch of the Trainer's log."""
    curve, losses = [], []
    for entry in log_history:
        if "loss" in entry:
            losses.append(entry["loss"])
        if "eval_score" in entry:
            curve.append(
                {
                    "epoch": round(entry["epoch"]),
                    "training_loss": statistics.fmean(losses) if losses else None,
                    "validation_loss": entry["eval_loss"],
                    "validation_score": entry["eval_score"],
                }
            )
            losses = []
    return curve


def summarise_folds(folds: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    scores = {}
    for name in folds[0]["scores"]:
        values = [fold["scores"][name]["score"] for fold in folds]
        scores[name] = {
            "score": statistics.fmean(values),
            "standard_deviation": statistics.stdev(values),
            "folds": values,
        }
    return {"scores": scores, "duration_seconds": sum(fold["duration_seconds"] for fold in folds)}
