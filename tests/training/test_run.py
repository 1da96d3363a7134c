import shutil

import numpy as np
import pytest
import torch
from huggingface_hub import ModelCard
from safetensors.torch import load_file
from scipy.special import softmax
from torch.testing import assert_close

from onlstm_capsule import Classifier
from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.corpora.loading import load_corpus
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import read_json
from onlstm_capsule.training.run import train
from onlstm_capsule.training.trainer import FoldTrainer
from tests.support import FULL, interrupted, launch_two, set_options, tiny_changes


def weights(folder):
    return load_file(folder / "model.safetensors")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("name", "tests"), [("haspeede2", ["tweets", "news"]), ("ami", ["ami"])])
def test_a_run_learns_and_leaves_its_evidence(trained, name, tests):
    metrics = read_json(trained[name] / "metrics.json")
    assert list(metrics["scores"]) == ["validation", *tests]
    for test in tests:
        lines = (trained[name] / f"predictions-{test}.tsv").read_text().splitlines()
        assert (lines[0], len(lines) - 1) == ("id\tlabel", metrics["scores"][test]["rows"])
        assert metrics["scores"][test]["score"] > 0.8
    assert metrics["recipe"]["training"]["epochs"] == len(metrics["epochs"]) == 8
    assert metrics["duration_seconds"] > 0 and metrics["hardware"]["cpu"]
    assert not (trained[name] / "checkpoints").exists()


def test_the_best_epoch_is_kept_and_not_the_last(tiny_recipe, corpora, tmp_path, monkeypatch):
    scores, snapshots = iter([0.5, 0.9, 0.7]), []

    def evaluate(trainer, **_):
        snapshots.append(trainer.model.classifier.weight.detach().clone())
        metrics = {"eval_score": next(scores), "eval_loss": 1.0}
        trainer.log(metrics)
        trainer.control.should_evaluate = False
        return metrics

    monkeypatch.setattr(FoldTrainer, "evaluate", evaluate)
    recipe = tiny_recipe("ami", "training.epochs=3", "training.checkpoint_steps=5")
    metrics = train(recipe, tmp_path, corpora)
    assert metrics["best_epoch"] == 2
    kept = weights(tmp_path)["classifier.weight"] * metrics["calibration"]["temperature"]
    assert [torch.allclose(kept, snapshot) for snapshot in snapshots] == [False, True, False]


@pytest.mark.parametrize("architecture", ["pooler", "stock"])
def test_baselines_train(tiny_recipe, corpora, tmp_path, architecture):
    train(tiny_recipe("haspeede2", f"model.architecture={architecture}"), tmp_path, corpora)
    assert not any(name.startswith("head.") for name in weights(tmp_path))
    assert ("classifier.out_proj.weight" in weights(tmp_path)) == (architecture == "stock")


@pytest.mark.parametrize(("setting", "lowest_trained"), [(2, 2), (-1, 3), (-8, 0)])
def test_frozen_weights_stay_and_the_rest_move(
    tiny_recipe, corpora, backbone, tmp_path, setting, lowest_trained
):
    changes = [f"training.frozen_layers={setting}", "training.gradient_checkpointing=true"]
    train(tiny_recipe("ami", *changes), tmp_path, corpora)
    after = weights(tmp_path)
    for name, before in weights(backbone).items():
        frozen = name.startswith(
            ("embeddings", *(f"encoder.layer.{n}" for n in range(lowest_trained)))
        )
        assert torch.equal(after[f"roberta.{name}"], before) == frozen, name


def test_bf16_training_saves_fp32_weights(tiny_recipe, corpora, tmp_path):
    recipe = tiny_recipe("ami", "training.precision=bf16", "data.max_train_rows=16")
    assert train(recipe, tmp_path, corpora)["precision"] == "bf16"
    assert {tensor.dtype for tensor in weights(tmp_path).values()} == {torch.float32}


def test_one_seed_gives_one_result_and_another_seed_another(tiny_recipe, corpora, tmp_path):
    for folder, seed in (("a", 1), ("b", 1), ("c", 2)):
        train(tiny_recipe("haspeede2", f"training.seed={seed}"), tmp_path / folder, corpora)
    a, b, c = (weights(tmp_path / folder) for folder in "abc")
    assert_close(a, b, rtol=0, atol=0)
    assert not torch.equal(a["classifier.weight"], c["classifier.weight"])


