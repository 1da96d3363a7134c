from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlstm_capsule.scoring import audit_figures as figures
from onlstm_capsule.scoring.audit_figures import BiasAucs


def share_of_pairs_in_order(harmful_scores, harmless_scores):
    pairs = [(a > b) + (a == b) / 2 for a, b in product(harmful_scores, harmless_scores)]
    return pytest.approx(np.mean(pairs)) if pairs else None


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5), st.booleans()), min_size=1))
def test_the_three_aucs_count_the_pairs_that_borkan_defines(rows):
    def scores(harmful, in_group):
        return [score for h, score, g in rows if (h, g) == (harmful, in_group)]

    found = figures.bias_aucs(*map(np.array, zip(*rows, strict=True)))
    assert found.subgroup == share_of_pairs_in_order(scores(True, True), scores(False, True))
    assert found.bpsn == share_of_pairs_in_order(scores(True, False), scores(False, True))
    assert found.bnsp == share_of_pairs_in_order(scores(True, True), scores(False, False))


def test_subtask_b_is_half_the_real_auc_and_half_the_mean_of_the_three():
    means = figures.mean_aucs([BiasAucs(0.9, 0.5, None), BiasAucs(0.7, 0.7, 0.4)])
    assert figures.subtask_b_score(0.8, means) == pytest.approx(0.4 + (0.8 + 0.6 + 0.4) / 6)
    assert figures.subtask_b_score(None, means) is None
    assert figures.subtask_b_score(0.8, BiasAucs(0.9, None, 0.9)) is None


def test_rows_of_one_kind_have_no_macro_f1():
    scored = figures.score_slice(np.array([True, True]), np.array([True, False]))
    assert (scored.harmful.right, scored.harmless.right, scored.macro_f1) == (0.5, None, None)
