import json
import re
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch.testing import assert_close

from onlstm_capsule import Classifier
from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.errors import InputError
from onlstm_capsule.exporting.export import export
from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.labels.tasks import task_for
from onlstm_capsule.models.backbones import MODEL_CLASSES
from onlstm_capsule.models.evidence import read_predictions
from onlstm_capsule.models.resolving import READY_MODELS
from onlstm_capsule.training import fitting, results
from onlstm_capsule.training.models import backbone_of, build_config
from onlstm_capsule.training.packing import packed
from onlstm_capsule.training.run import train
from tests.support import (
    AWKWARD_TEXTS,
    built,
    by_label,
    interrupted,
    json_lines,
    run_alone,
    tagged_changes,
    tiny_changes,
    tiny_tokenizer,
)

ADAPT = ("adapter.rank=4", "training.frozen_layers=1")
TEXTS = [*AWKWARD_TEXTS[:-1], "oggi " * 60 + "<b>p i o g g i a</b>"]
SCORE_ALONE = """
import json, transformers
transformers.pipelines.base.logger.error = sys.exit
model = transformers.AutoModel.from_pretrained(sys.argv[1], trust_remote_code=True)
classify = transformers.pipeline("text-classification", model=sys.argv[1], trust_remote_code=True)
print(json.dumps(classify(json.loads(sys.argv[2]), top_k=None)))
"""


def scores(model):
    return Classifier.load(model, fp32=True).probabilities(TEXTS)


def test_an_adapter_holds_only_what_was_trained_and_names_its_base(adapter, backbone):
    weights = load_file(adapter / "adapter.safetensors")
    assert {weight.dtype for weight in weights.values()} == {torch.float16}
    encoder = [name for name in weights if name.startswith(("roberta.enc", "roberta.emb"))]
    assert len(encoder) == 3 * 6 * 2 and all(
        name.endswith((".lora_A", ".lora_B")) for name in encoder
    )
    assert not (adapter / "model.safetensors").exists()
    record = read_json(adapter / "adapter.json")
    assert (record["base"]["name"], record["licence"]) == (str(backbone), "apache-2.0")
    assert list(record["config"]["label_thresholds"]) == ["toxicity", "hate", "misogyny"]


def test_the_saved_adapter_gives_its_runs_predictions(adapter, cli, tagged):
    rows = json_lines(cli("predict", adapter, tagged.with_suffix(".csv"), "--fp32").out)[4::5]
    order = ["toxicity", "hate", "misogyny"].index
    given = [(f"tagged-{row['id']}", "|".join(sorted(row["labels"], key=order))) for row in rows]
    assert given == read_predictions(adapter, "validation")
    assert read_json(adapter / "metrics.json")["scores"]["validation"]["score"] > 0.8


@pytest.mark.parametrize("architecture", ["cnn_onlstm", "onlstm_capsule", "stock"])
def test_an_adapter_its_merge_and_its_export_agree(
    tiny_recipe, corpora, cli, tmp_path, architecture
):
    changes = (*ADAPT, f"model.architecture={architecture}", "training.learning_rate=1e-2")
    train(tiny_recipe("ami", *changes), tmp_path / "a", corpora)
    assert cli("merge", tmp_path / "a", "--output", tmp_path / "merged").status == 0
    export(tmp_path / "a", tmp_path / "onnx", "fp32")
    expected = scores(tmp_path / "a")
    assert np.ptp(expected, axis=0).max() > 0.01
    for other in ("merged", "onnx"):
        assert scores(tmp_path / other) == pytest.approx(expected, abs=1e-4)


def test_the_merge_is_the_model_that_was_trained(tiny_recipe, corpora, tmp_path, monkeypatch):
    seen, original = [], fitting.trained_tensors
    batch = tiny_tokenizer()(["oggi sole", "casa tuono tuono"], padding=True, return_tensors="pt")

    def watched(model, *more):
        seen.append(model.eval()(**batch).logits)
        return original(model, *more)

    monkeypatch.setattr(fitting, "trained_tensors", watched)
    monkeypatch.setattr(results, "choose_temperature", lambda *_: 2.0)
    train(tiny_recipe("ami", *ADAPT, "adapter.alpha=12"), tmp_path, corpora)
    assert_close(
        Classifier.load(tmp_path, fp32=True).backend.model(**batch).logits,
        seen[0] / 2,
        atol=5e-3,
        rtol=0,
    )