# An epoch has 10 batches: before any checkpoint, in mid-epoch, just after an epoch, and later.
@pytest.mark.parametrize(("step", "accumulation"), [(2, 1), (7, 1), (11, 1), (18, 1), (20, 3)])
@pytest.mark.slow
def test_an_interrupted_run_resumes_to_the_unbroken_result(
    tiny_recipe, corpora, tmp_path, caplog, step, accumulation
):
    recipe = tiny_recipe(
        "haspeede2",
        "training.epochs=3",
        "training.checkpoint_steps=5",
        f"training.gradient_accumulation_steps={accumulation}",
    )
    unbroken = train(recipe, tmp_path / "unbroken", corpora)
    interrupted(lambda: train(recipe, tmp_path / "broken", corpora), step)
    # As a kill in the middle of a save leaves it.
    (tmp_path / "broken" / "checkpoints" / "checkpoint-99").mkdir(parents=True)
    with caplog.at_level("INFO", "onlstm_capsule"):
        resumed = train(recipe, tmp_path / "broken", corpora)
    assert ("Resuming" in caplog.text) == (step > 5)
    assert_close(weights(tmp_path / "broken"), weights(tmp_path / "unbroken"), rtol=0, atol=0)
    assert [epoch["validation_loss"] for epoch in resumed["epochs"]] == [
        epoch["validation_loss"] for epoch in unbroken["epochs"]
    ]


def test_a_run_stopped_while_scoring_finishes(tiny_recipe, corpora, tmp_path, monkeypatch):
    recipe = tiny_recipe("ami")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("onlstm_capsule.training.fitting.score_sets", lambda *_: 1 / 0)
        train(recipe, tmp_path, corpora)
    trained = [
        weights(own)["roberta.pooler.dense.weight"] for own in tmp_path.glob("*/checkpoint-*")
    ]
    assert len(train(recipe, tmp_path, corpora)["epochs"]) == 2
    assert any(torch.equal(weights(tmp_path)["roberta.pooler.dense.weight"], w) for w in trained)


def test_all_folds_train_and_a_rerun_skips_the_finished(tiny_recipe, corpora, tmp_path):
    recipe = tiny_recipe("haspeede2", "data.folds=2", "data.fold=all", "training.epochs=1")
    interrupted(lambda: train(recipe, tmp_path, corpora), 10)
    first = contents(tmp_path / "fold-1")
    summary = train(recipe, tmp_path, corpora)["scores"]["tweets"]
    folds = [read_json(tmp_path / f"fold-{n}" / "metrics.json") for n in (1, 2)]
    assert summary["folds"] == [fold["scores"]["tweets"]["score"] for fold in folds]
    assert summary["score"] == pytest.approx(sum(summary["folds"]) / 2)
    assert contents(tmp_path / "fold-1") == first


def test_folds_trained_apart_are_gathered_into_one_model(cli, tiny_recipe, corpora, tmp_path):
    recipe = tiny_recipe("haspeede2", "data.folds=2", "data.fold=all", "training.epochs=1")
    train(recipe, other := tmp_path / "other", corpora, only_fold=1)
    assert not (other / "fold-2").exists()
    shutil.copytree(other / "fold-1", (run := tmp_path / "run") / "fold-1")
    metrics = train(recipe, run, corpora, only_fold=2)
    lines = (run / "scores-out-of-fold.tsv").read_text().splitlines()
    assert len(lines) - 1 == len(load_corpus(recipe.data, corpora).training)
    folds = [Classifier.load(run / f"fold-{n}").window_logits(["oggi sole"])[0] for n in (1, 2)]
    temperature = read_json(run / "ensemble.json")["temperature"]
    expected = softmax(np.mean(folds, axis=0) / temperature, axis=1)
    assert Classifier.load(run).probabilities(["oggi sole"]) == pytest.approx(expected, abs=1e-5)

    bare = shutil.ignore_patterns("*.safetensors", "*.py", "tokenizer*", "config.json")
    for fold in ("fold-1", "fold-2"):
        shutil.copytree(run / fold, tmp_path / "figures" / fold, ignore=bare)
    assert train(recipe, tmp_path / "figures", corpora)["ensemble"] == metrics["ensemble"]
    whole, figures = (ModelCard.load(own / "README.md") for own in (run, tmp_path / "figures"))
    assert "without the model's weights" in figures.text and "Classifier.load" in whole.text
    assert {own.dataset_config: own.metric_value for own in figures.data.eval_results} == {
        name: round(metrics["ensemble"]["scores"][name]["score"], 4) for name in ("tweets", "news")
    }
    assert "{:.4f}, {:.4f}".format(*metrics["scores"]["news"]["folds"]) in figures.text


