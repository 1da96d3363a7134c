"""The package as users install it, run outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from onlstm_capsule.files import read_json
from onlstm_capsule.models.resolving import READY_MODELS
from tests.support import ROOT, copy_source, json_lines, set_options, tiny_changes

pytestmark = pytest.mark.slow

PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


def run(*command, **options):
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr[-4000:]
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as one commit, so that uncommitted changes are tested too."""
    folder = copy_source(tmp_path_factory.mktemp("source") / "repository")
    shutil.copy(ROOT / ".gitignore", folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Test"]):
        run(*git, *command)
    return folder


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_package_trains_the_quickstart_and_predicts(
    repository, backbone, real_models, tmp_path, origin
):
    source, site = f"git+{repository.as_uri()}", tmp_path / "site"
    if origin == "wheel":
        run(*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, repository)
        (source,) = tmp_path.glob("*.whl")
    run(*PIP, "install", *OFFLINE, "--target", site, source)
    packages = {path.name for path in site.iterdir() if path.suffix != ".dist-info"}
    assert packages == {"bin", "modeling_onlstm_capsule", "onlstm_capsule"}

    # Without `site`, Python finds the dependencies but not the editable install of the checkout.
    paths = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    outside = {"cwd": tmp_path, "env": real_models(*READY_MODELS) | {"PYTHONPATH": paths}}
    program = [sys.executable, "-S", site / "bin" / "onlstm-capsule"]
    options = set_options(tiny_changes(backbone, "training.epochs=1"))
    run(*program, "train", "quickstart", "--output", "model", *options, **outside)
    (row,) = json_lines(run(*program, "predict", "model", "--text", "ciao", **outside))
    assert list(row["scores"]) == ["not_hate", "hate"]
    for cascade in (["moderation-large", "--first", "moderation-small"], ["moderation"]):
        scored = run(*program, "predict", *cascade, "--text", "Sei un idiota", **outside)
        assert "toxicity" in json_lines(scored)[0]["labels"]
    commit = run("git", "-C", repository, "rev-parse", "HEAD").strip() if origin == "git" else None
    assert read_json(tmp_path / "model" / "metrics.json")["commit"] == commit
