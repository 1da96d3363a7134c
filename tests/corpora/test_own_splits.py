"""A user's own validation and test sets, in files or in a dataset."""

import datasets
import pytest

from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.corpora.loading import load_corpus
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import read_json
from tests.support import made_up_rows, set_options, tiny_changes, write_csv

SIZES = {"train": 24, "dev": 10, "test": 6}


def table(path, count, seed, header=("id", "text", "label"), names=("ok", "spam")):
    rows = [(i, text, names[kind]) for i, text, kind in made_up_rows(count, 2, seed)]
    return write_csv(path, [header, *rows])


def test_given_files_validate_and_test_and_stay_off_the_card(cli, backbone, tmp_path):
    main = table(tmp_path / "a.csv", 24, 1)
    dev = table(tmp_path / "segreto.csv", 10, 2, ("ID", "Testo", "Etichetta"), ("OK", "Spam"))
    files = ["--data", main, "--validation", dev, "--test", table(tmp_path / "c.csv", 6, 3)]
    options = set_options(tiny_changes(backbone, "training.epochs=1"))
    assert cli("train", "custom", *files, "--output", tmp_path / "run", *options).status == 0
    metrics = read_json(tmp_path / "run" / "metrics.json")
    scored = {name: own["rows"] for name, own in metrics["scores"].items()}
    assert (metrics["training_rows"], scored) == (24, {"validation": 10, "test": 6})
    assert "segreto" not in (tmp_path / "run" / "README.md").read_text()


def test_a_label_that_training_lacks_is_named(tmp_path):
    test = table(tmp_path / "test.csv", 4, 2, names=("ok", "threat"))
    with pytest.raises(InputError, match=r"test\.csv, line 3.*threat"):
        load_corpus(
            load_recipe("custom", [f"data.test_file={test}"]).data, table(tmp_path / "a.csv", 24, 1)
        )


def test_a_datasets_splits_keep_their_roles_and_its_classes_their_names(tmp_path, monkeypatch):
    def split(count):
        _, texts, kinds = zip(*made_up_rows(count, 2, count), strict=True)
        rows = datasets.Dataset.from_dict({"text": texts, "label": kinds})
        return rows.cast_column("label", datasets.ClassLabel(names=["spam", "ok"]))

    splits = datasets.DatasetDict({name: split(count) for name, count in SIZES.items()})
    splits.save_to_disk(tmp_path)
    monkeypatch.setattr(datasets, "load_dataset", {"owner/name": splits}.__getitem__)
    for data in (tmp_path, "owner/name"):
        corpus = load_corpus(load_recipe("custom").data, data)
        sets = (corpus.training, corpus.validation, corpus.tests["test"])
        assert (corpus.task.labels, [*map(len, sets)]) == (("ok", "spam"), [*SIZES.values()])
        assert all(("sole" in row.text) == row.label for rows in sets for row in rows)
    with pytest.raises(InputError, match=r"^(?!.*dataset).*missing\.csv"):
        load_corpus(load_recipe("custom").data, "folder/missing.csv")
