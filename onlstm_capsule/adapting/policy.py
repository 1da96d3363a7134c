"""A model's labels after it has learnt a site's decisions: some fitted again, and some added."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold
from threadpoolctl import threadpool_limits

from onlstm_capsule.adapting.features import Features, blended_scores, own_scores
from onlstm_capsule.adapting.regression import Evidence, Line, fit_line
from onlstm_capsule.addresses import repeat_group
from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.labels.matrix import LabelMatrix

FOLDS = 5
# What an anchor counts for, beside a row of the site's. For a new label it is only presumed a no.
KNOWN_ANCHOR_WEIGHT, NEW_ANCHOR_WEIGHT = 0.3, 0.03
_SWEEPS = 4


@dataclass(frozen=True)
class Policy:
    """A line for each label: the model's own first, and then the new ones."""

    labels: list[str]
    lines: list[Line]

    def logits(self, features: Features) -> list[NDArray]:
        """Give each text's `(windows, labels)` logits."""
        by_text = zip(*(line.logits(features) for line in self.lines), strict=True)
        return [np.stack(columns, axis=1) for columns in by_text]


def policy_scores(
    policies: Sequence[Policy], features: Sequence[Features], classifier: Classifier
) -> NDArray:
    """Score texts as the classifier would, with a policy on each of its members."""
    pairs = zip(policies, features, strict=True)
    return blended_scores([policy.logits(member) for policy, member in pairs], classifier)


# On problems this small, the BLAS threads of numpy and scipy mostly wait for each other.
@threadpool_limits.wrap(limits=1, user_api="blas")
def fit_policies(
    classifier: Classifier,
    features: Sequence[Features],
    decisions: LabelMatrix,
    anchors: Sequence[Features],
) -> list[Policy]:
    """Fit a policy for each of the classifier's members, so that each can still judge alone."""
    members = zip(classifier.members, features, anchors, strict=True)
    return [_fit_policy(member, rows, decisions, held) for member, rows, held in members]


def _fit_policy(
    classifier: Classifier, features: Features, decisions: LabelMatrix, anchors: Features
) -> Policy:
    """On the `anchors`, it is held to what the model says now.

    Classes that exclude each other are fitted in turn, each against the sum of the others.
    """
    identity, labels = np.eye(len(classifier.labels)), decisions.labels
    neutral = None if classifier.task.multi_label else classifier.scorer.neutral_label_id
    if neutral is not None and (name := classifier.labels[neutral]) in labels:
        raise InputError(f"{name} is the model's neutral label, and cannot be a harmful one.")
    starts = dict(
        zip(
            classifier.labels,
            identity if neutral is None else identity - identity[neutral],
            strict=True,
        )
    )
    starts |= {label: np.zeros(len(identity)) for label in labels if label not in starts}
    nothing = np.zeros(features.hidden[0].shape[1])
    lines = {label: Line(nothing, start, 0.0) for label, start in starts.items()}
    earlier = dict(zip(classifier.labels, own_scores([anchors], classifier).T, strict=True))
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
    return Policy(list(lines), list(lines.values()))


def _rivals(lines: dict[str, Line], label: str, features: Features) -> list[NDArray]:
    others = (line.logits(features) for name, line in lines.items() if name != label)
    return [np.logaddexp.reduce(per_member) for per_member in zip(*others, strict=True)]


def out_of_fold_scores(
    classifier: Classifier,
    features: Sequence[Features],
    decisions: LabelMatrix,
    anchors: Sequence[Features],
) -> NDArray:
    """Score each row for the decided labels, with a fit that saw no repeat of it."""
    scores = np.empty_like(decisions.table)
    for learnt, held in folds(decisions):
        seen, unseen = ([member.only(rows) for member in features] for rows in (learnt, held))
        policies = fit_policies(classifier, seen, decisions.only(learnt), anchors)
        columns = [policies[0].labels.index(label) for label in decisions.labels]
        scores[held] = policy_scores(policies, unseen, classifier)[:, columns]
    return scores


def folds(decisions: LabelMatrix) -> Iterator[tuple[NDArray, NDArray]]:
    """Split the rows into folds that keep the repeats of a text together."""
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