@pytest.mark.slow
@pytest.mark.parametrize("is_merged", [True, False])
def test_it_loads_without_the_package(adapter, cli, tmp_path, is_merged):
    assert cli("merge", adapter, "--output", tmp_path / "merged").status == 0
    folder = tmp_path / "merged" if is_merged else adapter
    alone = run_alone(SCORE_ALONE, folder, json.dumps(TEXTS), home=tmp_path / "home")
    for ranked, expected in zip(
        alone, Classifier.load(adapter, fp32=True).predict(TEXTS), strict=True
    ):
        assert by_label(ranked) == pytest.approx(expected.scores, abs=1e-4)


def test_a_merge_replaces_only_a_merge_and_only_when_asked(adapter, cli, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "config.json").write_text("mine")
    assert (
        "not a merged model"
        in cli("merge", adapter, "--output", tmp_path / "mine", "--overwrite").err
    )
    command = ["merge", adapter, "--output", tmp_path / "merged"]
    assert cli(*command).status == 0 and "--overwrite" in cli(*command).err
    (tmp_path / "merged" / "notes.txt").write_text("mine")
    assert cli(*command, "--overwrite").status == 0 and (tmp_path / "merged" / "notes.txt").exists()


@pytest.mark.parametrize("architecture", ["cnn_onlstm", "onlstm_capsule", "stock"])
@pytest.mark.parametrize("multiple", [1, 32])
def test_packing_changes_no_logit_and_no_gradient(tiny_recipe, architecture, multiple):
    recipe = tiny_recipe("ami", f"model.architecture={architecture}")
    model = built(recipe, ["a", "b"]).train()
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0
    batch = tiny_tokenizer()(["sole", "oggi casa " * 9, ""], padding=True, return_tensors="pt")
    widths = []
    dense = model.roberta.encoder.layer[0].intermediate.dense
    dense.register_forward_hook(lambda _, inputs, __: widths.append(inputs[0].shape[:2].numel()))

    def step():
        logits = model(**batch).logits
        return logits, torch.autograd.grad(logits.square().sum(), dense.weight)

    with packed(model.roberta, multiple):
        within = step()
    assert_close(within, step(), atol=1e-5, rtol=1e-4)
    assert widths == [25 if multiple == 1 else 32, 60]


def test_an_adapters_run_resumes_to_the_unbroken_result(tiny_recipe, corpora, tmp_path):
    recipe = tiny_recipe("haspeede2", *ADAPT, "training.checkpoint_steps=4")
    train(recipe, tmp_path / "a", corpora)
    interrupted(lambda: train(recipe, tmp_path / "b", corpora), before_step=15)
    saved = load_file(tmp_path / "b" / "checkpoints" / "checkpoint-12" / "model.safetensors")
    assert not any("embeddings" in name for name in saved)
    train(recipe, tmp_path / "b", corpora)
    assert_close(*(load_file(tmp_path / f / "adapter.safetensors") for f in "ab"), rtol=0, atol=0)


@pytest.mark.parametrize("changes", [ADAPT, ()])
def test_training_goes_on_from_an_adapter(adapter, tiny_recipe, tagged, tmp_path, changes):
    recipe = tiny_recipe(
        "custom",
        *changes,
        f"model.backbone={adapter}",
        "training.learning_rate=1e-9",
        "training.epochs=1",
        "data.label_columns=[toxicity, hate, misogyny]",
    )
    metrics = train(recipe, tmp_path, tagged.with_suffix(".csv"))
    old, new = (Classifier.load(folder, fp32=True) for folder in (adapter, tmp_path))
    columns = [old.labels.index(label) for label in new.labels]
    before, after = (np.concatenate(c.window_logits(["OGGI Sole", "tuono"])) for c in (old, new))
    assert after * metrics["calibration"]["temperature"] == pytest.approx(
        before[:, columns], abs=0.02
    )
    assert (tmp_path / "adapter.json").exists() == bool(changes)
    assert new.config["trained_on"] == ["tagged", "custom"]


