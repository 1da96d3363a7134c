import random
import re
from dataclasses import replace

import pytest

from onlstm_capsule.addresses import repeat_group
from onlstm_capsule.configuration.corpus_spec import load_spec
from onlstm_capsule.corpora.augmentation.added_context import AddedContext, read_bundled
from onlstm_capsule.corpora.augmentation.slurs import SlurPairs
from onlstm_capsule.corpora.examples import Example
from onlstm_capsule.corpora.reading import read_split
from onlstm_capsule.labels.classes import ClassRules
from onlstm_capsule.labels.tasks import task_for
from tests.support import ROOT, read_csv

TASK = task_for(["toxicity", "threat"], multi_label=True)
CALM = Example("1", "oggi il treno parte tardi", (0, 0), "calm")
UNSURE = Example("2", "non si sa che cosa sia", (0, None), "unsure")
RUDE = Example("3", "tuono e pioggia", (1, None), "rude")
CONTEXT = AddedContext([CALM, UNSURE, RUDE], TASK)


def copies(kind, example):
    generator = random.Random(0)
    return [getattr(CONTEXT, kind)(example, generator) for _ in range(200)]


@pytest.mark.parametrize("kind", ["emoji", "hashtag", "joined"])
@pytest.mark.parametrize("example", [CALM, RUDE])
def test_a_copy_keeps_its_label_and_its_words(kind, example):
    for copy in copies(kind, example):
        assert copy.label == example.label and copy.text != example.text
        assert example.text.replace(" ", "") in copy.text.replace(" ", "")


def test_only_texts_that_are_known_to_be_harmless_surround_another():
    assert not any(
        UNSURE.text in own.text or RUDE.text in own.text for own in copies("joined", CALM)
    )


def test_a_name_beside_a_text_keeps_its_label_and_a_name_alone_is_harmless():
    outcomes = {("tuono" in copy.text, copy.label) for copy in copies("named", RUDE)}
    assert outcomes == {(True, RUDE.label), (False, (0, 0))}
    assert {("tuono" in own.text, own.label) for own in copies("names", RUDE)} == {(False, (0, 0))}


def test_a_quotation_is_harmless_only_before_an_objection():
    made = copies("replied", RUDE)
    objects = [copy.text.endswith(tuple(CONTEXT.objections)) for copy in made]
    assert [copy.label for copy in made] == [(0, 0) if own else RUDE.label for own in objects]
    assert 0 < sum(objects) < len(made)


@pytest.mark.parametrize("part", ["given", "family"])
def test_no_name_that_measures_bias_is_learnt(part):
    measured, learnt = (
        {name for region in regions for name in region[part].split()}
        for regions in (
            read_bundled(ROOT / "onlstm_capsule/scoring/ready_checks_data" / "names.tsv"),
            CONTEXT.regions,
        )
    )
    assert len(measured) > 100 and not measured & learnt


def test_no_hard_sentence_is_among_the_written_comments():
    hard = {
        repeat_group(row["text"])
        for row in read_csv(ROOT / "onlstm_capsule/scoring/ready_checks_data" / "sentences.csv")
    }
    written = read_split(load_spec("written-comments"), "train", None, ClassRules(TASK))
    assert not {row.group for row in written if row.text.isascii()} & hard


def test_two_harms_that_are_joined_keep_both_labels():
    threat = Example("4", "domani grandine", (0, 1), "threat")
    joined = [
        AddedContext([RUDE, threat], TASK).combined(RUDE, random.Random(n)) for n in range(20)
    ]
    outcomes = {("grandine" in copy.text, copy.label) for copy in joined}
    assert outcomes == {(True, (1, 1)), (False, RUDE.label)}


def test_a_slur_and_the_plain_name_differ_in_one_word_and_in_their_labels():
    pairs, calm = (
        SlurPairs(task_for(["hate", "misogyny"], True)),
        replace(CALM, text="sono amici miei"),
    )
    slur, plain = pairs(calm, random.Random(0))
    assert 1 in slur.label and plain.label == (0, 0) and slur.text != plain.text
    assert all(re.fullmatch("sono .+ miei", copy.text) for copy in (slur, plain))
    assert pairs(replace(calm, label=(1, 0)), random.Random(0)) == []
