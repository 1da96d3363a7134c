"""What the release that defined format 1 stored still opens, and scores the same."""

import json
import shutil

import numpy as np
import pytest

from onlstm_capsule import Classifier
from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.files import read_json
from onlstm_capsule.training.run import train
from tests.support import AWKWARD_TEXTS, run_release, tiny_changes, write_templates

pytestmark = pytest.mark.slow

RELEASE = "9a06876"
TEXTS = [*AWKWARD_TEXTS, "<b>sole</b> https://example.org/a,pioggia"]
STORE = """
import json, sys
from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.exporting.export import export
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.training.run import train
from onlstm_capsule.training.trainer import FoldTrainer

data, changes, texts = json.load(open("given.json"))
train(load_recipe("ami", changes), "ami", data)
train(load_recipe("haspeede2", [*changes, "model.architecture=stock"]), "stock", data)
export("ami", "onnx")
scores = {m: Classifier.load(m).probabilities(texts).tolist() for m in ("ami", "stock", "onnx")}
json.dump(scores, open("scores.json", "w"))

step = FoldTrainer.training_step
FoldTrainer.training_step = lambda t, *a: sys.exit() if t.state.global_step > 16 else step(t, *a)
train(load_recipe("ami", changes), "unfinished", data)
"""


@pytest.fixture(scope="module")
def stored(tmp_path_factory, backbone, corpora):
    folder = tmp_path_factory.mktemp("format-1")
    data = shutil.copytree(corpora, folder / "data")
    write_templates(data)
    (folder / "given.json").write_text(json.dumps([str(data), tiny_changes(backbone), TEXTS]))
    run_release(RELEASE, STORE, folder)
    return folder


@pytest.mark.parametrize("model", ["ami", "stock", "onnx"])
def test_its_checkpoints_and_exports_give_the_same_scores(stored, model):
    expected = np.array(read_json(stored / "scores.json")[model])
    assert Classifier.load(stored / model).probabilities(TEXTS) == pytest.approx(expected, abs=1e-6)


def test_merging_its_checkpoint_moves_the_temperature_into_the_weights(stored, cli, tmp_path):
    assert read_json(stored / "ami" / "config.json")["calibration_temperature"] != 1
    assert cli("merge", stored / "ami", "--output", tmp_path).status == 0
    assert read_json(tmp_path / "config.json")["calibration_temperature"] == 1
    expected = np.array(read_json(stored / "scores.json")["ami"])
    assert Classifier.load(tmp_path).probabilities(TEXTS) == pytest.approx(expected, abs=1e-5)


def test_its_unfinished_run_resumes_from_its_recipe_and_keeps_its_text_rules(stored, caplog):
    folder = stored / "unfinished"
    with caplog.at_level("INFO", "onlstm_capsule"):
        train(load_recipe(folder / "recipe.yaml"), folder, stored / "data")
    assert "Resuming" in caplog.text
    assert Classifier.load(folder).windows(TEXTS) == Classifier.load(stored / "ami").windows(TEXTS)


def test_its_run_gets_a_card_and_is_pushed_with_its_export(stored, cli):
    assert cli("card", stored / "ami", "--output", stored / "ami").status == 0
    assert "AMI's template sentences" in (stored / "ami" / "README.md").read_text()
    result = cli("push", stored / "ami", "owner/model", "--export", stored / "onnx", "--dry-run")
    assert result.status == 0, result.err
