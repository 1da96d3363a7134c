"""Metrics, the token's reach, and signals."""

import asyncio
import gc
import shutil
import signal
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from types import SimpleNamespace

import pytest
from prometheus_client.parser import text_string_to_metric_families

from onlstm_capsule import Classifier
from onlstm_capsule.inference.onnx_backend import OnnxBackend
from onlstm_capsule.labels.flagging import Overrides
from onlstm_capsule.serving import latency_probe
from onlstm_capsule.serving.service import Service, Settings
from tests.support import by_label, running_server

pytestmark = pytest.mark.slow


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def metric(client, url, name, **labels):
    families = text_string_to_metric_families(client.get(f"{url}/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


def test_metrics_count_requests_and_scores_and_hold_no_text(serve, tagger, client):
    url, texts = serve(tagger), ["oggi sole sole", "oggi casa mare", "pioggia pioggia"]
    client.post(url, json={"inputs": texts})
    client.post(url, json={})
    client.get(f"{url}/segreto")
    assert metric(client, url, "onlstm_requests_total", route="POST /", status="200") == 1
    assert metric(client, url, "onlstm_request_latency_seconds_count", route="POST /") == 2
    for label, scores in zip(tagger.labels, tagger.probabilities(texts).T, strict=True):
        low = metric(client, url, "onlstm_score_bucket", label=label, le="0.5")
        assert low == (scores <= 0.5).sum()
    assert metric(client, url, "onlstm_model_info", digest=tagger.digest) == 1
    content = client.get(f"{url}/metrics").text
    assert "onlstm_queue_texts 0.0" in content and "segreto" not in content


def test_metrics_count_the_held_comments_and_the_overturned_ones(serve, tagger, client):
    url, held, passed = serve(tagger), "oggi sole sole casa", "oggi casa mare treno"
    client.post(url, json={"inputs": [held, passed]})
    for text, rejected in ((held, 0), (held, 0), (held, 1), (passed, 1), (passed, 0)):
        scores = {"TOXICITY": {"summaryScore": {"value": rejected}}}
        body = {"comment": {"text": text}, "attributeScores": scores}
        client.post(f"{url}/comments:suggestscore", json=body)
    assert metric(client, url, "onlstm_held_total") == 1
    assert metric(client, url, "onlstm_overturned_total", decision="approved") == 2
    assert metric(client, url, "onlstm_overturned_total", decision="rejected") == 1


def test_a_threshold_that_outlives_a_reload_is_told_of(serve, adapter, tagger, client, caplog):
    def load():
        return Classifier.load(adapter).with_overrides(Overrides(threshold=0.25))

    own, given = (client.get(f"{serve(model)}/health").json() for model in (tagger, load()))
    assert (own["thresholds_from"], own["thresholds"]) == ("the model", tagger.rule.thresholds)
    assert (given["thresholds_from"], {*given["thresholds"].values()}) == ("--threshold", {0.25})

    async def reload():
        await Service(load(), Settings(load=load)).reload()

    asyncio.run(reload())
    assert "--threshold still replaces" in caplog.text


def test_the_token_guards_every_post_and_the_metrics(serve, client, caplog, capfd):
    url = serve(token="s3cret")
    routes = client.get(f"{url}/openapi.json").json()["paths"]
    posts = [path for path, methods in routes.items() if "post" in methods]
    assert len(posts) == 8
    for path in posts:
        assert client.post(f"{url}{path}?key=s3cre", json={}).status_code == 401
        assert "s3cret" not in client.post(f"{url}{path}?key=s3cret", json={}).text
    assert client.get(f"{url}/metrics").status_code == 401
    assert client.get(f"{url}/metrics", headers={"Authorization": "Bearer s3cret"}).is_success
    assert "s3cre" not in caplog.text + "".join(capfd.readouterr())


def test_sighup_swaps_the_model_and_drops_no_request(exported, tmp_path, client):
    models = {(own := Classifier.load(folder)).digest: own for folder in exported.values()}
    (old, new), done = models, Event()
    shutil.copytree(exported["haspeede2"], folder := tmp_path / "live")

    def ask():
        answers = []
        while not done.is_set():
            answers.append(client.post(url, json={"inputs": "oggi sole"}))
        return answers

    with running_server(folder) as (server, url), ThreadPoolExecutor() as pool:
        asking = [pool.submit(ask) for _ in range(3)]
        try:
            shutil.rmtree(folder)
            server.send_signal(signal.SIGHUP)
            wait_until(lambda: metric(client, url, "onlstm_failed_reloads_total") == 1)
            assert f"The folder {folder} is gone" in server.stderr.readline()
            assert client.get(f"{url}/health").json()["digest"] == old
            shutil.copytree(exported["ami"], folder)
            server.send_signal(signal.SIGHUP)
            wait_until(lambda: metric(client, url, "onlstm_score_count", label="misogynous") > 0)
        finally:
            done.set()
        answers = [answer for own in asking for answer in own.result()]
    expected = {digest: own.predict(["oggi sole"])[0].scores for digest, own in models.items()}
    assert {answer.headers["X-Model-Digest"] for answer in answers} == {old, new}
    for answer in answers:
        scores = expected[answer.headers["X-Model-Digest"]]
        assert by_label(answer.json()[0]) == pytest.approx(scores, abs=1e-4)


def test_sighup_during_the_start_is_kept_for_when_the_server_is_up(exported):
    code = (
        "import os, signal, sys\nfrom onlstm_capsule.cli import main\n"
        "sys.modules['onlstm_capsule.cli.serve']._check_secret = "
        "lambda *_: os.kill(os.getpid(), signal.SIGHUP)\nmain(sys.argv[1:])"
    )
    with running_server(exported["ami"], program=(sys.executable, "-c", code)) as (server, _):
        assert server.stderr.readline().startswith("Loaded")


def test_sigterm_finishes_what_is_in_flight(exported, client):
    texts = [" ".join(f"{n}x{k}" for k in range(16)) for n in range(250)]
    with running_server(exported["ami"]) as (server, url), ThreadPoolExecutor() as pool:
        answer = pool.submit(client.post, url, json={"inputs": texts})
        wait_until(lambda: client.get(f"{url}/health").json()["waiting_texts"])
        server.terminate()
        assert len(answer.result().json()) == len(texts)
        assert server.wait(60) == 0


def test_a_replaced_model_is_freed_without_waiting_for_the_collector(exported):
    async def replace():
        settings = Settings(load=lambda: Classifier.load(exported["ami"]))
        service = Service(Classifier.load(exported["ami"]), settings)
        old = weakref.ref(service.model.classifier)
        await service.model.batcher.submit(["oggi sole"], lambda: asyncio.sleep(0, False))
        await service.reload()
        await asyncio.sleep(0.1)
        return old()

    gc.disable()
    try:
        assert asyncio.run(replace()) is None
    finally:
        gc.enable()


def test_one_comment_on_every_core_has_the_same_score(exported):
    classifier = Classifier(OnnxBackend(exported["ami"], threads=3))
    alone = classifier.probabilities(["oggi sole"])
    classifier.backend.share_cores()
    classifier.backend.session = None
    assert classifier.probabilities(["oggi sole"]) == pytest.approx(alone, abs=1e-6)


def test_the_length_that_fits_corals_wait_follows_the_models_pace(classifier, monkeypatch):
    seconds = iter([0, 1, 0, 4])
    monkeypatch.setattr(latency_probe, "time", SimpleNamespace(perf_counter=lambda: next(seconds)))
    assert [latency_probe.characters_in_time(classifier) for _ in range(2)] == [570, 140]
