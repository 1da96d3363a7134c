"""A model's labels after it has learnt a site's decisions: some fitted again, and some added."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule.adapting.features import Features
from onlstm_capsule.adapting.regression import Evidence, Line, fit_line
from onlstm_capsule.addresses import repeat_group
from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.labels.decisions import Decisions

FOLDS = 5
FEWEST_OF_EACH_KIND = 3
# What an anchor counts for, beside a row of the site's. For a new label it is only presumed a no.
KNOWN_ANCHOR_WEIGHT, NEW_ANCHOR_WEIGHT = 0.3, 0.03
_SWEEPS = 4


@dataclass(frozen=True)
class Policy:
    """A line for each label: the model's own first, and then the new ones."""

    labels: list[str]
    lines: list[Line]
    scorer: Scorer

    def scores(self, features: Features) -> NDArray:
        by_text = zip(*(line.logits(features) for line in self.lines), strict=True)
        return np.array([self.scorer.scores(np.stack(own, axis=1)) for own in by_text])


def learnable(decisions: Decisions, classifier: Classifier) -> tuple[Decisions, list[str]]:
    """Without the new labels that have too few rows of a kind, and for each of those, why."""
    yes, no = ((decisions.table == flag).sum(axis=0) for flag in (1, 0))
    enough = (np.minimum(yes, no) >= FEWEST_OF_EACH_KIND) | np.isin(
        decisions.labels, classifier.labels
    )
    reasons = [
        f"{label} has {yes[i]} rows with it and {no[i]} without, "
        f"and a new label needs {FEWEST_OF_EACH_KIND} of each."
        for i, label in enumerate(decisions.labels)
        if not enough[i]
    ]
    if reasons and not yes[enough].any():
        raise InputError(" ".join(reasons))
    return decisions.only_labels(enough), reasons


def fit_policy(
    classifier: Classifier, features: Features, decisions: Decisions, anchors: Features
) -> Policy:
    """On the `anchors`, it is held to what the model says now.

    Classes that exclude each other are fitted in turn, each against the sum of the others.
    """
    own, labels = np.eye(len(classifier.labels)), decisions.labels
    neutral = None if classifier.task.multi_label else classifier.scorer.neutral_label_id
    if neutral is not None and (name := classifier.labels[neutral]) in labels:
        raise InputError(f"{name} is the model's neutral label, and cannot be a harmful one.")
    starts = dict(
        zip(classifier.labels, own if neutral is None else own - own[neutral], strict=True)
    )
    starts |= {label: np.zeros(len(own)) for label in labels if label not in starts}
    nothing = np.zeros(features.hidden[0].shape[1])
    lines = {label: Line(nothing, start, 0.0) for label, start in starts.items()}
    earlier = dict(zip(classifier.labels, anchors.scores(classifier.scorer).T, strict=True))
    count = len(anchors.logits)
    sweeps = _SWEEPS if neutral is not None and len(labels) > 1 else 1
    for label, truth in list(zip(labels, decisions.table.T, strict=True)) * sweeps:
        rows = np.flatnonzero(~np.isnan(truth))
        known = features.only(rows) + anchors
        weight = KNOWN_ANCHOR_WEIGHT if label in earlier else NEW_ANCHOR_WEIGHT
        evidence = Evidence(
            np.r_[truth[rows], earlier.get(label, np.zeros(count))],
            np.r_[np.ones(len(rows)), np.full(count, weight)],
            np.r_[decisions.is_rejection[rows], np.zeros(count, dtype=bool)],
        )
        rivals = None if neutral is None else _rivals(lines, label, known)
        lines[label] = fit_line(known, evidence, starts[label], rivals)
    scorer = replace(classifier.scorer, calibration_temperature=1.0, thresholds=())
    return Policy(list(lines), list(lines.values()), scorer)


def _rivals(lines: dict[str, Line], label: str, features: Features) -> list[NDArray]:
    others = (line.logits(features) for name, line in lines.items() if name != label)
    return [np.logaddexp.reduce(own) for own in zip(*others, strict=True)]


def out_of_fold_scores(
    classifier: Classifier, features: Features, decisions: Decisions, anchors: Features
) -> NDArray:
    """Each row's score for each of the decided labels, from a fit that saw no repeat of it."""
    scores = np.empty_like(decisions.table)
    for learnt, held in folds(decisions):
        policy = fit_policy(classifier, features.only(learnt), decisions.only(learnt), anchors)
        columns = [policy.labels.index(label) for label in decisions.labels]
        scores[held] = policy.scores(features.only(held))[:, columns]
    return scores


def folds(decisions: Decisions) -> Iterator[tuple[NDArray, NDArray]]:
    groups = [repeat_group(row.text) for row in decisions.rows]
    if (count := min(FOLDS, len({*groups}))) < 2:
        raise InputError("Checking a fit needs two different texts, and there is one.")
    # Without strata, a fold with more of a label would be scored by a fit that saw less of it.
    strata = np.nan_to_num(decisions.table) @ np.arange(1, len(decisions.labels) + 1)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        splitter = (
            StratifiedGroupKFold if np.bincount(strata.astype(int)).max() >= count else GroupKFold
        )
        parts = splitter(count, shuffle=True, random_state=0).split(groups, strata, groups)
        return iter([(learnt, held) for learnt, held in parts if len(held)])
