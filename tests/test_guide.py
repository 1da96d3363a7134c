"""Runs the commands of the guides as written, but on a tiny model and a free port."""

import json
import os
import re
import shlex
import shutil
import subprocess

import openpyxl
import pytest

from onlstm_capsule.tables.reader import read_rows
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


def ask(curl, serve):
    with running_server(*serve) as (_, url):
        command = [part.replace("http://127.0.0.1:8000", url) for part in curl]
        answer = subprocess.check_output(command, env=os.environ | {"no_proxy": "*"}, timeout=60)
    return by_label(json.loads(answer)[0])


def test_the_guide_goes_from_install_to_a_service_and_then_learns(cli, tmp_path):
    held_out = [(i, text, decision(text)) for i, text, _ in made_up_rows(80, 2, 2)]
    header = [["Marzo"], ("id", "commento", "etichetta")]
    write_workbook(tmp_path / "held-out.xlsx", Foglio1=[*header, *held_out])
    install, activate, *steps = commands("moderating.md")
    assert (install, activate) == (["make", "install"], [".", ".venv/bin/activate"])
    (curl,) = (step for step in steps if step[0] == "curl")
    for program, command, *arguments in (step for step in steps if step is not curl):
        assert program == "onlstm-capsule"
        if command == "serve":
            expected = cli("predict", arguments[0], "--text", json.loads(curl[-1])["inputs"])
            scores = json.loads(expected.out)["scores"]
            assert ask(curl, arguments) == pytest.approx(scores, abs=1e-4)
            continue
        result = cli(command, *arguments)
        assert result.status == 0, result.err
        if "--next" in arguments:
            fill_in(arguments[-1])
    assert "Against moderation" in (tmp_path / "report.html").read_text(encoding="utf-8")
    scored = read_rows(tmp_path / "scored.xlsx")
    assert [(row.id, row.cells["autore"], row.text) for row in scored] == [c[:3] for c in COMMENTS]
    assert len(read_rows(tmp_path / "check-again.xlsx")) == 10


def test_corals_page_finds_a_threshold(cli):
    (evaluate,) = (step[1:] for step in commands("coral.md") if "evaluate" in step)
    result = cli(*evaluate)
    assert "and the other 100" in result.out and "holds back as many: 0." in result.out
