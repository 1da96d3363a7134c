"""Which rows are worth a moderator's time."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer

from onlstm_capsule.adapting.features import Features, spread
from onlstm_capsule.addresses import distinct_comment, repeat_group

# The cosine between two texts' character n-grams.
NEAR_REPEAT = 0.8


def choose_next(texts: Sequence[str], features: Features, scores: NDArray, count: int) -> list[int]:
    """Pick the most typical row of each of `count` clusters, which crowd where doubt is.

    The least sure rows alone are too alike, and teach less than random ones.
    """
    doubt = (scores * (1 - scores)).sum(axis=1) + 1e-6
    windows = zip(features.hidden, features.logits, strict=True)
    points = np.array([np.hstack(pair).mean(axis=0) for pair in windows])
    points /= spread(points)
    clusters = KMeans(min(count, len(texts)), n_init=1, max_iter=10, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        distances = clusters.fit_transform(points, sample_weight=doubt)
    letters = TfidfVectorizer(analyzer="char", ngram_range=(1, 4), sublinear_tf=True).fit_transform(
        f" {repeat_group(text)} " for text in texts
    )
    emoji = np.array([distinct_comment(text).removeprefix(repeat_group(text)) for text in texts])
    # Heaviest first, for a moderator who stops halfway.
    weights = np.bincount(clusters.labels_, doubt, minlength=distances.shape[1])
    is_open, chosen = np.ones(len(texts), dtype=bool), []
    for cluster in np.argsort(-weights, kind="stable"):
        if is_open.any():
            chosen.append(row := int(np.where(is_open, distances[:, cluster], np.inf).argmin()))
            likeness = (letters @ letters[row].T).toarray()[:, 0]
            is_open &= (likeness < NEAR_REPEAT) | (emoji != emoji[row])
            is_open[row] = False
    return chosen


def choose_doubtful(table: NDArray, scores: NDArray, count: int) -> list[tuple[int, int, float]]:
    """Pick the likeliest wrong labels, each as its row, its label and that chance."""
    wrong = np.nan_to_num(np.abs(table - scores))
    rows = np.argsort(-wrong.max(axis=1), kind="stable")[:count].tolist()
    return [(row, int(wrong[row].argmax()), float(wrong[row].max())) for row in rows]
