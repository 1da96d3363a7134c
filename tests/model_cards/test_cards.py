import csv
import json
import re
import subprocess
import sys

import pytest
from huggingface_hub import ModelCard

from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.configuration.schema import Recipe
from onlstm_capsule.corpora.loading import load_corpus
from onlstm_capsule.files import read_json
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.model_cards.card import render_card
from onlstm_capsule.scoring.report import build_report
from tests.support import REAL_DATA, ROOT, by_label, json_lines, needs_real_data, table_rows

PUBLISHED = ["haspeede2", "ami"]
TEST_SETS = {"tweets": "HaSpeeDe 2 tweets", "news": "HaSpeeDe 2 headlines", "ami": "AMI 2020"}
MEASURED = [*PUBLISHED, "haspeede2-small"]


def card_results(card):
    return {result.dataset_config: result.metric_value for result in card.data.eval_results}


def run_results(metrics):
    return {k: round(v["score"], 4) for k, v in metrics["scores"].items() if k in TEST_SETS}


@pytest.mark.parametrize("name", ["haspeede2", "ami"])
def test_a_runs_card_holds_its_scores_and_its_models_own_outputs(trained, backbone, name):
    card = ModelCard.load(trained[name] / "README.md")
    data = card.data
    assert (data.license, data.language) == ("cc-by-nc-sa-4.0", "it")
    assert (data.library_name, data.pipeline_tag) == ("transformers", "text-classification")
    assert card_results(card) == run_results(read_json(trained[name] / "metrics.json"))
    predictions = Classifier.load(trained[name]).predict([entry["text"] for entry in data.widget])
    assert [by_label(entry["output"]) for entry in data.widget] == [
        pytest.approx(prediction.scores, abs=1e-4) for prediction in predictions
    ]
    assert "no commercial use" in card.text and "epochs: 8" in card.text
    # On the Hub, "ami" is a corpus of meetings.
    assert {result.dataset_type for result in data.eval_results} <= {"haspeede-2", "ami-2020"}
    assert data.datasets == (["evalitahf/hatespeech_detection"] if name == "haspeede2" else None)
    assert str(backbone) not in card.content and data.base_model is None


def test_a_model_without_a_run_claims_nothing(trained):
    card = ModelCard(render_card(Classifier.load(trained["ami"]), None))
    assert (card.data.license, card.data.eval_results) == (None, None)
    assert "No training run is recorded" in card.text


def test_the_card_command_copies_evidence_and_no_weights(cli, trained, tmp_path):
    assert cli("card", trained["ami"], "--output", tmp_path).status == 0
    names = {"README.md", "metrics.json", "predictions-ami.tsv", "predictions-validation.tsv"}
    assert {path.name for path in tmp_path.iterdir()} == names
    for name in names - {"README.md"}:
        assert (tmp_path / name).read_bytes() == (trained["ami"] / name).read_bytes()
    card = (tmp_path / "README.md").read_text(encoding="utf-8")
    assert "without the model's weights" in card and "pipeline(" not in card
    assert cli("card", trained["ami"], "--output", trained["haspeede2"]).status == 2


def test_an_adapters_card_folder_holds_its_weights_and_a_snippet_that_runs(
    cli, adapter, tmp_path, monkeypatch, capsys
):
    assert cli("card", adapter, "--output", tmp_path).status == 0
    card = ModelCard.load(tmp_path / "README.md")
    assert "pip install" in card.text and "@inproceedings" in card.text
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1], {})
    assert "'label': 'toxicity'" in capsys.readouterr().out


@pytest.mark.parametrize("name", MEASURED)
def test_committed_evidence_is_of_the_shipped_recipe(name):
    folder = ROOT / "model_cards" / name
    metrics, card = read_json(folder / "metrics.json"), ModelCard.load(folder / "README.md")
    assert Recipe.model_validate(metrics["recipe"]) == (recipe := load_recipe(name))
    assert card_results(card) == run_results(metrics)
    assert card.data.base_model == metrics.get("base_model", recipe.model.backbone)
    assert "hatecheck" in read_json(folder / "audits.json") and "### HateCheck" in card.text


def test_the_tables_have_each_published_score_in_its_own_row():
    readme, results = table_rows("README.md"), table_rows("docs/results.md")
    for name in PUBLISHED:
        scores = run_results(read_json(ROOT / "model_cards" / name / "metrics.json"))
        for test, score in scores.items():
            row = results[TEST_SETS[test]]
            assert readme[TEST_SETS[test]]["Score"] == row["Score"] == f"{score:.4f}"


def committed_predictions(name, test):
    path = ROOT / "model_cards" / name / f"predictions-{test}.tsv"
    with path.open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


@needs_real_data
@pytest.mark.parametrize(("name", "test"), [("haspeede2", "news"), ("ami", "ami")])
@pytest.mark.slow
def test_committed_weights_give_the_committed_predictions(name, test, real_models):
    examples = load_corpus(load_recipe(name).data, REAL_DATA).tests[test][::20]
    texts = "".join(json.dumps({"text": example.text}) + "\n" for example in examples)
    command = [sys.executable, "-m", "onlstm_capsule", "predict", ROOT / "model_cards" / name]
    command += ["-", "--fp32"]
    printed = subprocess.check_output(
        command, input=texts, env=real_models(ROOT / "model_cards" / name), text=True
    )
    expected = [row["label"] for row in committed_predictions(name, test)[::20]]
    assert [own["label"] for own in json_lines(printed)] == expected
    assert len(set(expected)) > 1


@needs_real_data
@pytest.mark.parametrize("name", MEASURED)
def test_committed_predictions_give_the_committed_scores(name):
    folder = ROOT / "model_cards" / name
    corpus = load_corpus(load_recipe(name).data, REAL_DATA)
    for test, recorded in read_json(folder / "metrics.json")["scores"].items():
        gold = {e.id: e.label for e in corpus.tests.get(test, corpus.training)}
        rows = committed_predictions(name, test)
        predicted = [corpus.task.labels.index(row["label"]) for row in rows]
        report = build_report([gold[row["id"]] for row in rows], predicted, corpus.task)
        assert (report.score, report.confusion) == (recorded["score"], recorded["confusion"])
        assert test == "validation" or [row["id"] for row in rows] == list(gold)
