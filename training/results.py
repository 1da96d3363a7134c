"""Calibrating and scoring a trained fold, and summing up several."""

import logging
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.model_cards.evidence import write_predictions
from onlstm_capsule.scoring.reliability import calibration_error
from onlstm_capsule.scoring.report import report_on_scores
from onlstm_capsule.training.calibration import fit_temperature
from onlstm_capsule.training.examples import Example

logger = logging.getLogger(__name__)


def score_sets(
    classifier: Classifier,
    validation: Sequence[Example],
    tests: Mapping[str, Sequence[Example]],
    folder: Path,
) -> dict[str, Any]:
    """Calibrate the model in `folder` on `validation`, then score each set as `predict` does."""
    sets = {"validation": validation, **tests}
    gold = {name: [example.label for example in sets[name]] for name in sets}
    raw = replace(classifier.scorer, calibration_temperature=1.0)
    logits = {
        name: classifier.window_logits([example.text for example in examples], progress=True)
        for name, examples in sets.items()
    }
    joined = np.array([raw.join(windows) for windows in logits["validation"]])
    temperature = fit_temperature(joined, gold["validation"])
    config = folder / "config.json"
    write_json(config, read_json(config) | {"calibration_temperature": temperature})
    classifier.scorer = replace(raw, calibration_temperature=temperature)

    reports, errors_before = {}, {}
    for name, examples in sets.items():
        before, after = (
            np.array([scorer.scores(windows) for windows in logits[name]])
            for scorer in (raw, classifier.scorer)
        )
        errors_before[name] = calibration_error(gold[name], before)
        reports[name] = asdict(report_on_scores(gold[name], after, classifier.task))
        decide = classifier.target().decide
        labels = ["|".join(classifier.labels[i] for i in sorted(decide(row))) for row in after]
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
