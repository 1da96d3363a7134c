"""Calibrating and scoring a trained fold, and summing up several."""

import logging
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from modeling_onlstm_capsule.encoders import fold_temperature
from onlstm_capsule.configuration.schema import TrainingSettings
from onlstm_capsule.corpora.examples import Example
from onlstm_capsule.inference.torch_classifier import TorchClassifier
from onlstm_capsule.labels.target import Target
from onlstm_capsule.models.evidence import write_predictions
from onlstm_capsule.scoring.reliability import calibration_error
from onlstm_capsule.scoring.report import report_on_scores
from onlstm_capsule.training.calibration import choose_temperature, fit_thresholds

logger = logging.getLogger(__name__)


def score_sets(
    classifier: TorchClassifier,
    validation: Sequence[Example],
    tests: Mapping[str, Sequence[Example]],
    folder: Path,
    settings: TrainingSettings,
    validate_in_bf16: bool,
) -> dict[str, Any]:
    """Calibrate the classifier's model on `validation`, then score each set as `predict` does."""
    sets = {"validation": validation, **tests}
    gold = {name: [example.label for example in sets[name]] for name in sets}
    logits = {}
    for name, examples in sets.items():
        in_bf16 = validate_in_bf16 and name == "validation"
        with torch.autocast(classifier.model.device.type, torch.bfloat16, in_bf16):
            by_text = classifier.window_logits([row.text for row in examples], progress=True)
        logits[name] = np.array([classifier.scorer.join(windows) for windows in by_text])

    def scores(name: str, temperature: float) -> NDArray:
        return np.array([classifier.scorer.scores(row[None] / temperature) for row in logits[name]])

    temperature = choose_temperature(logits["validation"], gold["validation"])
    fold_temperature(classifier.model, temperature)
    if settings.fit_thresholds:
        calibrated = scores("validation", temperature)
        thresholds = fit_thresholds(calibrated, gold["validation"], settings.miss_weight or 1)
        classifier.model.config.label_thresholds = dict(
            zip(classifier.labels, thresholds, strict=True)
        )
        classifier.scorer = replace(classifier.scorer, thresholds=tuple(thresholds))

    reports, errors_before, target = {}, {}, Target.choose(classifier.task, classifier.scorer)
    classifier.target = target
    for name, examples in sets.items():
        after = scores(name, temperature)
        errors_before[name] = calibration_error(gold[name], scores(name, 1))
        reports[name] = asdict(
            report_on_scores(gold[name], after, target.decisions(after), target.task)
        )
        labels = [
            "|".join(classifier.labels[i] for i in sorted(target.decide(row))) for row in after
        ]
        write_predictions(folder, name, zip((e.id for e in examples), labels, strict=True))
        if len(set(labels)) == 1:
            logger.warning(
                "The model collapsed: it gives every %s text %s. Try a lower "
                "training.learning_rate, more epochs or another training.seed.",
                name,
                f"the label {labels[0]}" if labels[0] else "no label",
            )
    calibration = {"temperature": temperature, "error_before": errors_before}
    return {"scores": reports, "calibration": calibration}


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
