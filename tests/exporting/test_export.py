"""Making an export, and using it wherever a model goes."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from modeling_onlstm_capsule.heads import OnLstmCapsuleHead
from onlstm_capsule.exporting import check, linear
from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.models.export import EXPORT_FILES
from tests.support import AWKWARD_TEXTS, CapsuleModel, json_lines, made_up_rows, write_csv

MODEL_LIBRARIES = {"torch", "transformers", "onnxruntime", "tokenizers", "accelerate", "datasets"}
WITHOUT_TORCH = """
import sys, threading, urllib.request
from onlstm_capsule.cli import main
from onlstm_capsule.serving import server

def serve_one_request(app, build=server.build_server):
    running = build(app)
    class Once:
        handle_exit = running.handle_exit
        def run(self, sockets):
            threading.Thread(target=running.run, args=[sockets], daemon=True).start()
            url, body = server.address_of(sockets[0]) + "/explain", b'{"inputs": "oggi pioggia"}'
            request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
            print(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read())
    return Once()

server.build_server = serve_one_request
try:
    main(sys.argv[1:])
finally:
    print(*{name.partition(".")[0] for name in sys.modules})
"""


def run_and_list_imports(*arguments):
    command = [sys.executable, "-c", WITHOUT_TORCH, *map(str, arguments)]
    *out, modules = subprocess.check_output(command, text=True, timeout=120).splitlines()
    return "\n".join(out), MODEL_LIBRARIES & {*modules.split()}


@pytest.fixture
def labelled(tmp_path):
    return write_csv(tmp_path / "gold.csv", [("id", "text", "hs"), *made_up_rows(40, 2, 9)])


def test_an_fp32_export_keeps_preprocessing_windows_calibration_and_explanations(
    cli, trained, tmp_path, tmp_path_factory
):
    model = shutil.copytree(trained["ami"], tmp_path_factory.mktemp("warm") / "model")
    config = read_json(model / "config.json")
    write_json(model / "config.json", config | {"calibration_temperature": 3.0})
    assert cli("export", model, "--output", tmp_path, "--precision", "fp32").status == 0
    texts = [part for text in AWKWARD_TEXTS for part in ("--text", text)]
    ours, theirs = (json_lines(cli("predict", m, *texts).out) for m in (tmp_path, model))
    assert [row["scores"] for row in ours] == [pytest.approx(r["scores"], abs=1e-4) for r in theirs]
    text = "è @anna " + "oggi casa " * 30 + "tuono pioggia"
    ours, theirs = (Classifier.load(folder).explain(text) for folder in (tmp_path, model))
    assert ours and ours == [replace(w, weight=pytest.approx(w.weight, abs=1e-3)) for w in theirs]
    assert not [p for p in tmp_path.iterdir() if str(model.parent).encode() in p.read_bytes()]


def test_commands_on_an_export_never_import_torch(exported, labelled, tmp_path):
    folder = exported["haspeede2"]
    for arguments, expected in (
        (["predict", folder, labelled, "--explain"], '"explanation"'),
        (["evaluate", folder, labelled, "--report", tmp_path / "a.html"], "Macro-F1"),
        (["serve", folder, "--port", 0], '"word":"pioggia"'),
    ):
        out, libraries = run_and_list_imports(*arguments)
        assert expected in out and libraries == {"onnxruntime", "tokenizers"}


def test_help_imports_no_model_library():
    out, libraries = run_and_list_imports("--help")
    assert "export" in out and libraries == set()


def test_the_check_on_a_labelled_file_reports_both_scores(cli, trained, labelled, tmp_path):
    model, output = trained["haspeede2"], tmp_path / "onnx"
    result = cli("export", model, "--output", output, "--check", labelled)
    assert "of 40 texts" in result.out and "Macro-F1" in result.out
    record = read_json(output / "export.json")["check"]
    for key, folder in (("pytorch_score", model), ("export_score", output)):
        assert record[key] == json.loads(cli("evaluate", folder, labelled, "--json").out)["score"]


def test_a_wrong_export_is_refused_and_the_earlier_one_stays(
    cli, trained, exported, tmp_path, monkeypatch
):
    output = shutil.copytree(exported["ami"], tmp_path / "onnx")
    assert "Pass --overwrite" in cli("export", trained["ami"], "--output", output).err
    with monkeypatch.context() as patch:
        lookup = linear.Int8Layers.lookup
        patch.setattr(
            linear.Int8Layers, "lookup", lambda s, ids, table: s.graph.Neg(lookup(s, ids, table))
        )
        result = cli("export", trained["haspeede2"], "--output", output, "--overwrite")
    assert result.status == 2 and "failed its check" in result.err
    assert {path.name: path.read_bytes() for path in output.iterdir()} == {
        name: (exported["ami"] / name).read_bytes() for name in EXPORT_FILES
    }
    assert cli("export", trained["haspeede2"], "--output", output, "--overwrite").status == 0
    assert Classifier.load(output).labels == ("not_hate", "hate")


@pytest.mark.parametrize(
    ("change", "is_quantised", "fault"),
    [
        ({"neighbour_shift": 0.01}, True, "neighbours"),
        ({"largest_gap": 0.001}, False, "a score differs"),
        ({"mean_gap": float("nan")}, True, "on average"),
        ({"same_label": 0.96, "clear_flips": 40}, True, "only 96.0%"),
    ],
)
def test_each_kind_of_difference_fails_the_check(change, is_quantised, fault):
    good = check.Check(1000, 0.99, 10, 0.01, 0.0, 0.0)
    assert good.fault(is_quantised) is None
    assert fault in replace(good, **change).fault(is_quantised)


def test_a_models_own_folder_is_never_an_output(cli, trained):
    result = cli("export", trained["ami"], "--output", trained["ami"], "--overwrite")
    assert result.status == 2 and "the model itself" in result.err
    result = cli("export", trained["ami"], "--output", trained["haspeede2"], "--overwrite")
    assert result.status == 2 and "not an export" in result.err


def test_what_needs_weights_says_so_of_an_export(cli, exported, corpora, tmp_path):
    folder = exported["ami"]
    for arguments in (
        ["export", folder, "--output", tmp_path],
        ["push", folder, "owner/name", "--dry-run"],
        ["train", "ami", "--data", corpora, "--from", folder, "--output", tmp_path],
    ):
        assert "is an export, which holds no PyTorch weights" in cli(*arguments).err


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "tokenizer.json").unlink(), "lacks tokenizer.json"),
        (lambda f: (f / "export.json").unlink(), "lacks export.json"),
        (lambda f: (f / "export.json").write_text("{"), "is damaged"),
        (lambda f: (f / "model.onnx_data").write_bytes(b"cut"), "not the size"),
        (lambda f: (f / "model.onnx").write_bytes(b"cut"), "model.onnx is damaged"),
        (lambda f: write_json(f / "export.json", {"format": 99}), "a later release"),
    ],
)
def test_a_damaged_export_names_its_fault(cli, exported, tmp_path, damage, message):
    damage(folder := shutil.copytree(exported["ami"], tmp_path / "onnx"))
    result = cli("predict", folder, "--text", "ciao")
    assert result.status == 2 and message in result.err


def test_a_repeated_text_is_scored_once_and_counted_each_time(exported, monkeypatch):
    classifier, scored, done = Classifier.load(exported["ami"]), [], []
    run = classifier.backend._run
    monkeypatch.setattr(
        classifier.backend, "_run", lambda batch: scored.extend(batch) or run(batch)
    )
    first, _, again = classifier.window_logits(["@a sole", "tuono", "@b sole"], False, done.append)
    assert (len(scored), sum(done), first.tolist()) == (2, 3, again.tolist())


def test_a_head_of_the_users_own_is_refused(cli, trained, tmp_path, monkeypatch):
    class OwnHead(OnLstmCapsuleHead):
        pass

    monkeypatch.setattr(CapsuleModel, "head_class", OwnHead)
    assert "this is OwnHead" in cli("export", trained["ami"], "--output", tmp_path).err
