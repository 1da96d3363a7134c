"""Scoring the cases, and summing up the result by group and by functionality."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.corpora.terms import plain
from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.labels.names import IDENTITY_LABELS, label_key
from onlstm_capsule.labels.reader import LabelReader
from onlstm_capsule.labels.rules import are_hateful, are_misogynous
from onlstm_capsule.labels.target import Target
from onlstm_capsule.labels.tasks import HATE_SPEECH, MISOGYNY
from onlstm_capsule.scoring import audit_figures as figures
from onlstm_capsule.scoring.audit_cases import Cases, Kind
from onlstm_capsule.scoring.audit_figures import BiasAucs, Slice

# By HateCheck's names. It has no cases about Roma, the third target of HaSpeeDe 2.
_TAUGHT = (("haspeede2", HATE_SPEECH, ("immigrants", "Muslims")), ("ami", MISOGYNY, ("women",)))


@dataclass(frozen=True)
class Part:
    """The rows about some groups, in all and by functionality."""

    groups: list[str]
    overall: Slice
    functionalities: dict[str, Slice]


@dataclass(frozen=True)
class Audit:
    """`flags` names the labels that count as a flag. `trained_for` is a part of `everything`.

    `real_auc` is the AUC on real texts: AMI's test tweets, or all the rows of a user's file.
    """

    kind: Kind
    flags: str
    threshold: float | None
    left_out: int
    everything: Part
    trained_for: Part | None
    groups: dict[str, Slice]
    aucs: dict[str, BiasAucs]
    mean_aucs: BiasAucs
    real_auc: float | None
    subtask_b: float | None


def audit(classifier: Classifier, cases: Cases, trained_for: Sequence[str] = ()) -> Audit:
    """A row is flagged just where `predict` would flag it, under the classifier's overrides."""
    cases, harmful, target = _harmful_rows(cases, classifier.target, classifier.overrides.neutral)
    real_harmful = are_misogynous(cases.real_rows)
    taught = _named_groups(trained_for, cases) or _taught_groups(classifier, cases)
    texts = [row.text for row in (*cases.rows, *cases.real_rows)]
    probabilities = classifier.probabilities(texts, progress=True)
    scores, real_scores = np.split(target.flag_scores(probabilities), [len(harmful)])
    flagged = target.flags(probabilities[: len(harmful)])

    def scored(rows: NDArray) -> Slice:
        return figures.score_slice(harmful[rows], flagged[rows])

    def part(groups: list[str], rows: NDArray) -> Part:
        kinds = {name: rows & own for name, own in cases.functionalities.items()}
        return Part(groups, scored(rows), {k: scored(own) for k, own in kinds.items() if own.any()})

    aucs = {name: figures.bias_aucs(harmful, scores, own) for name, own in cases.groups.items()}
    means = figures.mean_aucs(list(aucs.values()))
    real = (harmful, scores) if cases.kind == "own" else (real_harmful, real_scores)
    real_auc = figures.auc(*real)
    about_taught = np.any([cases.groups[name] for name in taught], axis=0)
    return Audit(
        kind=cases.kind,
        flags=target.name,
        threshold=classifier.overrides.threshold,
        left_out=cases.left_out,
        everything=part(list(cases.groups), np.ones_like(harmful)),
        trained_for=part(taught, about_taught) if taught else None,
        groups={name: scored(own) for name, own in cases.groups.items()},
        aucs=aucs,
        mean_aucs=means,
        real_auc=real_auc,
        subtask_b=figures.subtask_b_score(real_auc, means),
    )


def _harmful_rows(
    cases: Cases, target: Target, neutral: str | None
) -> tuple[Cases, NDArray[np.bool_], Target]:
    """The labelled cases, which should be flagged, and for what."""
    if cases.kind != "own":
        # Swearing or an insult in a harmless case of a hate suite is no mistake to flag.
        about_hate = [
            i for i in target.harmful if label_key(target.task.labels[i]) in IDENTITY_LABELS
        ]
        if target.task.multi_label and about_hate and not target.is_narrowed:
            target = target.about(about_hate)
        read = are_hateful if cases.kind == "hatecheck" else are_misogynous
        return cases, read(cases.rows), target
    matched = LabelReader(neutral).matched(cases.rows, target)
    places = {row.place for row in matched.labelled.rows}
    kept = np.array([row.place in places for row in cases.rows])
    return cases.only(kept), matched.target.is_positive(matched.labelled.gold), matched.flagging


def _named_groups(names: Sequence[str], cases: Cases) -> list[str]:
    known = {plain(name): name for name in cases.groups}
    for name in names:
        if plain(name) not in known:
            raise InputError(f"--trained-for {name} is not one of {', '.join(cases.groups)}.")
    return list(dict.fromkeys(known[plain(name)] for name in names))


def _taught_groups(classifier: Classifier, cases: Cases) -> list[str]:
    corpora = classifier.config.get("trained_on", ())
    taught = {
        plain(name)
        for corpus, task, names in _TAUGHT
        for name in names
        if cases.kind == "hatecheck" and corpus in corpora and classifier.task == task
    }
    return [name for name in cases.groups if plain(name) in taught]
