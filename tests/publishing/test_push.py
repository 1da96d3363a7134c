import json
import re
import runpy
import shutil
import time
from pathlib import Path

import pytest
from huggingface_hub import CommitOperationAdd, HfApi
from huggingface_hub.inference._generated.types import TextClassificationOutputElement

from modeling_onlstm_capsule import standalone
from modeling_onlstm_capsule.standalone import CODE_FILES
from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.labels.samples import example_texts
from onlstm_capsule.publishing import staging
from onlstm_capsule.training.run import train
from tests.publishing.hub import sha256
from tests.support import by_label, made_up_rows, run_alone, write_csv, write_workbook

pytestmark = pytest.mark.slow

REPO = "owner/model"
REPO_FILES = {
    *CODE_FILES,
    *("README.md", "config.json", "handler.py", "model.safetensors", "requirements.txt"),
    *("tokenizer.json", "tokenizer_config.json"),
}
SCORE_REPOS = """
import json, transformers
pipelines = [
    transformers.pipeline("text-classification", model=repo, trust_remote_code=True)
    for repo in sys.argv[1:]
]
print(json.dumps([classify("@anna sole " * 40, top_k=None) for classify in pipelines]))
"""


def library_scores(folder, text="@anna sole " * 40):
    return pytest.approx(Classifier.load(folder, fp32=True).predict([text])[0].scores, abs=1e-4)


@pytest.fixture
def model(trained, tmp_path):
    return shutil.copytree(trained["ami"], tmp_path / "model")


def test_push_makes_one_commit_of_only_the_models_files(hub, cli, model, tmp_path):
    for name in ("checkpoint-5/optimizer.pt", "training_args.bin", "train.tsv", "mine.py"):
        (model / name).parent.mkdir(exist_ok=True)
        (model / name).write_text("private")
    for name, key in (("config.json", "_name_or_path"), ("tokenizer_config.json", "vocab_file")):
        write_json(model / name, read_json(model / name) | {key: str(model)})

    result = cli("push", model, REPO)
    assert result.status == 0, result.err
    assert f"Published {hub.url}/{REPO}" in result.out
    files = hub.repos["model", REPO].files()
    assert (set(files), hub.calls.count("commit")) == (REPO_FILES, 1)
    assert files["model.safetensors"] == (model / "model.safetensors").read_bytes()
    assert hub.calls.count("lfs_part") > 1
    assert not [name for name, data in files.items() if str(tmp_path.parent).encode() in data]

    # The card's snippet loads the repo through the cache's links, then offline from that cache.
    snippet = re.search(r"```python\n(.*?)```", files["README.md"].decode(), re.DOTALL)[1]
    code = "import json, builtins\nprint = lambda r: builtins.print(json.dumps(r))\n" + snippet
    expected = library_scores(model, example_texts(("misogynous",))[0])
    assert by_label(run_alone(code, home=tmp_path / "home")) == expected
    assert next((tmp_path / "home").glob("hub/*/snapshots/*/onlstm.py")).is_symlink()
    assert by_label(run_alone(code, home=tmp_path / "home", HF_HUB_OFFLINE="1")) == expected


def test_weights_also_go_up_through_xet(hub, model, tmp_path):
    code = """
del sys.modules["onlstm_capsule"], sys.modules["modeling_onlstm_capsule"]
from pathlib import Path
from modeling_onlstm_capsule import standalone
from onlstm_capsule.publishing.upload import upload
upload(Path(sys.argv[1]), "owner/model", "model", False, None)
print("{}")
"""
    run_alone(code, model, home=tmp_path / "home", HF_HUB_DISABLE_XET="0")
    weights = (model / "model.safetensors").read_bytes()
    assert hub.repos["model", REPO].files()["model.safetensors"].decode() == sha256(weights)
    assert hub.xet_bytes > len(weights) / 2 and "lfs_batch" not in hub.calls


def test_a_dry_run_lists_the_files_without_a_token_or_a_request(
    hub, cli, model, unchecked, monkeypatch
):
    monkeypatch.delenv("HF_TOKEN")
    result = cli("push", model, REPO, "--dry-run", "--space")
    assert result.status == 0 and hub.calls == []
    assert REPO_FILES | {"index.html", "model.onnx"} <= set(result.out.split())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("import torch\n", "import torch, onlstm_capsule\n", "does not load on its own"),
        ("candidate.tanh()", "candidate.tanh() * 3", "On its own the model scores"),
    ],
)
def test_a_folder_that_fails_alone_is_not_uploaded(hub, cli, model, monkeypatch, old, new, message):
    def copy_broken_code(folder, copy_code=standalone.copy_code):
        copy_code(folder)
        (folder / "onlstm.py").write_text((folder / "onlstm.py").read_text().replace(old, new))

    monkeypatch.setattr(standalone, "copy_code", copy_broken_code)
    result = cli("push", model, REPO)
    assert (result.status, hub.calls) == (2, [])
    assert message in result.err


def test_private_and_revision_are_honoured(hub, cli, model, unchecked):
    assert cli("push", model, REPO, "--private", "--revision", "try/one").status == 0
    repo = hub.repos["model", REPO]
    assert (repo.private, set(repo.files("try/one")), repo.files("main")) == (True, REPO_FILES, {})


