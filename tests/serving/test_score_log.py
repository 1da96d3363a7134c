import pytest

from onlstm_capsule.errors import InputError
from onlstm_capsule.serving.score_log import ScoreLog
from tests.support import json_lines


def test_each_comment_gets_a_line_without_its_text_across_a_rotation(
    serve, tagger, client, tmp_path
):
    url, text = serve(tagger, log=ScoreLog(path := tmp_path / "scores.log")), "oggi sole sole"
    body = {
        "comment": {"text": text},
        "requestedAttributes": {"TOXICITY": {}},
        "clientToken": "c:1",
    }
    client.post(f"{url}/comments:analyze", json=body)
    (line,) = json_lines(content := path.rename(tmp_path / "old.log").read_text())
    assert (line["route"], line["id"], line["held"]) == ("/comments:analyze", "c:1", True)
    assert line["scores"] == pytest.approx(tagger.predict([text])[0].scores)
    assert (line["labels"], line["model_digest"]) == (["toxicity"], tagger.digest)
    assert "sole" not in content
    client.post(url, json={"inputs": ["a", "b"]}, headers={"X-Request-Id": "r"})
    assert [(own["id"], own["index"]) for own in json_lines(path.read_text())] == [
        ("r", 0),
        ("r", 1),
    ]


def test_a_full_disk_is_told_once_and_scoring_goes_on(serve, client, tmp_path, caplog):
    url = serve(log=ScoreLog(path := tmp_path / "scores.log"))
    path.unlink()
    path.symlink_to("/dev/full")
    assert all(client.post(url, json={"inputs": "oggi"}).is_success for _ in range(2))
    assert caplog.text.count("Scoring goes on") == 1
    assert "onlstm_unlogged_total 2.0" in client.get(f"{url}/metrics").text


def test_another_file_is_not_appended_to(tmp_path):
    (path := tmp_path / "comments.csv").write_text("id,text")
    with pytest.raises(InputError, match="something else than a log"):
        ScoreLog(path)
