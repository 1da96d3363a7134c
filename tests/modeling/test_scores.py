import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from modeling_onlstm_capsule.scores import Scorer, sentence_starts, split_windows

LOGITS = np.array([[3.0, 0.0, 1.0], [0.0, 2.0, -1.0], [5.0, 4.0, -3.0]])


@given(st.integers(0, 300), st.integers(3, 40), st.sampled_from([0, 0.125, 0.5]))
def test_the_fewest_windows_cover_a_text_with_the_overlap(tokens, length, overlap):
    windows = split_windows([-1, *range(tokens), -2], length, overlap)
    assert all((w[0], w[-1], len(w)) == (-1, -2, min(length, tokens + 2)) for w in windows)
    assert {token for window in windows for token in window[1:-1]} == {*range(tokens)}
    assert (len(windows) == 1) == (tokens + 2 <= length)
    if len(windows) > 1:
        steps = np.diff([window[1] for window in windows])
        stride = max(int((length - 2) * (1 - overlap)), 1)
        assert steps.min() > 0 and steps.max() <= stride
        assert (len(steps) - 1) * stride < steps.sum()


def test_max_takes_the_least_neutral_window():
    assert Scorer().join(LOGITS).tolist() == [0, 2, -1]
    assert Scorer(neutral_label_id=1).join(LOGITS).tolist() == [3, 0, 1]


def test_max_takes_each_labels_own_peak_where_labels_are_independent():
    assert Scorer("sigmoid").join(LOGITS).tolist() == [5, 4, 1]


def test_mean_averages_the_logits():
    assert Scorer(window_rule="mean").join(LOGITS) == pytest.approx([8 / 3, 2, -1])


def test_the_temperature_divides_logits_for_scores_only():
    scorer, row = Scorer(calibration_temperature=2), torch.tensor(LOGITS[0])
    assert scorer.scores(LOGITS[:1]) == pytest.approx((row / 2).softmax(0).numpy())
    assert scorer.scores(LOGITS[:1], "sigmoid") == pytest.approx((row / 2).sigmoid().numpy())
    assert scorer.scores(LOGITS[:1], "none").tolist() == row.tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("activation", ["softmax", "sigmoid"])
def test_huge_logits_do_not_overflow(activation):
    assert Scorer(activation).scores([[1e4, -1e4]]).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("problem_type", "labels", "activation"),
    [
        (None, 2, "softmax"),
        (None, 1, "sigmoid"),
        ("multi_label_classification", 3, "sigmoid"),
        ("regression", 1, "none"),
    ],
)
def test_the_activation_follows_the_problem_type(problem_type, labels, activation):
    config = {"problem_type": problem_type, "id2label": dict.fromkeys(range(labels))}
    assert Scorer.from_config(config).activation == activation


@pytest.mark.slow
def test_windowing_and_calibration_import_without_torch():
    code = "import sys, modeling_onlstm_capsule.scores; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "numpy" in modules and not {"torch", "transformers"} & {*modules}


def spelt(text):
    return ["<s>", *(word.replace("_", "▁") for word in text.split()), "</s>"]


def test_a_long_text_is_cut_after_sentences_but_not_in_a_number_or_a_quotation():
    sentence = "_a _b _c _d _e _f _g . "
    assert sentence_starts(spelt(sentence * 3), 18) == []
    assert sentence_starts(spelt(sentence * 5), 18) == [17, 33]
    assert sentence_starts(spelt("_a _b _c _d _e _f _1 . 5 " * 5), 8) == []
    assert sentence_starts(spelt(f"_« {sentence * 2} _» {sentence * 2}"), 8) == [27]


@given(st.lists(st.sampled_from(["_a", "b", ".", "?", "«", "»"]), max_size=200))
def test_runs_of_sentences_hold_every_token_and_fit_the_model(words):
    pieces = spelt(" ".join(words))
    windows = Scorer(sentence_window=8).windows(range(len(pieces)), pieces, 20)
    assert {token for own in windows for token in own} == {*range(len(pieces))}
    assert all(len(own) <= 20 and (own[0], own[-1]) == (0, len(pieces) - 1) for own in windows)


@pytest.mark.parametrize("text", ["_a " * 60, "_« " + "_a _b _c _d _e _f _g . " * 8])
def test_a_run_without_a_stop_or_a_closing_quote_is_cut_too(text):
    pieces = spelt(text)
    scorer = Scorer(sentence_window=8, cut_long_sentences=True)
    assert max(map(len, scorer.windows(range(len(pieces)), pieces, 128))) <= 16
