import shutil

import pytest

from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.corpora.loading import load_corpus
from onlstm_capsule.errors import InputError
from onlstm_capsule.training import fitting, run
from onlstm_capsule.training.output import run_identity
from tests.support import FULL

ON = "data.add_facebook=true"
COMMENTS = "1\tBuona domenica\t0\n2\tLa festa dei rom\t0\n3\tAndate via\t1\n"


@pytest.fixture
def data(corpora, tmp_path):
    folder = shutil.copytree(corpora, tmp_path / "data")
    (folder / "haspeede_FB-train.tsv").write_text(COMMENTS)
    return folder


def add_tweet(data, text):
    with (data / "dev" / "haspeede2_dev_taskAB.tsv").open("ab") as stream:
        stream.write(f"\r\n5000\t{text}\t0\t0".encode())


def added_ids(data, *changes):
    corpus = load_corpus(load_recipe(FULL["haspeede2"], [ON, *changes]).data, data)
    return [example.id for example in corpus.added_to_folds]


def test_a_run_learns_them_and_validates_as_without(
    tiny_recipe, trained, data, tmp_path, monkeypatch
):
    learnt = []

    class Watched(fitting.FoldTrainer):
        def __init__(self, *arguments):
            learnt.extend(example.id for example in arguments[5])
            super().__init__(*arguments)

    monkeypatch.setattr(fitting, "FoldTrainer", Watched)
    metrics = run.train(tiny_recipe("haspeede2", ON), output := tmp_path / "run", data)
    assert learnt[metrics["training_rows"] :] == ["fb-1", "fb-2", "fb-3"]
    with_them, without = (
        (folder / "predictions-validation.tsv").read_text().split()[::2]
        for folder in (output, trained["haspeede2"])
    )
    assert with_them == without
    card = (output / "README.md").read_text()
    assert "Bosco et al. (2018) | https://github.com/msang/haspeede | CC-BY-NC-SA-4.0 | 3 |" in card


def test_a_comment_that_repeats_a_tweet_is_left_out(data):
    add_tweet(data, "@amico BUONA domenica!")
    assert added_ids(data) == ["fb-2", "fb-3"]


def test_a_held_out_topic_leaves_the_comments_too(data):
    add_tweet(data, "Musica rom in piazza")
    assert added_ids(data, "data.hold_out=[topic]") == ["fb-1", "fb-3"]


def test_a_run_cannot_resume_on_other_comments(data):
    recipe = load_recipe(FULL["haspeede2"], [ON])
    before = run_identity(recipe, load_corpus(recipe.data, data), 1)
    (data / "haspeede_FB-train.tsv").write_text(COMMENTS.replace("domenica", "sera"))
    assert run_identity(recipe, load_corpus(recipe.data, data), 1) != before


@pytest.mark.parametrize(
    ("recipe", "changes", "message"),
    [
        ("ami", [], "only the haspeede2 corpus"),
        ("haspeede2-paper", [], "cannot be in sources or hold_out"),
        ("haspeede2", ["data.hold_out=[facebook]"], "cannot be in sources or hold_out"),
        ("haspeede2", [], "holds no haspeede_FB-train"),
    ],
)
def test_comments_that_cannot_be_added_are_refused(data, recipe, changes, message):
    (data / "haspeede_FB-train.tsv").unlink()
    with pytest.raises(InputError, match=message):
        load_corpus(load_recipe(FULL.get(recipe, recipe), [ON, *changes]).data, data)
