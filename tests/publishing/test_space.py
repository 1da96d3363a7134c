import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pytest
from huggingface_hub import SpaceCard
from playwright.sync_api import expect

from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.publishing.staging import REPO_FILES
from tests.support import browser_page, fresh_caches

pytestmark = pytest.mark.slow

REPO = "owner/model"


@contextmanager
def running_app(folder, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"GRADIO_SERVER_NAME": "127.0.0.1", "GRADIO_SERVER_PORT": str(port)}
    environment = os.environ | fresh_caches(folder / "home") | settings
    app = subprocess.Popen([sys.executable, "app.py", *arguments], cwd=folder, env=environment)
    try:
        deadline = time.monotonic() + 180
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            assert app.poll() is None and time.monotonic() < deadline, "the demo did not start"
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        app.kill()
        app.wait()


def test_the_published_demo_scores_a_text_in_a_browser(hub, cli, trained, unproved, tmp_path):
    assert cli("push", trained["haspeede2"], REPO, "--space", "--revision", "demo").status == 0
    for name, content in hub.repos["space", REPO].files().items():
        (tmp_path / name).write_bytes(content)
    card = SpaceCard.load(tmp_path / "README.md").data
    assert (card.sdk, card.app_file, card.python_version) == ("gradio", "app.py", "3.11")
    assert card.sdk_version and card.models == [REPO]

    text = "oggi pioggia <b id=markup>casa</b>"
    expected = Classifier.load(trained["haspeede2"]).predict([text])[0]
    with browser_page() as page, running_app(tmp_path) as url:
        page.goto(url)
        assert page.request.get(f"{url}/config").json()["run_history"] is False
        page.get_by_label("Italian text").fill(text)
        page.get_by_role("button", name="Submit").click()
        result = page.get_by_test_id("label-output-value")
        expect(result).to_have_text(expected.label, timeout=60_000)
        expect(page.get_by_text(f"{expected.scores['hate']:.0%}").first).to_be_visible()
        assert page.locator("#markup").count() == 0
        page.screenshot(path=tmp_path / "demo.png")

        page.get_by_label("Italian text").fill("a" * 40_001)
        page.get_by_role("button", name="Submit").click()
        expect(page.get_by_text("at most 40,000 characters").first).to_be_visible(timeout=60_000)


def test_the_demo_runs_on_a_folder_without_its_settings(trained, tmp_path):
    shutil.copy(REPO_FILES / "app.py", tmp_path)
    with running_app(tmp_path, trained["ami"]) as url:
        assert httpx.get(f"{url}/config", trust_env=False).json()["title"] == str(trained["ami"])
