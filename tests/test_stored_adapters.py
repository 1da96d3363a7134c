"""What each release with adapters and feedback files stored still opens."""

import json

import numpy as np
import pytest

from onlstm_capsule import Classifier
from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.files import read_json
from onlstm_capsule.serving.feedback import Feedback
from onlstm_capsule.tables.reader import read_rows
from onlstm_capsule.training.run import train
from tests.support import AWKWARD_TEXTS, made_up_rows, run_release, tiny_changes

pytestmark = pytest.mark.slow

# Each with what its recipe needs to train on the tiny corpus alone.
RELEASES = {
    "bd86f26": [],
    "b7ddb1c": [
        "data.labels=[toxicity, hate, misogyny]",
        "data.validation=null",
        "distillation=null",
    ],
}
# Today's text rules would read each of the last three otherwise.
TEXTS = [*AWKWARD_TEXTS, "soooole **pioggia**", "#OggiSole @stronzo", '<a title="tuono">']
MODELS = ["adapter", "adapted", "merged", "onnx"]
STORE = """
import json, pathlib
from onlstm_capsule import Classifier
from onlstm_capsule.adapting.adapt import adapt
from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.exporting.export import export
from onlstm_capsule.publishing.merge import merge
from onlstm_capsule.serving.feedback import Feedback
from onlstm_capsule.training.run import train

changes, decisions, models, texts = json.load(open("given.json"))
train(load_recipe("moderation", changes), "adapter")
for name in ("decisions.csv", "decisions.jsonl"):
    for number, text, flag in decisions:
        row = {"id": number, "text": text, "score": 0.5, "model_digest": "0a"}
        Feedback(pathlib.Path(name)).append(row, {"toxicity": flag}, ["toxicity", "hate"])
adapt("adapter", ["decisions.csv"], "adapted")
merge("adapted", "merged")
export("adapted", "onnx")
exact = {"fp32": True} if "fp32" in Classifier.load.__code__.co_varnames else {}
loaded = {m: Classifier.load(m, **({} if m == "onnx" else exact)) for m in models}
scores = {m: loaded[m].probabilities(texts).tolist() for m in models}
json.dump(scores, open("scores.json", "w"))
"""


@pytest.fixture(scope="module", params=RELEASES)
def stored(request, tmp_path_factory, backbone, tagged):
    folder = tmp_path_factory.mktemp("adapters-1")
    changes = tiny_changes(backbone, f"data.mixture={{'{tagged}': null}}", "adapter.rank=4")
    given = [changes + RELEASES[request.param], list(made_up_rows(40, 2, 7)), MODELS, TEXTS]
    (folder / "given.json").write_text(json.dumps(given))
    run_release(request.param, STORE, folder)
    return folder


@pytest.mark.parametrize("model", MODELS)
def test_its_models_give_the_same_scores(stored, model):
    expected = np.array(read_json(stored / "scores.json")[model])
    exact = Classifier.load(stored / model, fp32=model != "onnx")
    assert exact.probabilities(TEXTS) == pytest.approx(expected, abs=1e-5)
    assert Classifier.load(stored / model).probabilities(TEXTS) == pytest.approx(expected, abs=0.05)


def test_its_recipe_still_runs(stored, tmp_path):
    recipe = load_recipe(stored / "adapter" / "recipe.yaml")
    assert (
        train(recipe, tmp_path)["recipe"]
        == read_json(stored / "adapter" / "metrics.json")["recipe"]
    )


@pytest.mark.parametrize("name", ["decisions.csv", "decisions.jsonl"])
def test_its_feedback_takes_more_rows_and_is_learnt(stored, cli, tmp_path, name):
    row = {"id": "new", "text": "oggi pioggia"}
    Feedback(stored / name).append(row, {"toxicity": 1}, ["toxicity", "hate", "insult", "threat"])
    assert len(read_rows(stored / name)) == 41
    result = cli("adapt", stored / "adapter", stored / name, "--output", tmp_path, "--json")
    assert json.loads(result.out)["toxicity"]["rows"] == 41
