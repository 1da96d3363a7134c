from types import SimpleNamespace

import pytest
import yaml

from onlstm_capsule.configuration.study import load_study
from onlstm_capsule.experiments.study import run_study
from tests.support import FULL, tiny_changes

ARMS = {
    "learnt": {"seeds": [1, 2], "set": {"training.epochs": 4}},
    "untrained": {"set": {"model.architecture": "stock", "training.learning_rate": 1e-9}},
    "facebook": {"set": {"data.sources": ["facebook"], "data.score_test": False}},
}


@pytest.fixture(scope="session")
def write_study(backbone):
    def write(path, arms=ARMS, recipe=FULL["haspeede2"]):
        pairs = (change.split("=") for change in tiny_changes(backbone, "training.epochs=1"))
        changes = {key: yaml.safe_load(value) for key, value in pairs}
        content = {"recipe": recipe, "set": changes, "arms": arms}
        path.write_text(yaml.safe_dump(content, sort_keys=False))
        return path

    return write


@pytest.fixture(scope="session")
def finished(tmp_path_factory, write_study, corpora):
    """A study that has run. Tests must not change it."""
    folder = tmp_path_factory.mktemp("study")
    study = SimpleNamespace(
        file=write_study(folder / "study.yaml"), runs=folder / "runs", evidence=folder / "evidence"
    )
    list(run_study(load_study(study.file), study.runs, corpora, study.evidence))
    return study
