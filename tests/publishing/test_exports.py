import pytest

from onlstm_capsule.models.export import EXPORT_FILES
from tests.support import json_lines

pytestmark = pytest.mark.slow

REPO = "owner/model"
EXPORT = {f"onnx/{name}" for name in EXPORT_FILES}

pytestmark = pytest.mark.usefixtures("unchecked")


def test_an_export_goes_up_with_its_model_and_loads_from_the_hub(
    hub, cli, trained, exported, tmp_path, monkeypatch
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert cli("push", trained["ami"], REPO, "--export", exported["ami"]).status == 0
    assert {*hub.repos["model", REPO].files()} > EXPORT and hub.calls.count("commit") == 1
    remote, local = (cli("predict", m, "--text", "sole") for m in (f"{REPO}/onnx", exported["ami"]))
    assert json_lines(remote.out) == json_lines(local.out) != [], remote.err
    assert not list(tmp_path.rglob("*.safetensors"))
    assert "nor on the Hub" in cli("predict", "owner/absent/onnx", "--text", "sole").err


def test_a_repo_never_holds_the_export_of_other_weights(
    hub, cli, trained, exported, tmp_path, monkeypatch
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    refused = cli("push", trained["ami"], REPO, "--export", exported["haspeede2"])
    assert "was not made from" in refused.err and not hub.repos
    cli("push", trained["ami"], REPO, "--export", exported["ami"])
    assert cli("push", trained["ami"], REPO).status == 0
    assert {*hub.repos["model", REPO].files()} > EXPORT
    assert "removes it" in cli("push", trained["haspeede2"], REPO).err
    assert not EXPORT & {*hub.repos["model", REPO].files()}
