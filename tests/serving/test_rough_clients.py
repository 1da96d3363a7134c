"""Clients that pad, overload, leave early or send odd characters."""

import os
import random
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from onlstm_capsule.inference.explanation import Occlusion
from onlstm_capsule.serving.feedback import Feedback
from onlstm_capsule.tables.reader import read_rows


def wait_for(client, url, line):
    deadline = time.monotonic() + 10
    while line not in (metrics := client.get(f"{url}/metrics").text):
        assert time.monotonic() < deadline, metrics
        time.sleep(0.02)
    return metrics


@pytest.fixture
def gate(classifier, monkeypatch):
    """The model scores nothing until it is set."""
    opened, score = threading.Event(), classifier.score_windows
    monkeypatch.setattr(classifier, "score_windows", lambda own: opened.wait(20) and score(own))
    yield opened
    opened.set()


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_feedback_keeps_null_characters_and_needs_nothing_that_windows_lacks(
    name, tmp_path, monkeypatch
):
    monkeypatch.delattr(os, "pread")
    texts = ["a\0\0\0b", "\0\0\n\0\0\n", "dopo"]
    for text in texts:
        Feedback(tmp_path / name).append({"text": text}, {"toxicity": 1}, ["toxicity"])
    assert [row.text for row in read_rows(tmp_path / name)] == texts


@pytest.mark.parametrize("padding", [" ", "\u200b", "a"])
def test_padding_is_not_read_again_for_each_word_of_an_explanation(classifier, padding):
    text = "oggi " * 27 + padding * 99_000 + " pioggia"
    (logits,) = classifier.window_logits([text])
    occlusion = Occlusion(classifier, text, logits[:1], 1)
    assert sum(map(len, occlusion.texts)) < 30_000
    assert all(text[start:end].strip() for start, end in occlusion.spans)


NO_REPEATS = "".join(random.Random(0).choices("abcdefghilmno ", k=45_000))


@pytest.mark.parametrize(
    "inputs",
    ["\ufdfa" * 6000, NO_REPEATS, [NO_REPEATS[n : n + 6000] for n in range(9)]],
    ids=["spelt out", "one text", "several"],
)
def test_a_request_is_limited_by_what_the_model_would_read(serve, client, inputs):
    answer = client.post(serve(), json={"inputs": inputs})
    assert answer.status_code == 413 and "tokens" in answer.json()["error"]


def test_a_request_that_is_cut_short_is_counted_apart_and_logs_no_trace(serve, client, caplog):
    url = serve(coral_secret="s")
    with socket.create_connection(("127.0.0.1", httpx2.URL(url).port)) as connection:
        connection.sendall(b"POST /coral HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\n\r\n{")
    wait_for(client, url, 'route="POST /coral",status="499"} 1')
    assert not any(record.exc_info for record in caplog.records)


def test_a_client_that_gives_up_is_no_success_and_gets_a_warning(serve, client, gate, caplog):
    url = serve()
    for text in ("being scored", "still waiting"):
        with pytest.raises(httpx2.TimeoutException):
            client.post(url, json={"inputs": text}, timeout=0.3)
    gate.set()
    metrics = wait_for(client, url, 'route="POST /",status="499"} 2')
    assert 'route="POST /",status="200"' not in metrics
    assert caplog.text.count("A client gave up on POST /") == 1


def test_teis_route_takes_both_forms_of_batch_and_answers_overload_with_429(serve, client, gate):
    url = serve(queue_size=2)
    with ThreadPoolExecutor() as pool:
        asked = [pool.submit(client.post, f"{url}/predict", json={"inputs": [["sole"], ["mare"]]})]
        time.sleep(0.3)
        asked.append(pool.submit(client.post, f"{url}/predict", json={"inputs": ["sole", "mare"]}))
        wait_for(client, url, "onlstm_queue_texts 2")
        refused = [client.post(url + path, json={"inputs": "a"}) for path in ("/predict", "/")]
        gate.set()
    assert [own.status_code for own in refused] == [429, 503]
    assert refused[0].json()["error_type"] == "Overloaded"
    nested, flat = (own.result().json() for own in asked)
    assert nested == flat and len(flat) == 2
