import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from onlstm_capsule.errors import InputError
from onlstm_capsule.serving.feedback import Feedback
from onlstm_capsule.tables.reader import read_rows
from tests.support import INPUTS, made_up_rows, matrix_of


def corals_decision(number, text, rejected, **fields):
    return {
        "comment": {"text": text},
        "attributeScores": {"TOXICITY": {"summaryScore": {"value": rejected}}},
        "context": {"entries": [{"text": "un articolo"}]},
        "communityId": "Coral:sito",
        "clientToken": f"comment:{number}",
        **fields,
    }


@pytest.mark.parametrize("name", ["decisions.csv", "decisions.jsonl"])
def test_decisions_are_kept_whole_and_the_last_word_is_learnt(
    serve, tagger, adapter, client, cli, tmp_path, name
):
    path = tmp_path / name
    url = f"{serve(tagger, feedback=Feedback(path))}/v1alpha1/comments:suggestscore"
    rows = [*made_up_rows(30, 2, 1), ("x", '=1+1;"sole",\r\nperché 🙂', 1)]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda row: client.post(url, json=corals_decision(*row)), rows))
    assert [a.json() for a in answers] == [{"clientToken": f"comment:{i}"} for i, _, _ in rows]
    assert {row.text for row in read_rows(path)} == {text for _, text, _ in rows}
    assert path.stat().st_mode & 0o077 == 0

    client.post(url, json=corals_decision(*rows[-1][:2], 0))
    result = cli("adapt", adapter, path, "--output", tmp_path / "adapted", "--json")
    learnt = {k: (own["rows"], own["positives"]) for k, own in json.loads(result.out).items()}
    assert learnt == {"toxicity": (31, 15), "hate": (16, 0), "misogyny": (16, 0)}
    first = read_rows(path)[0]
    assert first.cells["model_digest"] == tagger.digest
    assert float(first.cells["score"]) == pytest.approx(
        tagger.probabilities([first.text]).max(), abs=1e-4
    )


def test_a_file_of_an_earlier_release_is_appended_to(serve, tagger, client, tmp_path):
    path = Path(shutil.copy(INPUTS / "decisions" / "two-attributes.csv", tmp_path))
    url = f"{serve(tagger, feedback=Feedback(path))}/comments:suggestscore"
    assert client.post(url, json=corals_decision(9, "oggi sole", 0)).is_success
    decisions = matrix_of([path], tagger.rule)
    assert [row.id for row in decisions.rows] == ["c1", "c2", "c3", "comment:9"]
    assert decisions.table[-1].tolist() == [0, 0, 0]


def test_no_comment_is_kept_unless_both_sides_ask(serve, client, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    keeping = serve(feedback=Feedback(tmp_path / "kept.csv"))
    for url, fields in ((serve(), {}), (keeping, {"doNotStore": True})):
        body = corals_decision(1, "segreto", 1, **fields)
        assert client.post(f"{url}/comments:suggestscore", json=body).status_code == 200
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b""]
    assert "segreto" not in caplog.text


def test_a_failed_write_is_an_error_and_leaves_no_half_row(serve, client, tmp_path, monkeypatch):
    url = f"{serve(feedback=Feedback(path := tmp_path / 'kept.csv'))}/comments:suggestscore"
    client.post(url, json=corals_decision(1, "prima", 1))

    def full(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert client.post(url, json=corals_decision(2, "persa", 1)).status_code == 500
    client.post(url, json=corals_decision(3, "dopo", 0))
    assert [row.text for row in read_rows(path)] == ["prima", "dopo"]


def test_another_table_is_not_appended_to(tmp_path):
    (path := tmp_path / "labels.csv").write_text("text,label\n")
    with pytest.raises(InputError, match="something else than feedback"):
        Feedback(path)


def test_only_the_sites_own_client_can_post_a_decision(serve, client, tmp_path):
    url = serve(feedback=Feedback(path := tmp_path / "a.jsonl"))
    route, body = f"{url}/comments:suggestscore", corals_decision(1, "sole", 1, doNotStore=None)
    for kind in ({}, {"Content-Type": "text/plain; application/json"}):
        from_a_page = client.post(
            route, content=json.dumps(body), headers={"Origin": "null"} | kind
        )
        assert from_a_page.status_code == 403
    schemas = client.get(f"{url}/openapi.json").json()["components"]["schemas"]
    assert client.post(route, json=schemas["SuggestRequest"]["examples"][0]).is_success
    assert path.read_text() == ""
    assert client.post(route, content=json.dumps(body)).is_success
    assert [row.text for row in read_rows(path)] == ["sole"]