def test_another_recipe_does_not_resume_a_run(tiny_recipe, corpora, tmp_path):
    interrupted(lambda: train(tiny_recipe("ami"), tmp_path, corpora), 3)
    with pytest.raises(InputError, match=r"unfinished run that differs in training\.seed"):
        train(tiny_recipe("ami", "training.seed=7"), tmp_path, corpora)


def test_a_run_resumes_from_the_recipe_that_it_stored(tiny_recipe, corpora, tmp_path):
    interrupted(lambda: train(tiny_recipe("ami", "training.seed=7"), tmp_path, corpora), 3)
    assert train(load_recipe(tmp_path / "recipe.yaml"), tmp_path, corpora)["seed"] == 7


def test_a_finished_run_is_replaced_only_when_asked(trained, tiny_recipe, corpora, tmp_path):
    folder = shutil.copytree(trained["haspeede2"], tmp_path / "run")
    (folder / "notes.txt").write_text("mine")
    before = contents(folder)
    with pytest.raises(InputError, match="finished run"):
        train(tiny_recipe("ami"), folder, corpora)
    with pytest.raises(InputError, match="holds no model"):
        train(tiny_recipe("ami", f"model.backbone={tmp_path}"), folder, corpora, overwrite=True)
    with pytest.raises(InputError, match="holds the backbone itself"):
        train(tiny_recipe("ami", f"model.backbone={folder}"), folder, corpora, overwrite=True)
    assert contents(folder) == before

    train(tiny_recipe("ami"), folder, corpora, overwrite=True)
    assert (folder / "notes.txt").exists() and (folder / "predictions-ami.tsv").exists()
    assert not (folder / "predictions-news.tsv").exists()


def test_a_folder_of_other_files_is_never_overwritten(tiny_recipe, corpora, tmp_path):
    (tmp_path / "metrics.json").write_text("mine")
    with pytest.raises(InputError, match="not a training run"):
        train(tiny_recipe("ami"), tmp_path, corpora, overwrite=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("model.head.k_max=3", "k_max does not apply to the onlstm_capsule"),
        ("model.head.onlstm_levels=7", "128 and 7"),
        ("model.max_length=129", "at most 128"),
        ("training.frozen_layers=5", "at most 4"),
        ("model.backbone=nobody/nothing", "nobody/nothing"),
    ],
)
def test_a_recipe_that_misfits_its_model_writes_nothing(
    tiny_recipe, corpora, tmp_path, change, message
):
    with pytest.raises(InputError, match=message):
        train(tiny_recipe("ami", change), tmp_path / "run", corpora)
    assert not (tmp_path / "run").exists()


def test_a_collapsed_model_gets_a_warning(tiny_recipe, corpora, tmp_path, caplog):
    train(tiny_recipe("ami", "training.learning_rate=30"), tmp_path, corpora)
    assert "The model collapsed" in caplog.text


@pytest.mark.slow
def test_accelerate_launch_trains_with_two_cpu_processes(backbone, corpora, tmp_path):
    command = ["train", FULL["haspeede2"], "--data", corpora, "--output", "run"]
    options = set_options(tiny_changes(backbone, "training.epochs=8", "training.batch_size=4"))
    result = launch_two(*command, *options, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    metrics = read_json(tmp_path / "run" / "metrics.json")
    assert metrics["hardware"]["processes"] == 2
    assert metrics["scores"]["tweets"]["score"] > 0.8
    best = metrics["epochs"][metrics["best_epoch"] - 1]
    assert best["validation_score"] == pytest.approx(metrics["scores"]["validation"]["score"])
    assert result.stdout.count("tweets: macro-F1") == 1
