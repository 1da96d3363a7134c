"""Which rows are worth a moderator's time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit
from sklearn.feature_extraction.text import TfidfVectorizer

from onlstm_capsule.corpora.examples import repeat_group
from onlstm_capsule.inference.classifier import Classifier

# So many of the least sure rows are candidates, for each one that is wanted.
CANDIDATES_PER_ROW = 5
NEAR_REPEAT = 0.8


def margins(classifier: Classifier, scores: NDArray) -> NDArray:
    """How far each text's flag is from changing, in log-odds."""
    target, bars = classifier.target(), list(classifier.thresholds.values())

    def odds(shares: NDArray | list[float]) -> NDArray:
        return logit(np.clip(shares, 1e-9, 1 - 1e-9))

    if classifier.task.multi_label:
        return np.abs((odds(scores) - odds(bars)).max(axis=1))
    return np.abs(odds(target.flag_scores(scores)) - odds(bars[:1]))


def choose_next(texts: Sequence[str], margins: NDArray, count: int) -> list[int]:
    """Among the least sure, each next one is the most unlike those before it."""
    order = np.argsort(margins, kind="stable")
    distinct: dict[str, int] = {}
    for index in order.tolist():
        if texts[index].strip():
            distinct.setdefault(repeat_group(texts[index]), index)
    ranked, size = list(distinct.values()), count * CANDIDATES_PER_ROW
    while True:
        chosen = _varied([texts[index] for index in ranked[:size]], count)
        if len(chosen) == count or size >= len(ranked):
            return [ranked[index] for index in chosen]
        size *= 4


def _varied(texts: Sequence[str], count: int) -> list[int]:
    if not texts:
        return []
    vectors = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True, use_idf=False
    ).fit_transform(map(repeat_group, texts))
    # Its rank in doubt weighs a little too, and so decides among rows that are alike.
    doubt = np.linspace(0, 0.2, len(texts))
    nearest = np.zeros(len(texts))
    chosen: list[int] = []
    while len(chosen) < count and (is_open := nearest < NEAR_REPEAT).any():
        chosen.append(best := int(np.where(is_open, nearest + doubt, np.inf).argmin()))
        nearest = np.maximum(nearest, (vectors @ vectors[best].T).toarray()[:, 0])
        nearest[best] = 1
    return chosen


def choose_doubtful(table: NDArray, scores: NDArray, count: int) -> list[tuple[int, int, float]]:
    """Each row's index, its least likely label's, and the chance that this label is wrong."""
    wrong = np.nan_to_num(np.abs(table - scores))
    rows = np.argsort(-wrong.max(axis=1), kind="stable")[:count].tolist()
    return [(row, int(wrong[row].argmax()), float(wrong[row].max())) for row in rows]
