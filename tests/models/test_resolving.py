import shutil

import pytest

from onlstm_capsule.errors import InputError
from onlstm_capsule.models.adapter import Adapter
from onlstm_capsule.models.checkpoint import Checkpoint
from onlstm_capsule.models.export import Export
from onlstm_capsule.models.resolving import resolve


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_each_kind_of_folder_is_known(adapter, trained, exported):
    kinds = [type(resolve(folder)) for folder in (adapter, trained["ami"], exported["ami"])]
    assert kinds == [Adapter, Checkpoint, Export]


@pytest.mark.parametrize(
    ("name", "kind"),
    [("a/b", Checkpoint), ("a/b@v1", Checkpoint), ("a/onnx", Checkpoint), ("a/b/onnx@v1", Export)],
)
def test_a_hub_id_has_no_folder(name, kind, tmp_path):
    (tmp_path / "a").mkdir()
    assert resolve(name) == kind(name, None)


def test_a_folder_hides_a_ready_model_only_if_it_holds_a_model(trained, tmp_path):
    (tmp_path / "moderation").mkdir()
    (tmp_path / "moderation" / "config.json").write_text("{}")
    assert resolve("moderation").is_ready
    shutil.copytree(trained["ami"], "moderation", dirs_exist_ok=True)
    assert type(resolve("moderation")) is Checkpoint


@pytest.mark.parametrize(
    "name",
    ["./gone", "../gone", "/no/where", "~/gone", "gone/", "a/b/c", "outputs/gone", "runs/gone"],
)
def test_a_missing_path_is_not_looked_up_on_the_hub(name, trained):
    shutil.copytree(trained["ami"], "runs/ami")
    with pytest.raises(InputError, match=f"The folder {name} does not exist"):
        resolve(name)


def test_a_file_or_an_empty_folder_is_no_model(tmp_path):
    (tmp_path / "a.csv").touch()
    for name, message in (("a.csv", "is a file"), (".", "holds no model")):
        with pytest.raises(InputError, match=message):
            resolve(name)
