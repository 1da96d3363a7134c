"""Runs the commands of the moderator's guide as written, but on a tiny model and a free port."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from onlstm_capsule.tables.reader import read_rows
from tests.support import (
    ROOT,
    by_label,
    made_up_rows,
    set_options,
    tiny_changes,
    write_csv,
    write_workbook,
)


def guide_commands():
    guide = (ROOT / "docs" / "moderating.md").read_text(encoding="utf-8")
    blocks = "".join(re.findall(r"```sh\n(.*?)```", guide, re.DOTALL)).replace("\\\n", "")
    return [shlex.split(line) for line in blocks.splitlines()]


def test_the_guide_goes_from_a_spreadsheet_to_a_server(cli, backbone, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, count, seed in (("labelled.xlsx", 120, 1), ("held-out.xlsx", 40, 2)):
        rows = [(i, t, ["ok", "offensivo"][y]) for i, t, y in made_up_rows(count, 2, seed)]
        write_workbook(tmp_path / name, Foglio1=[["Marzo"], ("id", "commento", "etichetta"), *rows])
    new = [(i, "maria", text) for i, text, _ in made_up_rows(10, 2, 3)]
    write_csv(tmp_path / "new.csv", [("id", "autore", "commento"), *new], delimiter=";")

    install, activate, *commands, serve, curl = guide_commands()
    assert (install, activate) == (["make", "install"], [".", ".venv/bin/activate"])
    for program, *arguments in commands:
        if arguments[0] == "train":
            arguments += set_options(tiny_changes(backbone, "training.epochs=6"))
        result = cli(*arguments)
        assert (program, result.status) == ("onlstm-capsule", 0), result.err
    assert "<table" in (tmp_path / "report.html").read_text(encoding="utf-8")
    scored = read_rows(tmp_path / "scored.xlsx")
    assert [(row.id, row.cells["autore"], row.text) for row in scored] == new

    command = [sys.executable, "-m", "onlstm_capsule", *serve[1:], "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(line.split()[-1] for line in server.stderr if line.startswith("Serving"))
            assert url.startswith("http://127.0.0.1:")
            curl[curl.index("http://127.0.0.1:8000")] = url
            answer = subprocess.check_output(curl, env=os.environ | {"no_proxy": "*"}, timeout=60)
        finally:
            server.terminate()
    text = json.loads(curl[-1])["inputs"]
    expected = json.loads(cli("predict", serve[2], "--text", text).out)["scores"]
    assert by_label(json.loads(answer)[0]) == pytest.approx(expected, abs=1e-4)
