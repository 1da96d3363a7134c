import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.inference.explanation import WORD, Occlusion
from tests.support import json_lines, read_csv


@pytest.fixture(scope="module")
def classifier(trained):
    return Classifier.load(trained["haspeede2"])


def test_a_words_weight_is_the_fall_in_log_odds_without_it(classifier):
    (top, *_) = sorted(classifier.explain("oggi pioggia casa"), key=lambda word: -word.weight)
    with_it, without = classifier.probabilities(["oggi pioggia casa", "oggi casa"])
    log_odds = [np.log(scores[1] / scores[0]) for scores in (with_it, without)]
    assert (top.word, top.start, top.end) == ("pioggia", 5, 12)
    assert top.weight == pytest.approx(log_odds[0] - log_odds[1], abs=1e-3)


def test_links_handles_accents_and_emoji_are_whole_words():
    words = ["@maria_9", "https://example.org/a?b=c", "pero\u0300", "#mare", "👨\u200d👩"]
    assert WORD.findall(" , ".join(words)) == words


pieces = ["sole", "pioggia", "@maria", "https://example.org/a", "🙂", "\r\n", " ", "İ", "\ufb01"]


@given(st.lists(st.sampled_from(pieces), max_size=40).map(" ".join))
def test_offsets_point_into_the_text_as_it_was_given(classifier, text):
    words = classifier.explain(text)
    assert [text[word.start : word.end] for word in words] == [word.word for word in words]
    assert sorted(words, key=lambda word: word.start) == words and len(words) <= 5


def test_a_long_text_is_explained_by_one_window_at_a_bounded_cost(classifier):
    text = "@maria https://example.org/lungo sole " * 300 + "pioggia " * 20
    (logits,) = classifier.window_logits([text])
    logits[:], logits[-1, 1] = 0, 5
    occlusion = Occlusion(classifier, text, logits, label=1)
    assert text.rstrip().endswith(occlusion.texts[0].rstrip())
    assert 20 < len(occlusion.texts) <= classifier.window_length + 1


def test_predict_writes_the_marked_words(cli, trained, classifier, tmp_path):
    text = "🙂 @maria oggi pioggia casa"
    command = ["predict", trained["haspeede2"], "--text", text, "--text", "", "--explain"]
    first, empty = json_lines(cli(*command).out)
    words = [text[word["start"] : word["end"]] for word in first["explanation"]]
    assert words == [word.word for word in classifier.explain(text)] != []
    assert empty["explanation"] == []
    cli(*command, "--output", tmp_path / "out.csv")
    assert read_csv(tmp_path / "out.csv")[0]["marked_words"].lstrip("'") == ", ".join(words)


def test_the_library_refuses_a_text_over_the_limit(classifier):
    with pytest.raises(InputError, match="Text 2: the text has 100,001 characters"):
        classifier.predict(["a", "a" * 100_001])
