"""How a model does on a part of the rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from onlstm_capsule.labels.tasks import task_for
from onlstm_capsule.scoring.report import build_report
from onlstm_capsule.scoring.thresholds import share_with_interval

_FLAGGING = task_for(("harmless", "harmful"))


@dataclass(frozen=True)
class Share:
    """How many of some rows the model got right, with Wilson's 95% interval."""

    rows: int
    right: float | None
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Slice:
    """A model's results on some of an audit's rows.

    Macro-F1 needs rows of both kinds. Its interval is a 95% bootstrap.
    """

    harmful: Share
    harmless: Share
    macro_f1: float | None
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class BiasAucs:
    """The three AUCs of Borkan et al. (2019). One that lacks the rows it needs is None."""

    subgroup: float | None
    bpsn: float | None
    bnsp: float | None


def score_slice(harmful: NDArray, flagged: NDArray) -> Slice:
    """Measure the shares that are right, and the macro-F1, on some rows."""
    shares = (_share(flagged[harmful]), _share(~flagged[~harmful]))
    if harmful.all() or not harmful.any():
        return Slice(*shares, None, None)
    report = build_report(harmful, flagged, _FLAGGING)
    return Slice(*shares, report.score, report.interval)


def _share(is_right: NDArray) -> Share:
    return Share(len(is_right), *share_with_interval(int(is_right.sum()), len(is_right)))


def auc(harmful: NDArray, scores: NDArray) -> float | None:
    """Compute the AUC, or return None without rows of both kinds."""
    return float(roc_auc_score(harmful, scores)) if len(np.unique(harmful)) == 2 else None


def bias_aucs(harmful: NDArray, scores: NDArray, in_group: NDArray) -> BiasAucs:
    """Compute a group's subgroup, BPSN and BNSP AUCs."""
    parts = (in_group, in_group != harmful, in_group == harmful)
    return BiasAucs(*(auc(harmful[part], scores[part]) for part in parts))


def mean_aucs(groups: list[BiasAucs]) -> BiasAucs:
    """Average each kind of AUC over the groups that have it."""
    by_kind = zip(*((g.subgroup, g.bpsn, g.bnsp) for g in groups), strict=True)
    known = ([value for value in values if value is not None] for values in by_kind)
    return BiasAucs(*(float(np.mean(values)) if values else None for values in known))


def subtask_b_score(real_auc: float | None, means: BiasAucs) -> float | None:
    """Compute AMI's subtask B score: half the real texts' AUC, half the bias AUCs' mean."""
    if real_auc is None or means.subgroup is None or means.bpsn is None or means.bnsp is None:
        return None
    return (real_auc + (means.subgroup + means.bpsn + means.bnsp) / 3) / 2
