"""The thresholds that hold as many comments as a site's moderators can read, worst first."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from onlstm_capsule.labels.flagging import FlagRule
from onlstm_capsule.labels.names import label_key
from onlstm_capsule.scoring.thresholds import for_count, short_cut

# A site's own labels come after the insults, and before swearing.
_SEVERITY = {"threat": 0, "hate": 1, "misogyny": 1, "insult": 2, "toxicity": 2, "profanity": 4}
_OTHER_LABELS = 3
_CLEAR_OF_THE_ENDS = 1e-12


@dataclass(frozen=True)
class HeldLabel:
    """A label's new threshold, the rows that reach it, and those that reach the stored one.

    `lost` counts the latter that no label holds any longer.
    """

    threshold: float
    rows: int
    stored_threshold: float
    stored_rows: int
    lost: int


@dataclass(frozen=True)
class Held:
    """The thresholds that hold `flagged` of all the file's `rows`, labelled or not.

    `threshold` is None where the labels have different ones.
    """

    threshold: float | None
    flagged: int
    rows: int
    labels: dict[str, HeldLabel]

    @property
    def thresholds(self) -> float | dict[str, float]:
        """What to give as `--threshold`."""
        by_label = {label: held_label.threshold for label, held_label in self.labels.items()}
        return by_label if self.threshold is None else self.threshold


def hold_share(rule: FlagRule, probabilities: NDArray, share: float) -> Held:
    """Find the thresholds that hold a share of the rows, and spend it by severity."""
    budget, rows = round(share * len(probabilities)), len(probabilities)
    if not rule.task.multi_label or len(rule.indices) == 1:
        scores = rule.flag_scores(probabilities)
        threshold = min(for_count(scores, budget), 1.0)
        return Held(threshold, int((scores >= threshold).sum()), rows, {})
    scores = probabilities[:, rule.indices]
    stored = np.array([rule.thresholds[label] for label in rule.labels])
    severity = np.array([_SEVERITY.get(label_key(label), _OTHER_LABELS) for label in rule.labels])
    chosen = _spend(scores, stored, severity, budget)
    reaching, before = scores >= chosen, scores >= stored
    is_held = reaching.any(axis=1)
    counts = zip(reaching.sum(0), before.sum(0), before[~is_held].sum(0), strict=True)
    labels = [
        HeldLabel(float(new), int(now), float(old), int(was), int(lost))
        for new, old, (now, was, lost) in zip(chosen, stored, counts, strict=True)
    ]
    worst_first = {rule.labels[i]: labels[i] for i in np.argsort(severity, kind="stable")}
    return Held(None, int(is_held.sum()), rows, worst_first)


def _spend(scores: NDArray, stored: NDArray, severity: NDArray, budget: int) -> NDArray:
    """Each level keeps its stored thresholds while they fit, and the rest make room."""
    chosen = np.ones(len(stored))
    for level in np.unique(severity):
        chosen = np.where(severity == level, stored, chosen)
        if (scores >= chosen).any(axis=1).sum() > budget:
            return _shifted(scores, chosen, severity == level, budget)
    # Time that is left over goes to doubtful abuse, and not to doubtful swearing.
    return _shifted(scores, chosen, severity < _SEVERITY["profanity"], budget)


def _shifted(scores: NDArray, thresholds: NDArray, moving: NDArray, budget: int) -> NDArray:
    """Move some thresholds by the same log-odds, so that `budget` rows are held."""
    is_open = ~(scores[:, ~moving] >= thresholds[~moving]).any(axis=1)
    if not is_open.any():
        return thresholds
    bars, open_scores = (
        logit(np.clip(values, _CLEAR_OF_THE_ENDS, 1 - _CLEAR_OF_THE_ENDS))
        for values in (thresholds[moving], scores[is_open][:, moving])
    )
    cut = for_count(expit((open_scores - bars).max(axis=1)), budget - int((~is_open).sum()))
    shifted = thresholds.copy()
    for index, bar in zip(np.flatnonzero(moving), bars, strict=True):
        shifted[index] = short_cut(scores[:, index], expit(bar + logit(min(cut, 1.0))))
    return shifted
