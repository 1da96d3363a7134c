"""Learning a site's labels on a frozen model, and saying whether that helped."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from modeling_onlstm_capsule.scores import DEFAULT_THRESHOLD
from onlstm_capsule.adapting.features import extract, in_pytorch
from onlstm_capsule.adapting.policy import fit_policy, learnable, out_of_fold_scores
from onlstm_capsule.adapting.saving import save_adapted
from onlstm_capsule.inference.torch_classifier import TorchClassifier
from onlstm_capsule.labels.decisions import Reading, read_decisions
from onlstm_capsule.models.resolving import resolve
from onlstm_capsule.models.trained_texts import digests, read_digests, write_digests
from onlstm_capsule.models.writing import OwnFolder
from onlstm_capsule.scoring.contrast import Contrast, contrast
from onlstm_capsule.training.calibration import fit_thresholds

logger = logging.getLogger(__name__)

RECORD_FILE = "adapt.json"
# With fewer rows of a label, the best threshold on them is mostly luck.
FEWEST_FOR_A_THRESHOLD = 20


@dataclass(frozen=True)
class LabelResult:
    """The adapted model's out-of-fold figures, beside the starting model's on the same rows."""

    is_new: bool
    rows: int
    positives: int
    threshold: float
    contrast: Contrast


def adapt(
    model: str | Path,
    files: Sequence[str | Path],
    output: str | Path,
    reading: Reading | None = None,
    overwrite: bool = False,
) -> dict[str, LabelResult]:
    """Only the last layer changes. An adapter gives an adapter, and a checkpoint a checkpoint."""
    source = resolve(model).in_pytorch("Adapt the model that it was made from.")
    folder = OwnFolder(Path(output), RECORD_FILE, "an adapted model", source, overwrite)
    reading = reading or Reading()
    classifier = in_pytorch(source, reading.labels.neutral)
    decisions, left_out = learnable(read_decisions(files, classifier.target, reading))
    for reason in left_out.values():
        logger.warning("%s It is not learnt.", reason)
    texts = [row.text for row in decisions.rows]
    if (learnt := read_digests(source)) is not None and (
        seen := np.isin(digests(texts), learnt).sum()
    ):
        logger.warning(
            "%s has already learnt %d of these rows, so both sides' figures are too high.",
            model,
            seen,
        )
    features = extract(classifier, texts)

    before = features.scores(classifier.scorer)
    after = out_of_fold_scores(classifier, features, decisions)
    results = {
        label: _judge(classifier, label, truth, scores, before)
        for label, truth, scores in zip(decisions.labels, decisions.table.T, after.T, strict=True)
    }
    policy = fit_policy(classifier, features, decisions.labels, decisions.table)
    thresholds = classifier.target.thresholds | {
        label: own.threshold for label, own in results.items()
    }
    record = {"start": f"{source.short_name}@{classifier.digest}"}
    with folder.writing(record | {"labels": {k: asdict(v) for k, v in results.items()}}) as staging:
        save_adapted(source, classifier, policy, thresholds, staging)
        write_digests(staging, texts, [source])
    return results


def _judge(
    classifier: TorchClassifier, label: str, truth: NDArray, scores: NDArray, before: NDArray
) -> LabelResult:
    """A new label is set against the starting model's flag for any label."""
    known = ~np.isnan(truth)
    truth, scores, before = truth[known] == 1, scores[known], before[known]
    is_new = label not in classifier.labels
    start = (
        classifier.target if is_new else classifier.target.about([classifier.labels.index(label)])
    )
    threshold = DEFAULT_THRESHOLD
    if classifier.task.multi_label and min(truth.sum(), (~truth).sum()) >= FEWEST_FOR_A_THRESHOLD:
        (threshold,) = fit_thresholds(scores[:, None], truth[:, None])
    flagged_before = start.flags(before)
    figures = contrast(
        truth, (scores, scores >= threshold), (start.flag_scores(before), flagged_before)
    )
    return LabelResult(is_new, len(truth), int(truth.sum()), threshold, figures)
