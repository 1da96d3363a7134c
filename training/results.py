"""Calibrating a trained model, and scoring it on the validation and test sets."""

import logging
import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from modeling_onlstm_capsule.encoders import fold_temperature
from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule.configuration.schema import Recipe, TrainingSettings
from onlstm_capsule.corpora.examples import Example
from onlstm_capsule.inference.torch_classifier import TorchClassifier
from onlstm_capsule.labels.flagging import FlagRule
from onlstm_capsule.labels.tasks import Task
from onlstm_capsule.models.evidence import logits_path, write_logits, write_predictions
from onlstm_capsule.scoring.reliability import calibration_error
from onlstm_capsule.scoring.report import report_on_scores
from onlstm_capsule.training.calibration import choose_temperature, fit_thresholds

logger = logging.getLogger(__name__)

VALIDATION = "validation"


@dataclass(frozen=True)
class Calibration:
    """A fitted temperature, the thresholds if any were fitted, and a scorer that applies both."""

    temperature: float
    thresholds: dict[str, float] | None
    scorer: Scorer


def score_sets(
    classifier: TorchClassifier,
    sets: Mapping[str, Sequence[Example]],
    folder: Path,
    recipe: Recipe,
    validate_in_bf16: bool,
) -> dict[str, Any]:
    """Calibrate the classifier's model on the validation set, then score each set."""
    logits = {}
    for name, examples in sets.items():
        in_bf16 = validate_in_bf16 and name == VALIDATION
        with torch.autocast(classifier.model.device.type, torch.bfloat16, in_bf16):
            logits[name] = classifier.window_logits([row.text for row in examples], progress=True)
    task = classifier.task
    fitted = calibrate(
        logits[VALIDATION], sets[VALIDATION], classifier.scorer, task, recipe.training
    )
    fold_temperature(classifier.model, fitted.temperature)
    if fitted.thresholds:
        classifier.model.config.label_thresholds = fitted.thresholds
    for name in sets if recipe.data.fold == "all" else ():
        calibrated = [windows / fitted.temperature for windows in logits[name]]
        ids = [example.id for example in sets[name]]
        write_logits(logits_path(folder, name), task.labels, ids, calibrated)
    return report_sets(logits, sets, fitted, task, folder)


def calibrate(
    logits: Sequence[NDArray],
    examples: Sequence[Example],
    scorer: Scorer,
    task: Task,
    settings: TrainingSettings,
) -> Calibration:
    """Fit the temperature, and the thresholds if the recipe asks, on each text's window logits."""
    gold, joined = [example.label for example in examples], np.array([*map(scorer.join, logits)])
    temperature = choose_temperature(joined, gold)
    scorer = replace(scorer, calibration_temperature=temperature)
    if not settings.fit_thresholds:
        return Calibration(temperature, None, scorer)
    scores, miss_weight = scorer.activate(joined), settings.miss_weight or 1
    if task.multi_label:
        fitted = fit_thresholds(scores, gold, miss_weight)
    else:
        # Classes that exclude each other share one threshold, on the sum of the harmful ones.
        rule = FlagRule.choose(task, scorer)
        harm, is_harmful = rule.flag_scores(scores), rule.is_positive(gold)
        fitted = fit_thresholds(harm[:, None], is_harmful[:, None], miss_weight) * len(task.labels)
    thresholds = dict(zip(task.labels, fitted, strict=True))
    return Calibration(temperature, thresholds, replace(scorer, thresholds=tuple(fitted)))


def report_sets(
    logits: Mapping[str, Sequence[NDArray]],
    sets: Mapping[str, Sequence[Example]],
    fitted: Calibration,
    task: Task,
    folder: Path,
) -> dict[str, Any]:
    """Write each set's predictions as `predict` would give them, and return their scores."""
    reports, errors_before, rule = {}, {}, FlagRule.choose(task, fitted.scorer)
    uncalibrated = replace(fitted.scorer, calibration_temperature=1.0)
    for name, examples in sets.items():
        gold = [example.label for example in examples]
        before, after = (
            np.array([*map(scorer.scores, logits[name])])
            for scorer in (uncalibrated, fitted.scorer)
        )
        errors_before[name] = calibration_error(gold, before)
        reports[name] = asdict(report_on_scores(gold, after, rule.decisions(after), task))
        labels = ["|".join(task.labels[i] for i in sorted(rule.decide(row))) for row in after]
        write_predictions(folder, name, zip((e.id for e in examples), labels, strict=True))
        if len(set(labels)) == 1:
            logger.warning(
                "The model collapsed: it gives every %s text %s. Try a lower "
                "training.learning_rate, more epochs or another training.seed.",
                name,
                f"the label {labels[0]}" if labels[0] else "no label",
            )
    calibration = {"temperature": fitted.temperature, "error_before": errors_before}
    return {"scores": reports, "calibration": calibration}


def learning_curve(log_history: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Sum the Trainer's log up into one entry for each epoch."""
    curve, losses = [], []
    for entry in log_history:
        if "loss" in entry:
            losses.append(entry["loss"])
        if "eval_score" in entry:
            curve.append(
                {
                    "epoch": math.ceil(round(entry["epoch"], 6)),
                    "training_loss": statistics.fmean(losses) if losses else None,
                    "validation_loss": entry["eval_loss"],
                    "validation_score": entry["eval_score"],
                }
            )
            losses = []
    return curve
