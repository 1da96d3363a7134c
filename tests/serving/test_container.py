"""The Dockerfile's slim install and its entry point, run here without a container."""

import json
import os
import shutil
import socket
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from onlstm_capsule import Classifier
from tests.support import ROOT, by_label, copy_source, running_server

pytestmark = pytest.mark.slow


def instruction(keyword, holding=""):
    lines = (ROOT / "Dockerfile").read_text(encoding="utf-8").splitlines()
    (line,) = (line for line in lines if line.startswith(keyword) and holding in line)
    return line.removeprefix(keyword).strip()


@pytest.fixture
def root():
    """Unlike pytest's own folders, one that another user can enter."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


def test_the_slim_install_serves_an_export_without_torch_or_a_home(adapter, root, client):
    shutil.copytree(adapter, copy_source(root / "source") / "my-model")
    programs = Path(sys.executable).parent
    environment = os.environ | {"MODEL": "my-model", "PATH": f"{programs}:{os.environ['PATH']}"}
    # The tests' own environment stands in for the first stage's full install.
    export = instruction("RUN", "onlstm-capsule export").replace("/opt/full/bin/", "")
    for step in (export, instruction("RUN", "requirements-slim.txt")):
        command = step.replace("/opt/", f"{root}/")
        subprocess.run(command, shell=True, check=True, cwd=root / "source", env=environment)
    shutil.rmtree(root / "source")
    assert sum(path.lstat().st_size for path in (root / "slim").rglob("*")) < 500e6
    assert not any((root / "slim").glob("lib/*/site-packages/torch"))

    program, _, model, *_ = json.loads(instruction("ENTRYPOINT").replace("/opt/", f"{root}/"))
    user, group = map(int, instruction("USER").split(":"))
    assert user and all(own.stat().st_mode & stat.S_IROTH for own in (root / "model").iterdir())
    # Root can become that user, unless Python itself is in root's home.
    is_shared = all(own.stat().st_mode & stat.S_IXOTH for own in Path(sys.base_prefix).parents)
    plain = {"user": user, "group": group} if os.geteuid() == 0 and is_shared else {}
    with running_server(model, program=[program], cwd="/", env={}, **plain) as (_, url):
        answer = client.post(f"{url}/predict", json={"inputs": "oggi sole"}).json()
        assert client.get(url).is_success and client.get(f"{url}/metrics").is_success
    (expected,) = Classifier.load(model).predict(["oggi sole"])
    assert by_label(answer) == pytest.approx(expected.scores, abs=1e-4)


def test_the_user_has_a_folder_for_feedback_and_a_run_can_be_built_in():
    user, folder = instruction("USER").split(":")[0], instruction("WORKDIR", "/data")
    assert f"-o {user} " in (made := instruction("RUN", "install -d")) and made.endswith(folder)
    assert "outputs" not in (ROOT / ".dockerignore").read_text(encoding="utf-8").split()


def test_the_health_check_passes_dockers_proxy_by(serve):
    _, *check = json.loads(instruction("HEALTHCHECK CMD").replace("http://127.0.0.1:8000", serve()))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        proxy = {"http_proxy": f"http://127.0.0.1:{deaf.getsockname()[1]}"}
        subprocess.run([sys.executable, *check], env=proxy, check=True)
