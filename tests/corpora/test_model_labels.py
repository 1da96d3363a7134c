"""Corpora that borrow labels from a table of ids, and those that only validate."""

import json

import pytest

from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.corpora.loading import load_corpus
from onlstm_capsule.errors import InputError
from tests.support import FULL, REAL_DATA, needs_real_data, tagged_changes, write_csv


@pytest.fixture
def spec(tmp_path):
    rows = [(1, "uno", 0, "sì"), (2, "due", 1, "sì"), (3, "tre", 1, "no"), (4, "quattro", "", "sì")]
    write_csv(tmp_path / "rows.csv", [("id", "text", "toxic", "sure"), *rows])
    labels = [("id", "toxicity", "hate"), (1, 1, 1), (2, 0, -1), (3, -1, 0), (4, 1, 0)]
    write_csv(tmp_path / "labels.csv", labels)
    content = {"title": "A", "credit": "B", "source": "C", "preparation": "D", "file": "rows.csv"}
    content |= {"licence": "CC-BY-NC", "model_labels": "labels.csv"}
    content["labels"] = {"toxicity": {"column": "toxic", "only_if": {"sure": ["sì"]}}, "hate": {}}
    content["splits"] = {"train": {}, "validation": {}}
    (tmp_path / "lent.yaml").write_text(json.dumps(content))
    return tmp_path / "lent.yaml"


def test_a_corpus_that_only_validates_gives_no_row_and_no_licence(spec, tagged):
    recipe = load_recipe("moderation", [*tagged_changes(tagged), f"data.validation=[{spec}]"])
    corpus = load_corpus(recipe.data, None)
    # Its own answer comes first, a yes needs its condition, and the model's labels fill the rest.
    expected = [(0, 1, None), (1, None, None), (None, 0, None), (1, 0, None)]
    assert [row.label for row in corpus.validation] == expected
    assert list(corpus.credits) == list(corpus.mixture) == ["tagged"]


def test_beside_a_corpus_it_is_scored_as_a_held_out_set(spec, corpora):
    recipe = load_recipe(FULL["haspeede2"], [f"data.validation=[{spec}]", "data.score_test=false"])
    corpus = load_corpus(recipe.data, corpora)
    assert {name: [row.label for row in rows] for name, rows in corpus.tests.items()} == {
        "held-out-lent": [1, 0, 0]
    }


def test_beside_a_corpus_one_that_is_missing_is_named_and_left_out(corpora, caplog):
    recipe = load_recipe(
        FULL["haspeede2"], ["data.validation=[partisanlens]", "data.score_test=false"]
    )
    assert load_corpus(recipe.data, corpora).tests == {}
    assert "the rows of PartisanLens are not scored" in caplog.text


def test_an_unlabelled_corpus_needs_a_teacher():
    with pytest.raises(InputError, match="needs a distillation"):
        load_recipe("moderation-large", ["data.mixture.edos.unlabelled=true"])


@needs_real_data
def test_the_real_comments_have_their_published_counts(tagged):
    changes = [f"data.mixture={{'{tagged}': null}}"]
    rows = load_corpus(load_recipe("moderation-large", changes).data, REAL_DATA).validation
    abusive = [row for row in rows if {*row.label_indices} - {2}]
    assert (len(rows), len(abusive)) == (4000 - 99 + 700 - 25, 122 + 172)
