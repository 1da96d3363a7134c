import shutil
from collections import Counter

import pytest

from onlstm_capsule.addresses import repeat_group
from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.corpora.folds import split_fold
from onlstm_capsule.corpora.loading import load_corpus
from onlstm_capsule.errors import InputError
from tests.support import FULL, REAL_DATA, needs_real_data


def settings(name, *changes):
    return load_recipe(FULL.get(name, name), changes).data


@needs_real_data
def test_every_haspeede_row_is_read_as_typed():
    corpus = load_corpus(settings("haspeede2-paper"), REAL_DATA)
    counts = Counter((e.id.startswith("fb-"), e.label) for e in corpus.training)
    assert counts == {(False, 0): 4073, (False, 1): 2766, (True, 0): 1618, (True, 1): 1382}
    assert len({example.id for example in corpus.training}) == 9839
    assert {name: len(rows) for name, rows in corpus.tests.items()} == {"tweets": 1263, "news": 500}
    assert sum(example.text.startswith('"') for example in corpus.tests["news"]) == 22


@needs_real_data
def test_every_ami_row_is_read_without_its_csv_quoting():
    corpus = load_corpus(settings("ami"), REAL_DATA)
    assert Counter(example.label for example in corpus.training) == {0: 2663, 1: 554, 2: 1783}
    assert len(corpus.tests["ami"]) == 1000
    assert sum('"' in example.text for example in corpus.training) == 248
    assert sum(example.text.startswith('"') for example in corpus.training) < 100


def test_facebook_ids_do_not_clash_with_the_tweets(corpora):
    corpus = load_corpus(settings("haspeede2-paper"), corpora)
    assert len({example.id for example in corpus.training}) == 140


@pytest.mark.parametrize(("name", "page"), [("haspeede2-paper", "msang"), ("ami", "dnozza")])
def test_without_data_the_message_says_where_to_get_it(name, page, tmp_path):
    for data in (None, tmp_path, tmp_path / "absent"):
        with pytest.raises(InputError, match=f"github.com/{page}"):
            load_corpus(settings(name), data)


def test_a_missing_test_set_is_a_warning(corpora, tmp_path, caplog):
    shutil.copy(corpora / "AMI2020_training_raw.tsv", tmp_path / "ami2020_training_raw_anon.TSV")
    corpus = load_corpus(settings("ami"), tmp_path)
    assert (len(corpus.training), corpus.tests) == (120, {})
    assert "that test set is not scored" in caplog.text
    assert "released with 5,000 rows" in caplog.text


def test_two_different_files_of_one_name_are_refused(corpora, tmp_path):
    shutil.copytree(corpora, tmp_path / "old")
    shutil.copy(corpora / "AMI2020_test_raw_gold.tsv", tmp_path / "AMI2020_training_raw.tsv")
    with pytest.raises(InputError, match="Several different files"):
        load_corpus(settings("ami"), tmp_path)


def test_repeats_are_found_through_handles_links_and_case():
    assert repeat_group("@anna Che BELLO! https://t.co/x") == repeat_group("che bello @user URL")
    assert repeat_group("che bello") != repeat_group("che brutto")
    assert repeat_group("🙂") != repeat_group("🙃")


@pytest.mark.parametrize("group_repeats", ["true", "false"])
def test_folds_are_stratified_and_cover_every_row_once(corpora, group_repeats):
    data = settings("ami", f"data.group_repeats={group_repeats}")
    corpus, validated = load_corpus(data, corpora), []
    for fold in range(1, 6):
        training, validation = split_fold(corpus, data, fold)
        assert {*training} == {*corpus.training} - {*validation}
        assert all(7 <= count <= 9 for count in Counter(e.label for e in validation).values())
        validated += validation
    assert Counter(validated) == Counter(corpus.training)


@needs_real_data
@pytest.mark.parametrize(("name", "leaks"), [("ami", False), ("ami-paper", True)])
def test_only_the_recommended_recipes_keep_repeats_on_one_side(name, leaks):
    training, validation = split_fold(load_corpus(settings(name), REAL_DATA), settings(name), 1)
    assert bool({e.group for e in training} & {e.group for e in validation}) == leaks


def test_a_subset_draws_from_all_classes_and_keeps_the_validation_fold(corpora):
    corpus = load_corpus(settings("ami"), corpora)
    training, validation = split_fold(corpus, settings("ami", "data.max_train_rows=20"), 1)
    assert (len(training), {example.label for example in training}) == (20, {0, 1, 2})
    assert validation == split_fold(corpus, settings("ami"), 1)[1]


def test_more_folds_than_texts_of_a_class_are_refused(corpora):
    data = settings("ami", "data.folds=50")
    with pytest.raises(InputError, match="50 folds need"):
        split_fold(load_corpus(data, corpora), data, 1)


def test_the_samples_parts_share_no_frame_and_no_run_of_four_words():
    sample = load_corpus(settings("quickstart"), None)
    held_out = sample.tests["held-out"]

    def runs(examples):
        frames = [repeat_group(example.group).split() for example in examples]
        return {tuple(words[i : i + 4]) for words in frames for i in range(len(words) - 3)}

    assert not {e.group for e in held_out} & {e.group for e in sample.training}
    assert not runs(held_out) & runs(sample.training)
    assert len({*Counter(example.label for example in held_out).values()}) == 1
    assert len({e.text for e in sample.training + held_out}) == len(sample.training + held_out)
