import threading

import pytest
from huggingface_hub import constants

from tests.publishing.hub import TOKEN, Hub


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A fresh Hub, at which this process and those that it starts are pointed."""
    server = Hub()
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    settings = {
        "HF_ENDPOINT": server.url,
        "HF_TOKEN": TOKEN,
        "HF_HUB_OFFLINE": "0",
        "HF_HUB_DISABLE_XET": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    # The client has already read its environment.
    for name, value in {
        "ENDPOINT": server.url,
        "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_XET": True,
        "HF_HUB_DISABLE_TELEMETRY": True,
        "HF_TOKEN_PATH": str(tmp_path / "no-token"),
    }.items():
        monkeypatch.setattr(constants, name, value)
    # transformers keeps a client, with the address that it was made for.
    monkeypatch.setattr("transformers.utils.hub._hf_api", None)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def unchecked(monkeypatch):
    """Skips the slow proof, in tests of what comes after it."""
    monkeypatch.setattr("onlstm_capsule.publishing.push.check_standalone", lambda *_: None)
