from dataclasses import replace

import pytest
from huggingface_hub import ModelCard

from onlstm_capsule.addresses import repeat_group
from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.configuration.schema import DataSettings
from onlstm_capsule.corpora.examples import Corpus, Example
from onlstm_capsule.corpora.folds import split_fold
from onlstm_capsule.corpora.held_out import hold_out
from onlstm_capsule.corpora.loading import load_corpus
from onlstm_capsule.errors import InputError
from onlstm_capsule.experiments.arms import read_arms
from onlstm_capsule.labels.tasks import HATE_SPEECH
from onlstm_capsule.training.run import train
from tests.support import FULL, REAL_DATA, needs_real_data

TEXTS = {
    "1": "La festa dei ROM",
    "2": "Piove a Roma",
    "3": 'Il sindaco: "Apriamo il parco" https://example.org/parco',
    "4": "Apre il museo via @giornale",
    "5": "@amico apre il museo, via!",
    "6929": "Buonasera",
}


@pytest.mark.parametrize(
    ("name", "held", "repeats"),
    [("topic", "1", ""), ("news", "3 4", "5"), ("later", "6929", ""), ("longer", "3", "")],
)
def test_a_held_out_set_leaves_training_with_its_repeats(name, held, repeats):
    rows = [Example(row_id, text, 0, repeat_group(text)) for row_id, text in TEXTS.items()]
    corpus = hold_out(Corpus(HATE_SPEECH, rows, {}), "haspeede2", [name], [])
    assert [row.id for row in corpus.tests[f"held-out-{name}"]] == held.split()
    assert {row.id for row in corpus.training} == TEXTS.keys() - {*held.split(), *repeats.split()}


def test_a_held_out_text_leaves_the_mixture_too():
    rows = [Example(row_id, text, 0, repeat_group(text)) for row_id, text in TEXTS.items()]
    corpus = Corpus(HATE_SPEECH, rows[:1], {}, mixture={"haspeede-facebook": rows[1:3]})
    assert hold_out(corpus, "haspeede2", ["facebook"], rows[2:]).added_to_folds == [rows[1]]


@pytest.mark.parametrize(
    ("recipe", "name", "message"),
    [
        ("ami", "news", "no set news"),
        ("quickstart", "longer", "no set longer"),
        ("haspeede2-paper", "facebook", "both sources and hold_out"),
        ("haspeede2", "topic", "no row of this corpus"),
    ],
)
def test_a_set_that_cannot_be_held_out_is_refused(corpora, recipe, name, message):
    with pytest.raises(InputError, match=message):
        load_corpus(
            load_recipe(FULL.get(recipe, recipe), [f"data.hold_out=[{name}]"]).data, corpora
        )


def test_a_run_scores_them_for_compare_and_claims_no_test_result(tiny_recipe, corpora, tmp_path):
    recipe = tiny_recipe("ami", "data.hold_out=[longer]", "data.score_test=false")
    metrics = train(recipe, tmp_path, corpora)
    assert list(metrics["scores"]) == ["validation", "held-out-longer"]
    assert metrics["training_rows"] + sum(s["rows"] for s in metrics["scores"].values()) == 120
    assert ModelCard.load(tmp_path / "README.md").data.eval_results is None
    (arm,) = read_arms([tmp_path], corpora)
    assert list(arm.runs[0].sets) == list(metrics["scores"])


@needs_real_data
def test_the_later_tweets_are_the_collection_that_ends_the_file():
    changes = ["data.hold_out=[later, facebook]", "data.score_test=false"]
    corpus = load_corpus(load_recipe(FULL["haspeede2"], changes).data, REAL_DATA)
    whole = load_corpus(load_recipe(FULL["haspeede2"]).data, REAL_DATA).training
    assert corpus.tests["held-out-later"] == whole[-2849:]
    assert len(corpus.tests["held-out-facebook"]) == 3000


def two_collections():
    ids = [*range(40), *range(7000, 7020)]
    rows = [Example(str(i), f"testo {i}", i % 2, f"group {i}") for i in ids]
    # Each later tweet is also in the earlier collection.
    repeats = [replace(row, id=str(100 + n)) for n, row in enumerate(rows[40:])]
    return Corpus(HATE_SPEECH, rows + repeats, {})


def test_a_focus_keeps_its_own_rows_on_both_sides_of_the_usual_folds():
    corpus, validated = two_collections(), []
    for fold in range(1, 6):
        usual = split_fold(corpus, DataSettings(corpus="haspeede2"), fold)
        focused = split_fold(corpus, DataSettings(corpus="haspeede2", focus="later"), fold)
        assert [*focused] == [[row for row in rows if int(row.id) >= 7000] for rows in usual]
        validated += [int(row.id) for row in focused[1]]
    assert sorted(validated) == list(range(7000, 7020))


@pytest.mark.parametrize(
    ("recipe", "change", "message"),
    [
        ("ami", "data.focus=later", "no set later to focus on"),
        ("haspeede2", "data.focus=topic", "in the set topic for fold 1.*data.focus=null"),
    ],
)
def test_a_focus_without_rows_is_refused(recipe, change, message):
    with pytest.raises(InputError, match=message):
        split_fold(two_collections(), load_recipe(FULL[recipe], [change]).data, 1)
