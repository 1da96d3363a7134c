"""The path that a GPU takes, on the CPU's own half precision."""

import numpy as np
import pytest

from onlstm_capsule import Classifier
from tests.support import AWKWARD_TEXTS


@pytest.mark.parametrize("name", ["haspeede2", "ami"])
def test_it_moves_scores_a_little_and_a_runs_identity_not_at_all(trained, name):
    classifier = Classifier.load(trained[name], "cpu")
    exact, fingerprint = classifier.probabilities(AWKWARD_TEXTS), classifier.backend.fingerprint()
    classifier.half_precision = True
    assert 0 < np.abs(classifier.probabilities(AWKWARD_TEXTS) - exact).max() < 0.01
    assert classifier.backend.fingerprint() == fingerprint