def test_a_base_that_changed_is_refused(adapter, backbone, tmp_path):
    copy, base = shutil.copytree(adapter, tmp_path / "a"), shutil.copytree(backbone, tmp_path / "b")
    record = read_json(copy / "adapter.json")
    write_json(copy / "adapter.json", record | {"base": record["base"] | {"name": str(base)}})
    assert scores(copy) == pytest.approx(scores(adapter))
    with (base / "model.safetensors").open("r+b") as stream:
        stream.seek(-4, 2)
        stream.write(b"abcd")
    with pytest.raises(InputError, match="moved or changed"):
        Classifier.load(copy, fp32=True)


@pytest.mark.parametrize("name", ["adapter.json", "adapter.safetensors", "text-rules.json"])
def test_an_adapter_that_is_cut_short_gets_a_message(adapter, cli, tmp_path, name):
    path = shutil.copytree(adapter, tmp_path / "a") / name
    path.write_bytes(path.read_bytes()[:200])
    result = cli("predict", path.parent, "--text", "ciao")
    assert result.status == 2 and f"{name} is damaged" in result.err


def test_rounding_the_frozen_maps_once_changes_no_weight_that_is_learnt(
    tiny_recipe, corpora, tmp_path, monkeypatch
):
    recipe = tiny_recipe("ami", *ADAPT, "training.precision=bf16", "data.max_train_rows=32")
    train(recipe, tmp_path / "once", corpora)
    monkeypatch.setattr(fitting, "round_frozen_maps", lambda model: None)
    train(recipe, tmp_path / "always", corpora)
    once, always = (load_file(tmp_path / own / "adapter.safetensors") for own in ("once", "always"))
    assert_close(once, always, rtol=0, atol=0)


def test_an_adapter_goes_on_with_more_layers_frozen_and_keeps_their_factors(
    tiny_recipe, adapter, tagged, tmp_path
):
    changes = (f"model.backbone={adapter}", "training.frozen_layers=3", "training.epochs=1")
    train(tiny_recipe("moderation", *tagged_changes(tagged), *changes), tmp_path)
    old, new = (load_file(folder / "adapter.safetensors") for folder in (adapter, tmp_path))
    changed = {key.split(".")[3] for key in old if "lora" in key and not old[key].equal(new[key])}
    assert changed == {"3"}


@pytest.mark.parametrize(("multi_label", "expected"), [(True, 32), (False, None)])
def test_runs_of_sentences_pass_on_to_labels_and_not_to_classes(multi_label, expected):
    recipe, task = load_recipe("ami"), task_for(["calm", "rude"], multi_label=multi_label)
    assert build_config(recipe, backbone_of(recipe), task).sentence_window == expected


@pytest.mark.parametrize(("name", "missing"), [("haspeede2", "PartisanLens"), ("ami", "EDOS")])
def test_a_published_recipe_runs_on_the_organisers_files_alone(
    name, missing, backbone, corpora, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr("onlstm_capsule.corpora.held_out.FIRST_LATER_ID", 1040)
    changes = tiny_changes(backbone, "training.epochs=1", "training.batch_size=128")
    metrics = train(load_recipe(name, changes), tmp_path, corpora)
    assert re.search(f"the rows of {missing}.* are not learnt", caplog.text)
    assert metrics["training_rows"] and (tmp_path / "adapter.safetensors").is_file()


@pytest.mark.parametrize("name", ["haspeede2", "ami", "moderation-small"])
@pytest.mark.parametrize("architecture", ["cnn_onlstm", "onlstm_capsule", "pooler", "stock"])
def test_a_recipe_takes_any_other_architecture(name, architecture, backbone):
    # A recipe may name its encoder by a Hub id, and the quick tests download nothing.
    on_hub = load_recipe(name).model.backbone not in READY_MODELS
    changes = tiny_changes(backbone, "model.layers=null") if on_hub else []
    recipe = load_recipe(name, [*changes, f"model.architecture={architecture}"])
    config = build_config(recipe, backbone_of(recipe), task_for(["calm", "rude"]))
    assert type(config) is MODEL_CLASSES[architecture].config_class
