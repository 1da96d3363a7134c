"""Runs the commands of the guides as written, but on a tiny model and a free port."""

import json
import os
import re
import shlex
import shutil
import subprocess

import httpx2
import numpy as np
import openpyxl
import pytest

from onlstm_capsule import Classifier
from onlstm_capsule.tables.reader import read_rows
from tests.labelling.mock_teacher import Reply, comment_of, mock_teacher
from tests.support import ROOT, by_label, made_up_rows, running_server, write_csv, write_workbook

pytestmark = pytest.mark.slow

COMMENTS = [(i, "maria", text, 0.9 * kind) for i, text, kind in made_up_rows(200, 2, 3)]


@pytest.fixture(autouse=True)
def site(adapter, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(adapter, "moderation")
    rows = [("id", "autore", "commento", "perspective"), *COMMENTS]
    write_csv(tmp_path / "comments.csv", rows, delimiter=";")


def commands(page):
    guide = (ROOT / "docs" / page).read_text(encoding="utf-8")
    blocks = "".join(re.findall(r"```sh\n(.*?)```", guide, re.DOTALL)).replace("\\\n", "")
    return [shlex.split(line) for line in blocks.splitlines()]


def decision(text):
    return "hate" if "pioggia" in text else "ok"


def fill_in(sheet):
    book = openpyxl.load_workbook(sheet)
    for _, text, label, *_ in book.active.iter_rows(min_row=2):
        label.value = decision(text.value)
    book.save(sheet)


def teach(request):
    labels = request["response_format"]["json_schema"]["schema"]["required"]
    return Reply(json.dumps({label: label == decision(comment_of(request)) for label in labels}))


def ask(curl, url):
    command = [part.replace("http://127.0.0.1:8000", url) for part in curl]
    answer = subprocess.check_output(command, env=os.environ | {"no_proxy": "*"}, timeout=60)
    return by_label(json.loads(answer)[0])


def decide(url, week):
    for number, text, _ in made_up_rows(6, 2, 10 + week):
        scores = {"TOXICITY": {"summaryScore": {"value": int(decision(text) != "ok")}}}
        body = {"comment": {"text": text}, "attributeScores": scores, "clientToken": number}
        httpx2.post(f"{url}/comments:suggestscore", json=body, trust_env=False).raise_for_status()


def test_the_guide_goes_from_an_archive_to_a_model_that_learns_each_week(cli, tmp_path):
    held_out = [(i, text, decision(text)) for i, text, _ in made_up_rows(80, 2, 2)]
    header = [["Marzo"], ("id", "commento", "etichetta")]
    write_workbook(tmp_path / "held-out.xlsx", Foglio1=[*header, *held_out])
    install, activate, *steps = commands("moderating.md")
    assert (install, activate) == (["make", "install"], [".", ".venv/bin/activate"])
    *scoring, first_server, curl = steps[: (start := steps.index(["mkdir", "-p", "labels"]))]
    *weekly, own_server, reload = steps[start:]

    def run(step, week):
        line = " ".join(part if "*" in part else shlex.quote(part) for part in step)
        line = line.replace("-1.", f"-{week}.").replace("http://localhost:11434/v1", teacher.url)
        if step[0] != "onlstm-capsule":
            return subprocess.run(line, shell=True, check=True)
        expanded = subprocess.check_output(f"printf '%s\\n' {line}", shell=True, text=True)
        result = cli(*(arguments := expanded.splitlines()[1:]))
        assert result.status == 0, result.err
        return "--next" in arguments and fill_in(arguments[-1])

    def answers_as(model, url):
        own = Classifier.load(model)
        expected = pytest.approx(own.predict([json.loads(curl[-1])["inputs"]])[0].scores, abs=1e-4)
        digest = httpx2.get(f"{url}/health", trust_env=False).json()["digest"]
        return digest == own.digest and ask(curl, url) == expected

    with mock_teacher(teach) as teacher:
        for step in scoring:
            run(step, 1)
        scored = read_rows(tmp_path / "scored.xlsx")
        assert [(r.id, r.cells["autore"], r.text) for r in scored] == [c[:3] for c in COMMENTS]
        with running_server(*first_server[2:]) as (_, url):
            assert answers_as("moderation", url)
            decide(url, 1)
        for step in weekly:
            run(step, 1)
        with running_server(*own_server[2:]) as (server, url):
            assert answers_as("my-model", url)
            decide(url, 2)
            fresh = [(i, text) for i, text, _ in made_up_rows(200, 2, 4)]
            write_csv(tmp_path / "comments.csv", [("id", "commento"), *fresh])
            for step in weekly:
                run(step, 2)
            assert not answers_as("my-model", url)
            run([part.replace("SERVER_PID", str(server.pid)) for part in reload], 2)
            while not server.stderr.readline().startswith("Loaded"):
                assert server.poll() is None
            assert answers_as("my-model", url)
    given = Classifier.load("my-model").predict([text for _, text, _ in held_out])
    assert (
        np.mean([(own.label or "ok") == row[2] for own, row in zip(given, held_out, strict=True)])
        > 0.95
    )
    assert "Against moderation" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert len(read_rows(tmp_path / "doubtful.xlsx")) == 10


def test_corals_page_finds_a_threshold(cli):
    (evaluate,) = (step[1:] for step in commands("coral.md") if "evaluate" in step)
    result = cli(*evaluate)
    assert "and the other 100" in result.out and "holds back as many: 0." in result.out
