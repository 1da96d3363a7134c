import random
import re

import pytest

from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.corpora.augmentation import quoting
from onlstm_capsule.corpora.augmentation.copies import with_copies
from onlstm_capsule.corpora.examples import Example
from onlstm_capsule.errors import InputError
from onlstm_capsule.scoring.audit_cases import read_cases
from tests.support import FULL, REAL_DATA, needs_real_data

TEXT = "@amica Il {sole} scotta troppo!! https://example.org"
QUOTED = "Il {sole} scotta troppo"
CLAIM = "il {sole} scotta troppo"
REJECTING = {
    quoting.quoted: {
        f"{s.format(QUOTED)} {r}" for s in quoting.SOURCES for r in quoting.OBJECTIONS
    },
    quoting.negated: {frame.format(CLAIM) for frame in quoting.DENIALS},
}
AGREEING = {
    quoting.quoted: {f"{s.format(QUOTED)} {r}" for s in quoting.SOURCES for r in quoting.APPROVALS},
    quoting.negated: {frame.format(CLAIM) for frame in quoting.ASSERTIONS},
}


def framed(rule, label, text=TEXT):
    generator = random.Random(0)
    return [rule(Example("1", text, label, "group"), generator) for _ in range(400)]


@pytest.mark.parametrize("rule", [quoting.quoted, quoting.negated])
@pytest.mark.parametrize("label", [1, 2])
def test_half_of_the_harmful_texts_are_rejected_and_only_those_turn_harmless(rule, label):
    copies = framed(rule, label)
    assert {copy.text for copy in copies if copy.label == 0} == REJECTING[rule]
    assert {copy.text for copy in copies if copy.label == label} == AGREEING[rule]
    assert 160 < sum(copy.label == 0 for copy in copies) < 240


@pytest.mark.parametrize("rule", [quoting.quoted, quoting.negated])
def test_a_harmless_text_is_never_rejected(rule):
    copies = framed(rule, 0)
    assert {(copy.text, copy.label) for copy in copies} == {(text, 0) for text in AGREEING[rule]}


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        (quoting.quoted, "@amica che caldo URL"),
        (quoting.quoted, "caldo " * 26),
        (quoting.quoted, ". . ."),
        (quoting.negated, "Oggi fa caldo. Domani piove"),
        (quoting.negated, "Oggi fa caldo?"),
    ],
)
def test_a_text_that_does_not_fit_gets_no_copy(rule, text):
    assert set(framed(rule, 1, text)) == {Example("1", text, 1, "group")}


def test_a_recipe_adds_both_kinds():
    rows = [Example(str(n), f"Oggi sono {n} gradi", 1, str(n)) for n in range(20)]
    settings = load_recipe(FULL["ami"], ["data.copies={quoted: 0.5, negated: 1}"]).data
    copies = with_copies(rows, settings.copies, settings.split_seed)[20:]
    assert (len(copies), sum(" che oggi sono" in copy.text for copy in copies)) == (30, 20)
    assert {copy.label for copy in copies} == {0, 1}


@pytest.mark.parametrize("kind", ["quoted", "negated"])
def test_labels_of_unknown_meaning_are_not_changed(kind):
    with pytest.raises(InputError, match=f"{kind} copies change labels"):
        load_recipe("custom", [f"data.copies={{{kind}: 1}}"])


@needs_real_data
def test_no_frame_shares_four_words_running_with_hatecheck():
    def runs(texts):
        split = (re.findall(r"\w+", text.lower()) for text in texts)
        return {tuple(words[i : i + 4]) for words in split for i in range(len(words) - 3)}

    path = REAL_DATA / "hatecheck" / "hatecheck_italian_subset.csv"
    cases = runs(row.text for row in read_cases(path).rows)
    ours = runs(text for texts in (*REJECTING.values(), *AGREEING.values()) for text in texts)
    assert cases
    assert not ours & cases
