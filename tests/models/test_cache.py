"""An adapter's int8 export, which is made on first use."""

import http.server
import os
import shutil
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pytest

from onlstm_capsule import Classifier
from onlstm_capsule.exporting.export import export
from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.inference.onnx_backend import OnnxBackend
from onlstm_capsule.inference.torch_backend import TorchBackend
from onlstm_capsule.inference.torch_classifier import TorchClassifier
from onlstm_capsule.models import resolving
from onlstm_capsule.models.resolving import resolve
from tests.support import AWKWARD_TEXTS, json_lines, made_up_rows, write_csv

PREDICT_WITHOUT_TORCH = """
import sys
from onlstm_capsule.cli import main
try:
    main(["predict", sys.argv[1], "--text", "oggi sole"])
finally:
    assert "torch" not in sys.modules
"""
STALL = """
import pathlib, sys, time
from onlstm_capsule.exporting import __main__, check
check.compare = lambda *_: time.sleep(600)
__main__.fill_entry(*map(pathlib.Path, sys.argv[1:]))
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ONLSTM_CAPSULE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def start(code, *arguments):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.slow
def test_first_use_survives_a_kill_and_a_race_and_never_imports_torch(cache, adapter):
    shutil.rmtree(entry := resolving.resolve(adapter).graph())
    with start(STALL, adapter, entry) as killed:
        deadline = time.monotonic() + 120
        while not any(cache.glob("*/.partial-*/export.json")):
            assert killed.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        killed.kill()
    racing = [start(PREDICT_WITHOUT_TORCH, adapter) for _ in range(2)]
    (first, one_log), (second, other_log) = (process.communicate(timeout=300) for process in racing)
    assert [process.returncode for process in racing] == [0, 0], one_log + other_log
    assert (one_log + other_log).count("First use") == 1
    assert not any(cache.glob("*/.partial-*"))
    later, log = start(PREDICT_WITHOUT_TORCH, adapter).communicate(timeout=300)
    assert json_lines(first) == json_lines(second) == json_lines(later) != []
    assert "First use" not in log


def test_an_adapter_runs_in_int8_unless_fp32_is_asked_for(cache, adapter, cli):
    rounded, exact = Classifier.load(adapter), Classifier.load(adapter, fp32=True)
    assert (type(rounded.backend), type(exact.backend)) == (OnnxBackend, TorchBackend)
    assert rounded.digest == exact.digest
    expected = exact.predict(["oggi sole"])[0].scores
    assert rounded.predict(["oggi sole"])[0].scores == pytest.approx(expected, abs=0.05)
    (row,) = json_lines(cli("predict", adapter, "--text", "oggi sole", "--fp32").out)
    assert row["scores"] == pytest.approx(expected, abs=1e-6)


def zero_the_end(path):
    path.write_bytes(path.read_bytes()[:-2000] + bytes(2000))


@pytest.mark.parametrize("damage", [lambda path: os.truncate(path, 100), zero_the_end])
def test_a_damaged_entry_is_made_again(cache, adapter, damage):
    expected = Classifier.load(adapter).probabilities(["oggi sole"])
    damage(*cache.glob("*/model.onnx_data"))
    assert Classifier.load(adapter).probabilities(["oggi sole"]) == pytest.approx(expected)


def test_past_its_size_the_cache_loses_the_least_recently_used(
    cache, adapter, tmp_path, monkeypatch
):
    def use(name, temperature):
        record = shutil.copytree(adapter, tmp_path / name, dirs_exist_ok=True) / "adapter.json"
        write_json(record, read_json(record) | {"temperature": temperature})
        return resolving.resolve(record.parent).graph()

    size = sum(path.stat().st_size for path in use("first", 1).iterdir())
    (cache / "mine").mkdir()
    (cache / "mine" / "export.json").touch()
    monkeypatch.setenv("ONLSTM_CAPSULE_CACHE_GB", f"{2.5 * size / 1e9:.9f}")
    for name, temperature in (("second", 2), ("first", 1), ("third", 3)):
        use(name, temperature)
    kept = {path.parent.name.partition("-")[0] for path in cache.glob("*/export.json")}
    assert kept == {"first", "third", "mine"}


def test_a_cache_that_cannot_be_written_names_the_way_out(
    cache, adapter, cli, tmp_path, monkeypatch
):
    cache.write_text("a file")
    own = cli("predict", adapter, "--text", "ciao")
    assert own.status == 0 and "set ONLSTM_CAPSULE_CACHE" in own.err and "in fp32" in own.err
    shutil.copytree(adapter, tmp_path / "moderation")
    monkeypatch.setattr(resolving, "resources", SimpleNamespace(files=lambda _: tmp_path))
    ready = cli("predict", "moderation", "--text", "ciao")
    assert ready.status == 2 and "set ONLSTM_CAPSULE_CACHE" in ready.err


def test_an_export_with_damaged_weights_is_refused(cli, exported, tmp_path):
    zero_the_end(shutil.copytree(exported["ami"], tmp_path / "a") / "model.onnx_data")
    result = cli("predict", tmp_path / "a", "--text", "ciao")
    assert result.status == 2 and "model.onnx_data is damaged" in result.err


@pytest.mark.slow
def test_a_failing_proxy_is_named_and_no_folder_is_blamed(cache, adapter, tmp_path, monkeypatch):
    record = shutil.copytree(adapter, tmp_path / "a") / "adapter.json"
    write_json(record, read_json(record) | {"base": {"name": "owner/base", "revision": "0" * 40}})

    class Refusing(http.server.BaseHTTPRequestHandler):
        def do_CONNECT(self):
            self.send_error(407)

    with http.server.HTTPServer(("127.0.0.1", 0), Refusing) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{proxy.server_port}"
        settings = {"HF_HUB_OFFLINE": "0", "HF_ENDPOINT": f"https://{address}", "no_proxy": ""}
        settings |= {"https_proxy": f"http://{address}", "NO_PROXY": ""}
        command = [sys.executable, "-m", "onlstm_capsule.exporting", record.parent, cache / "a-0-1"]
        result = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
        proxy.shutdown()
    assert "from the Hub: 407" in result.stdout and "directory" not in result.stdout


def test_a_network_read_on_demand_is_the_merged_one(adapter):
    whole, on_demand = (TorchClassifier.of(resolve(adapter), "cpu", lazy) for lazy in (False, True))
    assert not any(
        own.numel() for own in on_demand.model.roberta.encoder.parameters() if own.ndim > 1
    )
    assert on_demand.source_digest == whole.source_digest
    expected = whole.probabilities(AWKWARD_TEXTS)
    assert on_demand.probabilities(AWKWARD_TEXTS) == pytest.approx(expected, abs=1e-6)


def test_an_adapted_model_reuses_its_parents_graph(cli, adapter, tmp_path, monkeypatch):
    rows = [(text, int(kind == 2)) for _, text, kind in made_up_rows(60, 3, 7)]
    table = write_csv(tmp_path / "a.csv", [("text", "spam"), *rows])
    first, second = tmp_path / "first", tmp_path / "second"
    assert cli("adapt", adapter, table, "--label-column", "spam", "--output", first).status == 0
    export(first, tmp_path / "whole")
    monkeypatch.setattr("onlstm_capsule.exporting.export.export", lambda *_: 1 / 0)
    assert cli("adapt", first, "--threshold", "spam=0.9", "--output", second).status == 0
    expected = Classifier.load(tmp_path / "whole").probabilities(AWKWARD_TEXTS)
    for folder in (first, second):
        reused, exact = Classifier.load(folder), Classifier.load(folder, fp32=True)
        assert reused.probabilities(AWKWARD_TEXTS) == pytest.approx(expected, abs=1e-5)
        assert (reused.digest, reused.rule) == (exact.digest, exact.rule)
