"""No wrong result and no lost file, whatever happens to a run's folder or to an input."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
import torch
from safetensors.torch import load_file, save_file
from torch.testing import assert_close

from onlstm_capsule import Classifier
from onlstm_capsule.errors import InputError
from onlstm_capsule.inference import classifier
from onlstm_capsule.inference.onnx_backend import OnnxBackend
from onlstm_capsule.models.evidence import read_predictions
from onlstm_capsule.training.run import train
from onlstm_capsule.training.trainer import FoldTrainer
from tests.support import interrupted, made_up_rows, write_csv

pytestmark = pytest.mark.slow


@pytest.fixture
def best_first(tiny_recipe, monkeypatch):
    """A recipe of three epochs, of which the first is the best."""

    def evaluate(trainer, **_):
        trainer.log(metrics := {"eval_score": 1 / trainer.state.epoch, "eval_loss": 1.0})
        trainer.control.should_evaluate = False
        return metrics

    monkeypatch.setattr(FoldTrainer, "evaluate", evaluate)
    return tiny_recipe("haspeede2", "training.epochs=3")


def test_a_moved_run_still_keeps_its_best_epoch(best_first, corpora, tmp_path):
    train(best_first, tmp_path / "whole", corpora)
    interrupted(lambda: train(best_first, tmp_path / "before", corpora), 25)
    train(best_first, (tmp_path / "before").rename(tmp_path / "after"), corpora)
    assert_close(*(load_file(tmp_path / f / "model.safetensors") for f in ("whole", "after")))


def test_a_run_whose_best_checkpoint_is_gone_is_refused(best_first, corpora, tmp_path):
    interrupted(lambda: train(best_first, tmp_path, corpora), 25)
    shutil.rmtree(tmp_path / "checkpoints" / "checkpoint-10")
    with pytest.raises(InputError, match="held the best epoch, and is gone"):
        train(best_first, tmp_path, corpora)
    assert not (tmp_path / "model.safetensors").exists()


def test_a_second_run_in_one_folder_is_refused(tiny_recipe, corpora, tmp_path, monkeypatch):
    recipe, original = tiny_recipe("ami", "training.epochs=1"), FoldTrainer.train

    def with_a_rival(trainer, **options):
        # Afterwards, since a rival in this process resets accelerate's state.
        result = original(trainer, **options)
        for overwrite in (False, True):
            with pytest.raises(InputError, match="Another run is writing"):
                train(recipe, tmp_path, corpora, overwrite)
        return result

    monkeypatch.setattr(FoldTrainer, "train", with_a_rival)
    assert train(recipe, tmp_path, corpora)["best_epoch"] == 1


def test_an_unfinished_run_does_not_load(trained, tiny_recipe, corpora, cli, tmp_path):
    (shutil.copytree(trained["ami"], folder := tmp_path / "run") / "metrics.json").unlink()
    assert "has not finished" in cli("predict", folder, "--text", "ciao").err
    with pytest.raises(InputError, match="has not finished"):
        train(tiny_recipe("ami", f"model.backbone={folder}"), tmp_path / "next", corpora)


def test_a_diverged_run_stops_and_saves_no_model(tiny_recipe, corpora, tmp_path):
    with pytest.raises(InputError, match="diverged"):
        train(tiny_recipe("ami", "training.learning_rate=1e30"), tmp_path, corpora)
    assert not (tmp_path / "model.safetensors").exists()


@pytest.mark.parametrize("damage", ["diverged", "Cannot load the model"])
def test_unusable_weights_get_a_message_and_no_scores(trained, cli, tmp_path, damage):
    path = shutil.copytree(trained["ami"], tmp_path / "run") / "model.safetensors"
    if damage == "diverged":
        weights = load_file(trained["ami"] / path.name)
        save_file(
            weights | {"classifier.bias": torch.full((3,), torch.nan)}, path, {"format": "pt"}
        )
    else:
        os.truncate(path, path.stat().st_size // 2)
    result = cli("predict", path.parent, "--text", "ciao", "--threshold", 0.5)
    assert (result.status, result.out) == (2, "") and damage in result.err


def test_scores_that_are_not_numbers_are_an_error(exported, monkeypatch):
    classifier, original = Classifier.load(exported["ami"]), OnnxBackend._run
    monkeypatch.setattr(OnnxBackend, "_run", lambda *given: original(*given) * float("nan"))
    with pytest.raises(InputError, match="not numbers"):
        classifier.predict(["ciao"])


def test_overwriting_a_run_removes_only_what_it_wrote(trained, tiny_recipe, corpora, tmp_path):
    folder = shutil.copytree(trained["haspeede2"], tmp_path / "run")
    mine = [
        "README.md",
        "predictions-mine.tsv",
        "model-old.safetensors",
        "fold-1/a",
        "checkpoints/a",
    ]
    for name in [*mine, "predictions-ami.tsv"]:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("mine")
    recipe = tiny_recipe("ami", "adapter.rank=2")
    with pytest.raises(InputError, match=r"predictions-ami\.tsv is not of the run"):
        train(recipe, folder, corpora, overwrite=True)
    (folder / "predictions-ami.tsv").unlink()
    train(recipe, folder, corpora, overwrite=True)
    assert {(folder / name).read_text() for name in mine} == {"mine"}
    assert not (folder / "model.safetensors").exists()


def test_a_card_replaces_only_a_card_and_only_when_asked(trained, cli, tmp_path):
    command, readme = ["card", trained["ami"], "--output", tmp_path], tmp_path / "README.md"
    assert cli(*command).status == 0 and "--overwrite" in cli(*command).err
    assert cli(*command, "--overwrite").status == 0
    for content in (readme.read_text().replace("## Use", "## My notes"), "# My project"):
        readme.write_text(content)
        assert cli(*command, "--overwrite").status == 2 and readme.read_text() == content


@pytest.mark.parametrize(
    ("command", "option", "name"),
    [
        ("predict", "--output", "a.csv"),
        ("predict", "--output", "a.xlsx"),
        ("evaluate", "--report", "a.html"),
        ("audit", "--report", "a.html"),
    ],
)
def test_an_existing_output_is_replaced_only_when_asked(
    cli, exported, tmp_path, command, option, name
):
    table = write_csv(
        tmp_path / "in.csv", [("text", "label", "group"), ("a", 0, "x"), ("b", 1, "x")]
    )
    (output := tmp_path / name).write_text("corrected")
    arguments = [command, exported["haspeede2"], table, option, output]
    assert "--overwrite" in cli(*arguments).err and output.read_text() == "corrected"
    assert cli(*arguments, "--overwrite").status == 0 and output.read_bytes() != b"corrected"


def test_an_input_that_is_replaced_midway_is_an_error(cli, exported, tmp_path, monkeypatch):
    table, load = write_csv(tmp_path / "in.csv", [["text"], ["a"], ["b"]]), classifier.load

    def replacing(*arguments):
        write_csv(tmp_path / "new.csv", [["text"], ["a"]]).replace(table)
        return load(*arguments)

    monkeypatch.setattr(classifier, "load", replacing)
    result = cli("predict", exported["ami"], table, "--output", tmp_path / "out.csv")
    assert result.status == 2 and "changed while it was being read" in result.err
    assert not (tmp_path / "out.csv").exists()


def test_a_terminated_command_leaves_no_piped_comments(exported, tmp_path):
    command = [sys.executable, "-m", "onlstm_capsule", "predict", exported["ami"], "-"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, env=os.environ | {"TMPDIR": str(tmp_path)}
    ) as run:
        run.stdin.write(b"segreto\n")
        run.stdin.flush()
        deadline = time.monotonic() + 60
        while not any(tmp_path.glob("*/input")):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        run.terminate()
        assert run.wait(60) == 128 + signal.SIGTERM
    assert list(tmp_path.iterdir()) == []


def test_evaluate_tells_the_rows_that_were_learnt_from_the_rest(cli, trained, exported, tmp_path):
    model = trained["haspeede2"]
    unseen = {row_id for row_id, _ in read_predictions(model, "validation")}
    # The rows that it did not learn get wrong labels.
    rows = [(f"@anna {text.upper()}!", y ^ (i in unseen)) for i, text, y in made_up_rows(100, 2, 1)]
    table = write_csv(tmp_path / "a.csv", [("text", "label"), *rows])
    rest = [row for row, (i, *_) in zip(rows, made_up_rows(100, 2, 1), strict=True) if i in unseen]
    apart = write_csv(tmp_path / "b.csv", [("text", "label"), *rest])
    options = ("--json", "--neutral-label", 0)
    whole, fair = (json.loads(cli("evaluate", model, f, *options).out) for f in (table, apart))
    assert whole["rows"] == 100 and fair["overlap"]["rows"] == 0
    assert whole["overlap"] == {"rows": 100 - len(unseen), "score_without": fair["score"]}
    assert f"trained on {100 - len(unseen)} of these rows" in cli("evaluate", model, table).out
    assert not any(exported["haspeede2"].glob("trained-*"))
