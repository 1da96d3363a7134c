"""A teacher of character n-grams, which knows rare and misspelt insults that encoders miss."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

_INVERSE_PENALTY = 10


def ngram_logits(learnt: Sequence[str], labels: NDArray, texts: Sequence[str]) -> NDArray:
    """Score texts with a regression on character n-grams, fitted for each label on `learnt`.

    A label that they have in one class alone gets NaN.
    """
    vectoriser = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True, dtype=np.float32
    )
    features, asked = vectoriser.fit_transform(learnt), vectoriser.transform(texts)
    logits = np.full((len(texts), labels.shape[1]), np.nan, dtype=np.float32)
    for index, gold in enumerate(labels.T):
        known = ~np.isnan(gold)
        if len(np.unique(gold[known])) == 2:
            regression = LogisticRegression(C=_INVERSE_PENALTY, solver="liblinear", random_state=0)
            logits[:, index] = regression.fit(features[known], gold[known]).decision_function(asked)
    return logits