def test_private_refuses_a_repo_that_is_already_public(hub, cli, model, unchecked):
    cli("push", model, REPO, "--revision", "first")
    result = cli("push", model, REPO, "--private")
    assert result.status == 2 and "is public" in result.err
    assert hub.repos["model", REPO].files("main") == {}


def test_a_missing_token_is_named_before_any_request(hub, cli, model, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    result = cli("push", model, REPO)
    assert (result.status, hub.calls) == (2, []) and "hf auth login" in result.err


@pytest.mark.parametrize("repo_id", ["model", "a/b/c", "owner/bad name"])
def test_a_bad_repo_id_is_refused(hub, cli, model, repo_id):
    result = cli("push", model, repo_id)
    assert (result.status, hub.calls) == (2, []) and repo_id in result.err


@pytest.mark.parametrize(
    ("route", "fault", "message"),
    [
        ("create", 401, "token is not valid"),
        ("create", 403, "Not allowed here. The token needs write access"),
        ("lfs_part", 403, "status 403"),
        ("commit", 500, "status 500"),
        ("create", "drop", "connection to the Hub failed"),
        ("lfs_part", "drop", "connection to the Hub failed"),
        ("commit", "drop", "connection to the Hub failed"),
    ],
)
def test_a_failure_is_explained_and_pushing_again_is_safe(
    hub, cli, model, unchecked, monkeypatch, route, fault, message
):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    hub.faults[route] = fault
    result = cli("push", model, REPO)
    assert result.status == 2 and message in result.err
    assert all(repo.files() == {} for repo in hub.repos.values())

    hub.faults.clear()
    assert [cli("push", model, REPO).status for _ in range(2)] == [0, 0]
    repo = hub.repos["model", REPO]
    assert (set(repo.files()), len(repo.commits)) == (REPO_FILES, 2)


def test_shards_replace_the_single_file_of_an_earlier_push(hub, cli, model, unchecked, tmp_path):
    cli("push", model, REPO)
    Classifier.load(model).backend.model.save_pretrained(
        tmp_path / "sharded", max_shard_size="100KB"
    )
    assert cli("push", tmp_path / "sharded", REPO, "--public").status == 0
    files = hub.repos["model", REPO].files()
    assert "model.safetensors.index.json" in files and "model.safetensors" not in files


def test_an_edited_card_is_published_only_when_named(hub, cli, model, unchecked):
    assert "--card" not in cli("push", model, REPO).err
    with (model / "README.md").open("a") as card:
        card.write("A line of my own.\n")
    assert "pass --card" in cli("push", model, REPO).err
    assert b"my own" not in hub.repos["model", REPO].files()["README.md"]
    cli("push", model, REPO, "--card", model / "README.md")
    published = hub.repos["model", REPO].files()["README.md"].decode()
    assert "my own" in published and f'model="{REPO}"' in published


def test_transformers_own_pushes_and_a_pushed_baseline_stand_alone(
    hub, cli, model, unchecked, tiny_recipe, corpora, tmp_path
):
    push = """
import transformers as t
model = t.AutoModel.from_pretrained(sys.argv[1], trust_remote_code=True)
model.push_to_hub("owner/by-model")
arguments = t.TrainingArguments("out", hub_model_id="owner/by-trainer")
t.Trainer(model, arguments).push_to_hub()
print("{}")
"""
    run_alone(push, model, home=tmp_path / "pusher")
    stock = tmp_path / "stock"
    train(tiny_recipe("ami", "model.architecture=stock"), stock, corpora)
    assert cli("push", stock, "owner/stock").status == 0
    repos = ("owner/by-model", "owner/by-trainer", "owner/stock")
    results = run_alone(SCORE_REPOS, *repos, home=tmp_path / "user")
    assert [*map(by_label, results)] == [*map(library_scores, (model, model, stock))]


def test_the_cli_takes_a_hub_id_as_its_model(hub, cli, model, unchecked, tmp_path):
    cli("push", model, REPO)
    code = """
del sys.modules["onlstm_capsule"], sys.modules["modeling_onlstm_capsule"]
from modeling_onlstm_capsule import standalone
from onlstm_capsule.cli import main
from modeling_onlstm_capsule import standalone
from onlstm_capsule.publishing import push
push.check_standalone = lambda *_: None
push.push("owner/model", "owner/copy")
main(["predict", "owner/copy", "--text", "sole"])
"""
    assert run_alone(code, home=tmp_path / "home")["scores"] == library_scores(model, "sole")
    assert set(hub.repos["model", "owner/copy"].files()) == REPO_FILES


def test_the_handler_answers_in_the_format_that_the_hubs_client_reads(trained):
    folder = trained["ami"]
    handler = runpy.run_path(Path(staging.REPO_FILES, "handler.py"))["EndpointHandler"](str(folder))
    answer = json.dumps(handler({"inputs": "tuono"})).encode()
    elements = TextClassificationOutputElement.parse_obj_as_list(answer)[0]
    assert {e.label: e.score for e in elements} == library_scores(folder, "tuono")
    assert [e.score for e in elements] == sorted((e.score for e in elements), reverse=True)
    assert [*map(len, handler({"inputs": ["a", "b"], "parameters": {"top_k": 1}}))] == [1, 1]
    for parameters, name in (({"top_k": "2"}, "top_k"), ({"function_to_apply": "x"}, "softmax")):
        with pytest.raises(ValueError, match=name):
            handler({"inputs": "a", "parameters": parameters})
    with pytest.raises(ValueError, match="inputs"):
        handler({"text": "a"})


@pytest.fixture(scope="module")
def own_model(tmp_path_factory, tiny_recipe):
    folder = tmp_path_factory.mktemp("own")
    rows = [(i, text, ["ok", "spam"][y]) for i, text, y in made_up_rows(20, 2, 1)]
    table = write_workbook(
        folder / "a.xlsx", segreto1=[("segreto2", "segreto3", "segreto4"), *rows]
    )
    names = [
        "sheet=segreto1",
        "id_column=segreto2",
        "text_column=segreto3",
        "label_columns=[segreto4]",
    ]
    train(tiny_recipe("custom", *(f"data.{name}" for name in names)), folder / "run", table)
    return folder / "run"


def test_a_model_of_the_users_own_texts_is_private_and_names_nothing_of_theirs(
    hub, cli, own_model, unchecked
):
    assert cli("push", own_model, REPO).status == 0
    assert (repo := hub.repos["model", REPO]).private and set(repo.files()) == REPO_FILES
    assert not [name for name, data in repo.files().items() if b"segreto" in data]
    assert cli("push", own_model, "owner/open", "--public").status == 0
    assert not hub.repos["model", "owner/open"].private
    assert "pass --public" in cli("push", own_model, "owner/open").err


def test_a_model_without_a_run_may_have_learnt_anything_and_is_private(
    hub, cli, trained, unchecked, tmp_path
):
    Classifier.load(trained["ami"]).backend.model.save_pretrained(tmp_path / "tuned")
    for model, name in ((tmp_path / "tuned", "owner/tuned"), (trained["ami"], REPO)):
        assert cli("push", model, name).status == 0
    assert [repo.private for repo in hub.repos.values()] == [True, False]


def test_an_adapter_is_merged_by_push(hub, cli, adapter, tagged, tmp_path):
    assert cli("push", adapter, REPO).status == 0
    files = hub.repos["model", REPO].files()
    assert set(files) == REPO_FILES
    assert not [name for name, data in files.items() if str(tmp_path.parent).encode() in data]
    (results,) = run_alone(SCORE_REPOS, REPO, home=tmp_path / "home")
    assert by_label(results) == library_scores(adapter)


def test_a_revision_pins_a_model_and_an_adapters_base(
    hub, cli, trained, unchecked, tiny_recipe, corpora, tmp_path, monkeypatch
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    assert cli("push", trained["ami"], REPO).status == 0
    first = hub.repos["model", REPO].sha("main")
    train(tiny_recipe("ami", f"model.backbone={REPO}", "adapter.rank=2"), tmp_path / "a", corpora)
    assert read_json(tmp_path / "a" / "adapter.json")["base"]["revision"] == first
    before = library_scores(tmp_path / "a")
    assert cli("push", trained["haspeede2"], REPO).status == 0
    assert Classifier.load(tmp_path / "a").predict(["@anna sole " * 40])[0].scores == before
    assert [len(Classifier.load(name).labels) for name in (REPO, f"{REPO}@{first}")] == [2, 3]


def test_saving_with_push_to_hub_uploads_the_code_and_the_tokenizer(hub, trained, tmp_path):
    Classifier.load(trained["ami"]).backend.model.save_pretrained(
        tmp_path / "a", push_to_hub=True, repo_id=REPO
    )
    assert {*CODE_FILES, "tokenizer.json", "config.json"} <= set(hub.repos["model", REPO].files())


def test_a_refused_space_stops_before_any_upload(hub, cli, trained, unchecked):
    hub.faults["create"] = 403
    result = cli("push", trained["ami"], REPO, "--space")
    assert result.status == 2 and "write access" in result.err and "commit" not in hub.calls


def test_an_adapter_and_an_export_on_the_hub_work_in_the_commands(
    hub, cli, adapter, exported, tmp_path, monkeypatch
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    api = HfApi()
    for name, folder, place in (("owner/adapter", adapter, ""), (REPO, exported["ami"], "onnx/")):
        api.create_repo(name)
        files = [path for path in folder.iterdir() if path.is_file()]
        api.create_commit(
            name, [CommitOperationAdd(place + own.name, own) for own in files], commit_message="Add"
        )
    asked = ("--text", "oggi sole")
    assert cli("predict", "owner/adapter", *asked).out == cli("predict", adapter, *asked).out != ""
    table = write_csv(tmp_path / "a.csv", [("id", "text", "kind"), *made_up_rows(30, 3, 1)])
    result = cli("review", f"{REPO}/onnx", table, "--next", 3, "--output", tmp_path / "b.csv")
    assert result.status == 0, result.err
