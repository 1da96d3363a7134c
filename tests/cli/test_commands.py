import json
import subprocess
import sys
from importlib import metadata

import pytest

from onlstm_capsule.files import read_json
from tests.support import FULL, json_lines, set_options, tiny_changes

TEXTS = ["oggi pioggia treno casa pioggia", "sole sera mare sole"]


def test_train_prints_only_scores_on_standard_output(cli, backbone, corpora, tmp_path):
    options = set_options(tiny_changes(backbone))
    result = cli("train", FULL["ami"], "--data", corpora, "--output", tmp_path, *options)
    assert result.status == 0
    assert [line.split(":")[0] for line in result.out.splitlines()] == ["validation", "ami"]
    assert "Training" in result.err and "Epoch 2: validation score" in result.err


def modules_after(*arguments):
    code = (
        "import atexit, sys; from onlstm_capsule.cli import main;"
        "atexit.register(lambda: print(*sys.modules)); main()"
    )
    command = [sys.executable, "-c", code, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    return result, set(result.stdout.split())


def test_an_unknown_key_is_refused_before_any_model_library_loads(tmp_path):
    result, modules = modules_after("train", "ami", "--output", tmp_path, "--set", "epoch=1")
    assert result.returncode == 2
    assert result.stderr == "Error: Unknown key epoch. Did you mean training.epochs?\n"
    assert "typer" in modules and not {"torch", "transformers"} & modules


def test_predicting_does_not_import_the_trainer(trained):
    result, modules = modules_after("predict", trained["ami"], "--text", "sole")
    assert result.returncode == 0 and "torch" in modules
    assert "transformers.trainer" not in modules


def test_every_kind_of_input_gives_the_same_predictions(cli, trained, tmp_path):
    model = trained["haspeede2"]
    expected = json_lines(cli("predict", model, "--text", TEXTS[0], "--text", TEXTS[1]).out)
    assert [(row["id"], row["label"]) for row in expected] == [("1", "hate"), ("2", "not_hate")]
    assert list(expected[0]["scores"]) == ["not_hate", "hate"]
    assert sum(expected[0]["scores"].values()) == pytest.approx(1)

    table = f"1\t{TEXTS[0]}\n2\t{TEXTS[1]}\n"
    files = {
        "a.txt": "\n".join(TEXTS),
        "a.jsonl": "\n".join(json.dumps({"id": str(i), "text": t}) for i, t in enumerate(TEXTS, 1)),
        "bare.tsv": table,
        "headed.tsv": "id\ttext\n" + table,
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
        assert json_lines(cli("predict", model, tmp_path / name).out) == expected
        assert json_lines(cli("predict", model, "-", stdin=content.encode()).out) == expected
    assert json_lines(cli("predict", model, stdin=table.encode()).out) == expected


def test_predict_writes_the_runs_own_predictions_in_order(cli, trained, corpora, tmp_path):
    gold, output = corpora / "AMI2020_test_raw_gold.tsv", tmp_path / "out.jsonl"
    assert cli("predict", trained["ami"], gold, "--output", output).out == ""
    lines = [f"{row['id']}\t{row['label']}" for row in json_lines(output.read_text())]
    assert lines == (trained["ami"] / "predictions-ami.tsv").read_text().splitlines()[1:]


def test_an_empty_input_gives_an_empty_result(cli, trained):
    result = cli("predict", trained["ami"], "-")
    assert (result.status, result.out) == (0, "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.tsv"], "absent.tsv: No such file"),
        (["in.jsonl", "--text", "a"], "not both"),
        (["in.jsonl", "--output", "in.jsonl"], "would replace the input"),
        (["in.jsonl", "--output", "no/out.jsonl"], "does not exist"),
        (["in.jsonl", "--output", "out.xyz"], ".jsonl"),
        (["--text", "per\udcf2"], "--text 1: the text is not valid Unicode"),
    ],
)
def test_bad_arguments_exit_with_2(cli, trained, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.jsonl").write_text('{"text": "sole"}')
    result = cli("predict", trained["ami"], *arguments)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_a_bad_model_leaves_an_earlier_output_whole(cli, backbone, tmp_path):
    output = tmp_path / "out.jsonl"
    output.write_text("earlier")
    for model, message in ((tmp_path / "absent", "does not exist"), (backbone, "not a trained")):
        result = cli("predict", model, "--text", "a", "--output", output, "--overwrite")
        assert result.status == 2 and message in result.err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_evaluate_repeats_the_runs_scores(cli, trained, corpora):
    arguments = ["evaluate", trained["ami"], corpora / "AMI2020_test_raw_gold.tsv"]
    expected = read_json(trained["ami"] / "metrics.json")["scores"]["ami"]
    expected["calibration_error"] = pytest.approx(expected["calibration_error"], abs=1e-6)
    found = json.loads(cli(*arguments, "--json").out)
    assert {key: found[key] for key in expected} == expected

    printed = cli(*arguments).out
    lines = [line.split() for line in printed.splitlines()]
    assert ["class", "precision", "recall", "F1", "rows"] in lines
    assert ["misogynous", *map(str, expected["confusion"][1])] in lines
    assert (
        "{:.4f} (95% bootstrap interval {:.4f} to {:.4f}".format(
            expected["score"], *expected["interval"]
        )
        in printed
    )


def test_evaluate_refuses_the_other_tasks_file(cli, trained, corpora):
    result = cli("evaluate", trained["haspeede2"], corpora / "AMI2020_test_raw_gold.tsv")
    assert result.status == 2 and "line 2: no gold label" in result.err


def test_the_help_groups_the_commands_and_the_version_is_the_packages(cli):
    shown = cli("--help").out
    assert shown.index("Score comments") < shown.index(" serve ") < shown.index("Measure a model")
    assert cli("--version").out == f"onlstm-capsule {metadata.version('onlstm-capsule')}\n"
