"""Saved folders, in processes that cannot import the package, offline and with an empty cache."""

import shutil
import sys

import numpy as np
import pytest
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification

from modeling_onlstm_capsule import register
from modeling_onlstm_capsule.standalone import ADAPTER_CODE_FILES, CODE_FILES
from onlstm_capsule.files import write_json
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.publishing.staging import REPO_FILES
from tests.support import AWKWARD_TEXTS, ROOT, CnnModel, by_label, run_alone, skip_outside_ci

ENDPOINT_PYTHON = ROOT / ".venv-endpoint" / "bin" / "python"

PROBE = """
import json, runpy
import transformers as t
texts_file, handler_file, *folders = sys.argv[1:]
texts, results = json.load(open(texts_file, encoding="utf-8")), []
for folder in folders:
    remote = {"trust_remote_code": True}
    config = t.AutoConfig.from_pretrained(folder, **remote)
    batch = t.AutoTokenizer.from_pretrained(folder, **remote)(
        texts, padding=True, truncation=True, return_tensors="pt"
    )
    autos = (t.AutoModel, t.AutoModelForSequenceClassification)
    models = [auto.from_pretrained(folder, **remote) for auto in autos]
    classify = t.pipeline("text-classification", model=folder, device="cpu", **remote)
    handler = runpy.run_path(handler_file)["EndpointHandler"](folder)
    results.append({
        "classes": [type(item).__name__ for item in (config, *models)],
        "ids": batch["input_ids"].tolist(),
        "logits": [model(**batch).logits.tolist() for model in models],
        "pipeline": list(classify((text for text in texts), top_k=None, batch_size=16)),
        "raw": classify(texts[2], top_k=None, function_to_apply="none"),
        "handler": handler({"inputs": texts}),
    })
print(json.dumps({"version": t.__version__, "results": results}))
"""

FINE_TUNE = """
import json
import transformers as t
for source, target in zip(sys.argv[1::2], sys.argv[2::2]):
    tokenizer = t.AutoTokenizer.from_pretrained(source, trust_remote_code=True)
    model = t.AutoModelForSequenceClassification.from_pretrained(source, trust_remote_code=True)
    rows = [{**tokenizer("sole " * n), "labels": n % 2} for n in range(1, 9)]
    arguments = t.TrainingArguments(target, max_steps=3, learning_rate=1e-2, save_strategy="no")
    trainer = t.Trainer(model, arguments, train_dataset=rows, processing_class=tokenizer)
    trainer.train()
    trainer.save_model()
print("{}")
"""


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    def run(folders, python=sys.executable):
        home = tmp_path_factory.mktemp("alone")
        write_json(home / "texts.json", AWKWARD_TEXTS)
        files = home / "texts.json", REPO_FILES / "handler.py"
        return run_alone(PROBE, *files, *folders, home=home, python=python)

    return run


def assert_agrees_with_the_library(folder, result):
    classifier = Classifier.load(folder)
    model = classifier.backend.model
    assert result["classes"] == [type(item).__name__ for item in (model.config, model, model)]
    batch = classifier.backend.tokenizer(
        AWKWARD_TEXTS, padding=True, truncation=True, return_tensors="pt"
    )
    assert result["ids"] == batch["input_ids"].tolist()
    assert result["ids"][2] == result["ids"][3], "preprocessing was lost"
    logits = model(**batch).logits.tolist()
    np.testing.assert_allclose(result["logits"], [logits, logits], atol=1e-5)
    expected = [pytest.approx(p.scores, abs=1e-4) for p in classifier.predict(AWKWARD_TEXTS)]
    assert [by_label(scores) for scores in result["pipeline"]] == expected
    assert [by_label(scores) for scores in result["handler"]] == expected
    raw = dict(zip(classifier.labels, logits[2], strict=True))
    assert by_label(result["raw"]) == pytest.approx(raw, abs=1e-4)


@pytest.mark.parametrize("release", ["installed", "4.51.3"])
@pytest.mark.slow
def test_a_saved_folder_stands_alone_and_agrees_with_the_library(trained, probe, release):
    if release != "installed" and not ENDPOINT_PYTHON.exists():
        skip_outside_ci("run `make .venv-endpoint/installed` first")
    answer = probe(trained.values(), sys.executable if release == "installed" else ENDPOINT_PYTHON)
    assert (answer["version"] == "4.51.3") == (release == "4.51.3")
    for folder, result in zip(trained.values(), answer["results"], strict=True):
        assert_agrees_with_the_library(folder, result)


@pytest.mark.slow
def test_a_plain_trainer_fine_tunes_it_into_a_folder_that_stands_alone(trained, probe, tmp_path):
    pairs = [(folder, tmp_path / f"tuned_{name}") for name, folder in trained.items()]
    run_alone(FINE_TUNE, *(path for pair in pairs for path in pair), home=tmp_path / "home")
    results = probe(tuned for _, tuned in pairs)["results"]
    for (source, tuned), result in zip(pairs, results, strict=True):
        assert_agrees_with_the_library(tuned, result)
        before, after = (Classifier.load(f).probabilities(["sole"]) for f in (source, tuned))
        assert np.abs(after - before).max() > 1e-3


def test_registered_classes_load_a_folder_without_running_its_code(trained, tmp_path):
    folder = shutil.copytree(trained["haspeede2"], tmp_path / "model")
    for name in CODE_FILES:
        (folder / name).write_text("raise SystemExit")
    register()
    assert type(AutoConfig.from_pretrained(folder)) is CnnModel.config_class
    assert type(AutoModel.from_pretrained(folder)) is CnnModel
    assert type(AutoModelForSequenceClassification.from_pretrained(folder)) is CnnModel


def test_every_module_of_the_model_package_is_shipped_but_the_tool_for_trees():
    modules = {path.name for path in (ROOT / "modeling_onlstm_capsule").glob("*.py")}
    assert {*CODE_FILES, *ADAPTER_CODE_FILES} == modules - {"__init__.py", "trees.py"}


def test_saving_carries_only_a_tokenizer_that_fits_and_replaces_none(trained, backbone, tmp_path):
    model = CnnModel.from_pretrained(trained["haspeede2"])
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "tokenizer.json").write_text("mine")
    model.save_pretrained(tmp_path / "own")
    model.save_pretrained(tmp_path / "carried")
    model.resize_token_embeddings(500, mean_resizing=False)
    model.save_pretrained(tmp_path / "resized")
    CnnModel.from_pretrained(backbone).save_pretrained(tmp_path / "new")
    assert {path.parent.name: path.read_bytes() for path in tmp_path.glob("*/tokenizer.json")} == {
        "own": b"mine",
        "carried": (trained["haspeede2"] / "tokenizer.json").read_bytes(),
    }
