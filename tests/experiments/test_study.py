import shutil

import pytest

from onlstm_capsule.configuration.study import load_study
from onlstm_capsule.experiments import study
from onlstm_capsule.experiments.arms import read_arms
from onlstm_capsule.files import read_json
from onlstm_capsule.training.run import train
from tests.support import launch_two

pytestmark = pytest.mark.slow

RUNS = ["learnt/seed-1", "untrained/seed-42", "facebook/seed-42", "learnt/seed-2"]


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def trainings(monkeypatch):
    folders = []

    def counted(recipe, output, data):
        folders.append(f"{output.parent.name}/{output.name}")
        return train(recipe, output, data)

    monkeypatch.setattr(study, "train", counted)
    return folders


def test_the_evidence_holds_each_runs_scores_and_no_weights(finished):
    kept = files(finished.evidence)
    assert {path.parent.as_posix() for path in kept} == set(RUNS)
    assert {path.suffix for path in kept} == {".json", ".tsv"}
    assert kept.items() <= files(finished.runs).items()
    assert read_json(finished.evidence / "learnt/seed-2/metrics.json")["seed"] == 2


def test_a_run_in_a_study_is_the_run_that_train_gives_alone(finished, corpora, tmp_path):
    train(load_study(finished.file)[-1].recipe, tmp_path, corpora)
    weights = [f / "model.safetensors" for f in (tmp_path, finished.runs / "learnt/seed-2")]
    assert weights[0].read_bytes() == weights[1].read_bytes()


def test_only_the_run_without_evidence_is_trained(cli, finished, corpora, tmp_path, trainings):
    evidence = shutil.copytree(finished.evidence, tmp_path / "evidence")
    (evidence / "facebook/seed-42/metrics.json").unlink()
    command = "study", finished.file, "--data", corpora, "--output", tmp_path / "runs"
    result = cli(*command, "--evidence", evidence)
    assert (result.status, trainings) == (0, ["facebook/seed-42"])
    assert [line.partition(":")[0] for line in result.out.splitlines()] == RUNS
    assert files(evidence).keys() == files(finished.evidence).keys()


def test_finished_runs_are_skipped_and_their_evidence_kept(
    cli, finished, corpora, tmp_path, trainings
):
    command = "study", finished.file, "--data", corpora, "--output", finished.runs
    assert cli(*command, "--evidence", tmp_path, "--arm", "learnt").status == 0
    assert (trainings, [path.name for path in tmp_path.iterdir()]) == ([], ["learnt"])
    assert files(tmp_path / "learnt") == files(finished.evidence / "learnt")
    assert "Its arms are learnt, untrained, facebook" in cli(*command, "--arm", "other").err


@pytest.mark.parametrize(
    ("last_arm", "message"),
    [
        ({"facebook": {"set": {"data.sources": ["facebook"]}}}, "differs in data.score_test"),
        ({"deep": {"set": {"model.head.num_feature_layers": 9}}}, "Arm deep: model.head"),
    ],
)
def test_a_fault_in_the_last_arm_stops_the_study_before_it_trains(
    cli, finished, write_study, corpora, tmp_path, trainings, last_arm, message
):
    file = write_study(tmp_path / "study.yaml", {"new": None} | last_arm)
    folders = "--output", tmp_path / "runs", "--evidence", finished.evidence
    result = cli("study", file, "--data", corpora, *folders)
    assert (result.status, trainings) == (2, []) and message in result.err


def test_evidence_of_other_rows_is_not_taken_as_finished(cli, finished, corpora, tmp_path):
    changed = shutil.copytree(corpora, tmp_path / "corpora") / "haspeede_FB-train.tsv"
    changed.write_bytes(changed.read_bytes().replace(b"casa", b"mare"))
    result = cli("study", finished.file, "--data", changed.parent, "--output", finished.runs)
    assert result.status == 2 and "Arm facebook" in result.err and "differs in rows" in result.err


def test_two_processes_run_a_study_of_all_folds(cli, write_study, corpora, tmp_path):
    arms = {"folds": {"set": {"data.fold": "all", "data.folds": 2}}, "plain": None}
    file = write_study(tmp_path / "study.yaml", arms)
    folders = "--output", "runs", "--evidence", "kept"
    result = launch_two("study", file, "--data", corpora, *folders, cwd=tmp_path)
    assert (result.returncode, len(result.stdout.splitlines())) == (0, 2), result.stderr[-3000:]
    kept = {p.parent.relative_to(tmp_path).as_posix() for p in tmp_path.glob("kept/**/metrics.*")}
    folds = {f"kept/folds/seed-42{fold}" for fold in ("", "/fold-1", "/fold-2")}
    assert kept == {"kept/plain/seed-42", *folds}

    arms = read_arms([tmp_path / "kept/folds", tmp_path / "kept/plain"], corpora)
    ensemble = read_json(tmp_path / "kept/folds/seed-42/metrics.json")["ensemble"]["scores"]
    assert {name: own.score for name, own in arms[0].runs[0].sets.items()} == {
        name: own["score"] for name, own in ensemble.items()
    }
    result = cli("compare", tmp_path / "kept/plain", tmp_path / "kept/folds", "--data", corpora)
    assert result.status == 0 and f"{ensemble['tweets']['score']:.4f}" in result.out
