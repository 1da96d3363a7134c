import asyncio
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from huggingface_hub import InferenceClient, constants
from huggingface_hub.errors import HfHubHTTPError

from onlstm_capsule.serving import connections
from onlstm_capsule.serving.batcher import Batcher, QueueFull
from tests.support import AWKWARD_TEXTS, by_label, made_up_rows

JSON = {"Content-Type": "application/json"}
client = httpx2.Client(timeout=60, trust_env=False)


def wait_for_queue(url, texts):
    deadline = time.monotonic() + 30
    while client.get(f"{url}/health").json()["waiting_texts"] != texts:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    # A request counts as waiting a moment before its text has been cut into windows.
    time.sleep(0.3)


@pytest.fixture
def held(classifier, serve, monkeypatch):
    """The model waits for `release`, and records its batches."""
    original, state = classifier.score_windows, threading.Event()
    state.batches, state.release = [], threading.Event()

    def waiting(windows):
        state.batches.append(
            [classifier.backend.tokenizer.decode(list(own[1:-1])) for own in windows]
        )
        state.set()
        assert state.release.wait(60)
        return original(windows)

    monkeypatch.setattr(classifier, "score_windows", waiting)
    yield state
    state.release.set()


def test_the_hubs_own_client_gets_the_librarys_scores(serve, classifier, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    url = serve(token="s3cret")
    hub_client = InferenceClient(url, token="s3cret")
    for text, expected in zip(AWKWARD_TEXTS, classifier.predict(AWKWARD_TEXTS), strict=True):
        results = hub_client.text_classification(text)
        assert results[0].label == expected.label
        assert by_label(results) == pytest.approx(expected.scores, abs=1e-4)
    (top,) = hub_client.text_classification("sole", top_k=1, function_to_apply="none")
    assert top.score == pytest.approx(classifier.window_logits(["sole"])[0].max(), abs=1e-4)
    with pytest.raises(HfHubHTTPError, match="token is missing or wrong"):
        InferenceClient(url, token="other").text_classification("sole")


def test_the_token_guards_scoring_but_not_health_or_docs(serve):
    url = serve(token="s3cret")
    for path in ("/", "/explain"):
        for header in (b"", b"Bearer", b"Basic s3cret", b"Bearer s3cret\xe8"):
            assert client.post(url + path, headers={"Authorization": header}).status_code == 401
    assert client.get(f"{url}/health").json()["labels"] == ["not_hate", "hate"]
    assert client.get(f"{url}/docs").status_code == 200
    responses = client.get(f"{url}/openapi.json").json()["paths"]["/"]["post"]["responses"]
    assert {"200", "401", "413", "422", "503"} == set(responses)


def test_a_bad_request_gets_its_status_and_a_reason(serve):
    url = serve()
    bodies = {
        422: [
            b"",
            b"{",
            b"\xff\xfe\xfd",
            b"[" * 100_000,
            b'{"text": "segreto"}',
            b'{"inputs": NaN}',
            b'{"inputs": ["segreto", 1]}',
            b'{"inputs": "segreto \\ud83d"}',
            b'{"inputs": "segreto", "parameters": {"top_k": 0}}',
        ],
        413: [
            b'{"inputs": "%s"}' % (b"a" * 100_001),
            b'{"inputs": [%s""]}' % (b'"",' * 256),
            b" " * 2_000_001,
            iter([b" " * 1_000_001] * 2),
        ],
    }
    for status, contents in bodies.items():
        for number, content in enumerate(contents):
            response = client.post(url, content=content, headers=JSON)
            assert response.status_code == status, number
            assert response.json()["error"] and "segreto" not in response.text
    assert client.post(url, json={"inputs": []}).json() == []
    assert len(client.post(url, json={"inputs": [""] * 256}).json()) == 256


def test_waiting_requests_share_a_batch_and_a_full_queue_refuses(serve, classifier, request):
    texts = [text for _, text, _ in made_up_rows(32, 2, 1)]
    expected = [prediction.scores for prediction in classifier.predict(texts)]
    held, url = request.getfixturevalue("held"), serve(queue_size=31)
    with ThreadPoolExecutor(32) as pool:
        answers = [pool.submit(client.post, url, json={"inputs": texts[0]})]
        assert held.wait(30)
        answers += [pool.submit(client.post, url, json={"inputs": text}) for text in texts[1:]]
        wait_for_queue(url, 31)
        refused = client.post(url, json={"inputs": "sole"})
        held.release.set()
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    assert [len(batch) for batch in held.batches] == [1, 31]
    for answer, scores in zip(answers, expected, strict=True):
        assert by_label(answer.result().json()[0]) == pytest.approx(scores, abs=1e-5)
    assert client.post(url, json={"inputs": "sole"}).status_code == 200


def test_a_request_whose_client_left_is_not_scored(serve, held):
    url = serve()
    with ThreadPoolExecutor() as pool:
        pool.submit(client.post, url, json={"inputs": "prima"})
        assert held.wait(30)
        with pytest.raises(httpx2.ReadTimeout):
            client.post(url, json={"inputs": "andata"}, timeout=0.3)
        pool.submit(client.post, url, json={"inputs": "dopo"})
        wait_for_queue(url, 2)
        held.release.set()
    assert held.batches == [["prima"], ["dopo"]]


def test_a_failure_costs_one_request_and_logs_no_text(serve, classifier, held, caplog, capfd):
    original, url = classifier.score_windows, serve()

    def failing(windows):
        logits, texts = original(windows), held.batches[-1]
        if any(text.startswith("segr") for text in texts):
            raise RuntimeError(texts)
        return logits

    classifier.score_windows = failing
    with ThreadPoolExecutor() as pool:
        answers = [pool.submit(client.post, url, json={"inputs": "prima"})]
        assert held.wait(30)
        answers += [pool.submit(client.post, url, json={"inputs": t}) for t in ("segreto", "sole")]
        wait_for_queue(url, 2)
        held.release.set()
    assert [answer.result().status_code for answer in answers] == [200, 500, 200]
    client.get(f"{url}/?inputs=segreto")
    logged = caplog.text + "".join(capfd.readouterr())
    assert "RuntimeError" in logged and "segreto" not in logged


def test_a_server_that_cannot_start_says_why(cli, trained, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", trained["ami"], "--port", taken.getsockname()[1])
    assert result.status == 2 and "Cannot listen on 127.0.0.1" in result.err
    assert "The token must be" in cli("serve", trained["ami"], "--token", "").err
    monkeypatch.setattr(sys.modules["onlstm_capsule.cli.serve"], "find_spec", lambda _: None)
    assert ".[serve]" in cli("serve", trained["ami"]).err


def test_an_empty_token_in_the_environment_is_refused(cli, trained, monkeypatch):
    monkeypatch.setenv("ONLSTM_CAPSULE_TOKEN", "")
    assert "ONLSTM_CAPSULE_TOKEN is empty" in cli("serve", trained["ami"], "--port", 0).err


def test_a_short_comment_overtakes_a_long_one(serve, held):
    url, long_text = serve(), " ".join(text for _, text, _ in made_up_rows(400, 2, 1))
    with ThreadPoolExecutor() as pool:
        long = pool.submit(client.post, url, json={"inputs": long_text})
        assert held.wait(30)
        short = pool.submit(client.post, url, json={"inputs": "breve"})
        wait_for_queue(url, 2)
        held.release.set()
    assert long.result().status_code == short.result().status_code == 200
    assert "breve" in held.batches[1] and len(held.batches) > 10


def test_a_long_list_of_numbers_is_refused_before_its_items_are_checked(serve):
    assert client.post(serve(), json={"inputs": [1] * 500_000}).status_code == 413


@pytest.mark.parametrize(
    "sent",
    [b"", b"POST / HTTP/1.1\r\n", b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{"],
)
def test_a_connection_that_never_finishes_its_request_is_closed(serve, monkeypatch, sent):
    monkeypatch.setattr(connections, "SECONDS_TO_SEND_A_REQUEST", 0.3)
    with socket.create_connection(("127.0.0.1", httpx2.URL(serve()).port), timeout=10) as idle:
        idle.sendall(sent)
        assert idle.recv(100) == b""


def test_a_slow_answer_is_not_taken_for_an_idle_client(serve, held, monkeypatch):
    monkeypatch.setattr(connections, "SECONDS_TO_SEND_A_REQUEST", 0.5)
    threading.Timer(1.5, held.release.set).start()
    assert (
        httpx2.post(serve(), json={"inputs": "sole"}, trust_env=False, timeout=30).status_code
        == 200
    )


def test_health_answers_head(serve):
    assert client.head(f"{serve()}/health").status_code == 200


def test_long_comments_leave_room_for_short_ones_and_get_a_share_of_each_batch():
    async def run():
        batches = []

        def cut(texts):
            return [
                [(len(text), hash(text), n, *[0] * 29) for n in range(len(text) // 120 + 1)]
                for text in texts
            ]

        def score(windows):
            batches.append(sum(window[0] > 1000 for window in windows))
            return dict.fromkeys(windows, (0.0,))

        async def stays():
            return False

        batcher = Batcher(cut, score, 512)
        texts = [letter * 100_000 for letter in "abcdef"] + [str(n) for n in range(400)]
        asked = (batcher.submit([text], stays) for text in texts)
        return await asyncio.gather(*asked, return_exceptions=True), batches

    answers, long_windows = asyncio.run(run())
    assert [n for n, own in enumerate(answers) if isinstance(own, QueueFull)] == [5]
    assert min(long_windows[:-1]) >= 5


def test_a_flood_of_one_word_counts_once_against_the_limit_of_tokens(serve):
    assert client.post(serve(), json={"inputs": "z " * 45_000}).status_code == 200
