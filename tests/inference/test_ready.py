"""First use of a ready model, with a tiny adapter in its place."""

import os
import shutil
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from onlstm_capsule import Classifier
from onlstm_capsule.inference.onnx_classifier import OnnxClassifier
from onlstm_capsule.runs import sources
from tests.support import json_lines

PREDICT = """
import sys, pathlib, types
from onlstm_capsule.runs import sources
from onlstm_capsule.cli import main
sources.resources = types.SimpleNamespace(files=lambda _: pathlib.Path(sys.argv[1]))
if sys.argv[2] == "without torch":
    sys.modules["torch"] = sys.modules["transformers"] = None
if sys.argv[2] == "stalling":
    import time
    from onlstm_capsule.exporting import check
    check.compare = lambda *_: time.sleep(600)
main(["predict", "moderation", "--text", "oggi sole"])
"""


@pytest.fixture
def ready(adapter, tmp_path, monkeypatch):
    shutil.copytree(adapter, tmp_path / "package" / "moderation")
    monkeypatch.setattr(sources, "resources", SimpleNamespace(files=lambda _: tmp_path / "package"))
    monkeypatch.setenv("ONLSTM_CAPSULE_CACHE", str(tmp_path / "cache"))

    def start(mode=""):
        command = [sys.executable, "-c", PREDICT, tmp_path / "package", mode]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    return SimpleNamespace(start=start, cache=tmp_path / "cache")


def test_first_use_survives_a_kill_and_a_race_and_later_ones_need_no_torch(ready):
    with ready.start("stalling") as killed:
        deadline = time.monotonic() + 120
        while not any(ready.cache.glob("*/.partial-*/export.json")):
            assert killed.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        killed.kill()
    racing = [ready.start(), ready.start()]
    (first, one_log), (second, other_log) = (process.communicate(timeout=300) for process in racing)
    assert (one_log + other_log).count("First use") == 1
    assert not any(ready.cache.glob("*/.partial-*"))
    later, log = ready.start("without torch").communicate(timeout=300)
    assert json_lines(first) == json_lines(second) == json_lines(later) != []
    assert "First use" not in log


def test_a_damaged_cache_is_made_again(ready, adapter):
    classifier = Classifier.load("moderation")
    assert isinstance(classifier, OnnxClassifier)
    expected = classifier.probabilities(["oggi sole"])
    assert expected == pytest.approx(
        Classifier.load(adapter).probabilities(["oggi sole"]), abs=0.05
    )
    del classifier
    (weights,) = ready.cache.glob("*/model.onnx_data")
    os.truncate(weights, 100)
    assert Classifier.load("moderation").probabilities(["oggi sole"]) == pytest.approx(expected)


def test_a_folder_of_that_name_comes_first(ready, trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(trained["haspeede2"], "moderation")
    assert Classifier.load("moderation").labels == ("not_hate", "hate")


def test_a_cache_that_cannot_be_written_names_the_way_out(ready, cli):
    ready.cache.write_text("a file")
    result = cli("predict", "moderation", "--text", "ciao")
    assert result.status == 2 and "set ONLSTM_CAPSULE_CACHE" in result.err
