import threading
from contextlib import ExitStack

import httpx2
import pytest

from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.serving import server
from onlstm_capsule.serving.app import build_app


@pytest.fixture
def classifier(trained):
    return Classifier.load(trained["haspeede2"])


@pytest.fixture
def serve(classifier):
    """Starts a real server on loopback, and gives its address."""

    def start(model=classifier, **options):
        listener = stack.enter_context(server.listen("127.0.0.1", 0))
        running = server.build_server(build_app(model, **options))
        thread = threading.Thread(target=running.run, args=[[listener]], daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, running, "should_exit", True)
        return server.address_of(listener)

    with ExitStack() as stack:
        yield start


@pytest.fixture
def tagger(adapter):
    """A multi-label model with the labels of `moderation`."""
    return Classifier.load(adapter)


@pytest.fixture(scope="session")
def client():
    with httpx2.Client(timeout=60, trust_env=False) as own:
        yield own
