import functools
import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

# Set before the libraries read them: one fixture downloads, and tiny models are slower on threads.
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"
_modules = tempfile.TemporaryDirectory()
os.environ["HF_MODULES_CACHE"] = _modules.name
# The real models keep to the user's cache, which every worker and every run then shares.
REAL_CACHE = os.environ.setdefault("REAL_CACHE", os.getenv("ONLSTM_CAPSULE_CACHE", ""))
os.environ["ONLSTM_CAPSULE_CACHE"] = str(Path(_modules.name, "exports"))

import pytest
import torch
from hypothesis import settings
from transformers import XLMRobertaConfig, XLMRobertaModel

from onlstm_capsule.cli import main
from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.exporting.__main__ import fill_entry
from onlstm_capsule.exporting.export import export
from onlstm_capsule.models import cache
from onlstm_capsule.training.run import train
from tests.support import (
    BACKBONE,
    FULL,
    skip_outside_ci,
    tagged_changes,
    tiny_changes,
    tiny_tokenizer,
    write_corpora,
    write_tagged,
    write_templates,
)

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        if "real_models" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def exporting_in_this_process():
    """An interpreter for each tiny adapter would take far longer than its export."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cache, "_export_apart", fill_entry)
        yield


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backbone")
    torch.manual_seed(0)
    model = XLMRobertaModel(XLMRobertaConfig(**BACKBONE | {"initializer_range": 0.05}))
    # Words must stand out from positions, or a random backbone learns only by luck.
    torch.nn.init.normal_(model.get_input_embeddings().weight)
    model.save_pretrained(folder)
    tiny_tokenizer().save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def corpora(tmp_path_factory):
    return write_corpora(tmp_path_factory.mktemp("corpora"))


@pytest.fixture(scope="session")
def tiny_recipe(backbone):
    return lambda name, *changes: load_recipe(
        FULL.get(name, name), tiny_changes(backbone, *changes)
    )


@pytest.fixture(scope="session")
def trained(tmp_path_factory, tiny_recipe, corpora):
    """A finished tiny run of each shared task's full recipe. Tests must not change them."""
    folders = {name: tmp_path_factory.mktemp(name) for name in ("haspeede2", "ami")}
    for name, folder in folders.items():
        train(tiny_recipe(name, "training.epochs=8"), folder, corpora)
    return folders


@pytest.fixture(scope="session")
def exported(tmp_path_factory, trained):
    """An int8 export of each of `trained`. Tests must not change them."""
    folders = {name: tmp_path_factory.mktemp(f"{name}-onnx") for name in trained}
    for name, folder in folders.items():
        export(trained[name], folder)
    return folders


@pytest.fixture(scope="session")
def tagged(tmp_path_factory):
    return write_tagged(tmp_path_factory.mktemp("tagged"))


@pytest.fixture(scope="session")
def adapter(tmp_path_factory, tiny_recipe, tagged):
    """A finished tiny run of the moderation recipe. Tests must not change it."""
    recipe = tiny_recipe("moderation", *tagged_changes(tagged), "training.epochs=6")
    train(recipe, folder := tmp_path_factory.mktemp("adapter"))
    return folder


@pytest.fixture(scope="session")
def real_models():
    """Gives an offline environment, whose cache a real first use of that model has filled."""
    offline = os.environ | {"ONLSTM_CAPSULE_CACHE": REAL_CACHE}

    @functools.cache
    def first_use(model):
        command = [sys.executable, "-m", "onlstm_capsule", "predict", model, "--text", "ciao"]
        online = offline | {"HF_HUB_OFFLINE": "0"}
        result = subprocess.run(command, env=online, capture_output=True, text=True)
        if "huggingface.co" in result.stderr and result.returncode:
            skip_outside_ci(result.stderr)
        assert result.returncode == 0, result.stderr

    def environment(*models):
        for model in models:
            first_use(str(model))
        return offline

    return environment


@pytest.fixture
def templates(tmp_path, corpora):
    folder = tmp_path / "ami"
    folder.mkdir()
    return write_templates(folder)


@pytest.fixture
def cli(capsys, monkeypatch):
    def run(*arguments, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return run
