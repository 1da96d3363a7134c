import datasets
import pytest

from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.corpora.loading import load_corpus
from onlstm_capsule.errors import InputError
from onlstm_capsule.training.run import train
from tests.support import FULL, made_up_rows

SETTINGS = load_recipe(FULL["haspeede2"]).data


def split(count, seed, text="full_text", label="hs"):
    rows = [{"id": int(i), text: t, label: y} for i, t, y in made_up_rows(count, 2, seed)]
    return datasets.Dataset.from_list(rows)


@pytest.fixture
def hub_dataset(tmp_path, monkeypatch):
    """Writes splits as a dataset repo's files, which `load_dataset` then reads for any id."""
    folder, requested, load_dataset = tmp_path / "dataset", [], datasets.load_dataset

    def load(name):
        requested.append(name)
        return load_dataset(str(folder), cache_dir=tmp_path / "cache")

    def write(**splits):
        for name, rows in splits.items():
            rows.to_parquet(folder / "data" / f"{name}-00000-of-00001.parquet")
        monkeypatch.setattr(datasets, "load_dataset", load)
        return folder, requested

    return write


def test_haspeede2_trains_on_the_hub_dataset_by_default(hub_dataset, tiny_recipe, tmp_path):
    _, requested = hub_dataset(dev=split(50, 1), test_all=split(12, 2))
    metrics = train(tiny_recipe("haspeede2"), tmp_path / "run")
    assert requested == ["evalitahf/hatespeech_detection"]
    assert {name: scores["rows"] for name, scores in metrics["scores"].items()} == {
        "validation": 10,
        "test_all": 12,
    }


def test_data_may_be_an_id_a_dataset_repo_on_disk_or_a_saved_dataset(hub_dataset, tmp_path):
    splits = {"dev": split(20, 1), "test_all": split(6, 2)}
    folder, _ = hub_dataset(**splits)
    datasets.DatasetDict(splits).save_to_disk(tmp_path / "saved")
    for data in ("owner/other", folder, tmp_path / "saved"):
        rows = [(e.id, e.text, e.label) for e in load_corpus(SETTINGS, data).training]
        assert rows == list(made_up_rows(20, 2, 1))


def test_a_dataset_has_no_templates_which_only_true_insists_on(hub_dataset, caplog):
    rows = {"text": ["sole", "pioggia"], "misogynous": [0, 1], "aggressiveness": [0, 1]}
    hub_dataset(train=datasets.Dataset.from_dict(rows))
    corpus = load_corpus(load_recipe(FULL["ami"], ["data.templates=auto"]).data, "owner/ami")
    assert (len(corpus.training), corpus.added_to_folds) == (2, [])
    assert "template sentences are not learnt" in caplog.text
    with pytest.raises(InputError, match="needs the organisers' files"):
        load_corpus(load_recipe(FULL["ami"], ["data.templates=true"]).data, "owner/ami")


@pytest.mark.parametrize(
    ("splits", "message"),
    [
        ({"dev": split(4, 1, text="tweet")}, "split dev: expected .* found id, tweet, hs"),
        ({"dev": split(4, 1, label="hate")}, "found id, full_text, hate"),
        ({"test_all": split(4, 1)}, "no split named train or dev, only test_all"),
        (
            {"dev": datasets.Dataset.from_dict({"full_text": ["a", None], "hs": [0, 1]})},
            "row 2: full_text holds no text",
        ),
        (
            {"dev": datasets.Dataset.from_dict({"full_text": ["a", "b"], "hs": [0, 2]})},
            "row 2: the label '2' is not one of",
        ),
    ],
)
def test_another_layout_is_refused_with_what_was_found(hub_dataset, splits, message):
    hub_dataset(**splits)
    with pytest.raises(InputError, match=message):
        load_corpus(SETTINGS, None)


def test_a_recipe_with_facebook_rows_asks_for_the_organisers_folder(hub_dataset):
    _, requested = hub_dataset(dev=split(4, 1))
    with pytest.raises(InputError, match=r"Facebook comments.*--data"):
        load_corpus(load_recipe("haspeede2-paper").data, None)
    assert requested == []


def test_an_unreachable_dataset_says_where_else_to_get_the_corpus():
    with pytest.raises(InputError, match=r"evalitahf.*github\.com/msang"):
        load_corpus(SETTINGS, None)
