"""Scoring the cases, and summing up the result by group and by functionality."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.configuration.corpus_spec import load_spec
from onlstm_capsule.corpora.terms import plain
from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.labels.flagging import FlagRule
from onlstm_capsule.labels.matching import match
from onlstm_capsule.labels.names import IDENTITY_LABELS, label_key
from onlstm_capsule.labels.reader import LabelReader
from onlstm_capsule.labels.specs import spec_flag
from onlstm_capsule.labels.tasks import HATE_SPEECH, MISOGYNY
from onlstm_capsule.scoring import audit_figures as figures
from onlstm_capsule.scoring.audit_cases import Cases, Kind
from onlstm_capsule.scoring.audit_figures import BiasAucs, Slice
from onlstm_capsule.scoring.direction import check_directions
from onlstm_capsule.tables.rows import Row, read_each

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
    """The result of an audit.

    `flags` names the labels that count as a flag. `trained_for` is a part of `everything`.

    `real_auc` is the AUC on real texts: AMI's test tweets, or all the rows of a user's file.
    """

    kind: Kind
    flags: str
    threshold: float | dict[str, float] | None
    left_out: int
    everything: Part
    trained_for: Part | None
    groups: dict[str, Slice]
    aucs: dict[str, BiasAucs]
    mean_aucs: BiasAucs
    real_auc: float | None
    subtask_b: float | None


def audit(classifier: Classifier, cases: Cases, trained_for: Sequence[str] = ()) -> Audit:
    """Measure a model's mistakes group by group.

    A row is flagged just where `predict` would flag it, under the classifier's overrides.
    """
    cases, harmful, rule = _harmful_rows(cases, classifier)
    real_harmful = have_label(cases.real_rows, "ami")
    taught = _named_groups(trained_for, cases) or _taught_groups(classifier, cases)
    texts = [row.text for row in (*cases.rows, *cases.real_rows)]
    probabilities = classifier.probabilities(texts, progress=True)
    scores, real_scores = np.split(rule.flag_scores(probabilities), [len(harmful)])
    flagged = rule.flags(probabilities[: len(harmful)])

    def scored(rows: NDArray) -> Slice:
        return figures.score_slice(harmful[rows], flagged[rows])

    def part(groups: list[str], rows: NDArray) -> Part:
        kinds = {name: rows & mask for name, mask in cases.functionalities.items()}
        return Part(
            groups,
            scored(rows),
            {k: scored(mask) for k, mask in kinds.items() if mask.any()},
        )

    aucs = {name: figures.bias_aucs(harmful, scores, mask) for name, mask in cases.groups.items()}
    means = figures.mean_aucs(list(aucs.values()))
    real = (harmful, scores) if cases.kind == "own" else (real_harmful, real_scores)
    real_auc = figures.auc(*real)
    about_taught = np.any([cases.groups[name] for name in taught], axis=0)
    return Audit(
        kind=cases.kind,
        flags=rule.name,
        threshold={label: rule.thresholds[label] for label in rule.labels}
        if classifier.overrides.label_thresholds
        else classifier.overrides.threshold,
        left_out=cases.left_out,
        everything=part(list(cases.groups), np.ones_like(harmful)),
        trained_for=part(taught, about_taught) if taught else None,
        groups={name: scored(mask) for name, mask in cases.groups.items()},
        aucs=aucs,
        mean_aucs=means,
        real_auc=real_auc,
        subtask_b=figures.subtask_b_score(real_auc, means),
    )


def have_label(rows: Sequence[Row], corpus: str) -> NDArray[np.bool_]:
    """Tell which rows of a public suite have its first label. None may be unlabelled."""
    spec = load_spec(corpus)

    def read(row: Row) -> bool:
        if (flag := spec_flag(row, next(iter(spec.labels)), spec, None)) is None:
            raise InputError(f"{row.place}: the row is not labelled.")
        return bool(flag)

    return np.array(read_each(rows, read), dtype=bool)


def _harmful_rows(
    cases: Cases, classifier: Classifier
) -> tuple[Cases, NDArray[np.bool_], FlagRule]:
    """The labelled cases, which should be flagged, and for what."""
    rule = classifier.rule
    if cases.kind != "own":
        # Swearing or an insult in a harmless case of a hate suite is no mistake to flag.
        about_hate = [i for i in rule.harmful if label_key(rule.task.labels[i]) in IDENTITY_LABELS]
        if rule.task.multi_label and about_hate and not rule.is_narrowed:
            rule = rule.about(about_hate)
        corpus = "hatecheck" if cases.kind == "hatecheck" else "ami-templates"
        return cases, have_label(cases.rows, corpus), rule
    matched = match(LabelReader(classifier.overrides.neutral).read([cases.rows], rule), rule)
    check_directions(matched.matrix.unsettled, classifier)
    verdicts = zip(matched.matrix.rows, matched.rule.is_positive(matched.gold), strict=True)
    harmful = {row.place: is_harmful for row, is_harmful in compress(verdicts, matched.is_judged)}
    cases = cases.only(np.array([row.place in harmful for row in cases.rows]))
    return cases, np.array([harmful[row.place] for row in cases.rows]), matched.flagging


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
