import pytest

from tests.support import json_lines, launch_two, made_up_rows, write_csv

pytestmark = pytest.mark.slow


@pytest.fixture
def source(tmp_path):
    """Three chunks, so that one process has none in the last turn."""
    return write_csv(tmp_path / "in.csv", [("id", "text", "n"), *made_up_rows(1100, 3, 7)])


def test_two_processes_give_the_rows_of_one(cli, trained, source, tmp_path):
    result = launch_two("predict", trained["ami"], source, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert json_lines(result.stdout) == [
        row | {"scores": pytest.approx(row["scores"], abs=1e-5)}
        for row in json_lines(cli("predict", trained["ami"], source).out)
    ]


def test_two_processes_resume_what_one_began_on_an_export(
    cli, exported, source, tmp_path, monkeypatch
):
    arguments = ["predict", exported["ami"], source, "--output"]
    assert cli(*arguments, tmp_path / "whole.jsonl").status == 0

    def first_rows_only(rows, size):
        yield [next(rows) for _ in range(100)]
        raise KeyboardInterrupt

    monkeypatch.setattr("onlstm_capsule.bulk.scoring.chunks", first_rows_only)
    assert cli(*arguments, tmp_path / "out.jsonl").status == 130
    result = launch_two(*arguments, "out.jsonl", "--resume", cwd=tmp_path)
    assert result.returncode == 0 and "Resuming after 100 rows" in result.stderr, result.stderr
    whole, resumed = (json_lines((tmp_path / n).read_text()) for n in ("whole.jsonl", "out.jsonl"))
    assert resumed == [row | {"scores": pytest.approx(row["scores"], abs=1e-5)} for row in whole]


def test_several_processes_refuse_standard_input(cli, monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "0")
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert "not a pipe" in cli("predict", "model", "-", stdin=b"ciao").err
