"""The mean of several models, and a first member that clears the plainly harmless windows."""

import json
import shutil

import httpx2
import numpy as np
import pytest
from scipy.special import expit, logit
from transformers import AutoConfig, AutoModel, pipeline

from onlstm_capsule import Classifier
from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.inference.classifier import load
from onlstm_capsule.inference.ensemble_backend import is_unsure
from onlstm_capsule.labels.flagging import Overrides
from onlstm_capsule.models.ensemble import FIRST_MARGIN, write_ensemble
from onlstm_capsule.models.records import Blend
from onlstm_capsule.models.resolving import resolve_with_first
from onlstm_capsule.training.run import train
from tests.support import (
    by_label,
    json_lines,
    made_up_rows,
    read_csv,
    running_server,
    tagged_changes,
    write_csv,
)

TEXTS = [*dict.fromkeys(text for _, text, _ in made_up_rows(60, 3, 5)), "oggi casa", "mare pane"]
THRESHOLDS = {"toxicity": 0.6, "hate": 0.5, "misogyny": 0.4}


@pytest.fixture(scope="module")
def members(tmp_path_factory, adapter, tiny_recipe, tagged):
    recipe = tiny_recipe(
        "moderation", *tagged_changes(tagged), "training.epochs=6", "training.seed=1"
    )
    train(recipe, folder := tmp_path_factory.mktemp("other"))
    return [str(folder), str(adapter)]


@pytest.fixture
def ensemble(members, tmp_path):
    def write(**blend):
        (folder := tmp_path / "ensemble").mkdir(exist_ok=True)
        write_ensemble(folder, members, Blend(**blend))
        return folder

    return write


def test_its_logits_are_the_mean_of_its_members_over_its_own_temperature(ensemble, members):
    model = Classifier.load(ensemble(temperature=2, thresholds=THRESHOLDS))
    one, other = (logit(Classifier.load(name).probabilities(TEXTS)) for name in members)
    assert np.abs(one - other).max() > 0.1
    assert model.probabilities(TEXTS) == pytest.approx(expit((one + other) / 4), abs=1e-5)
    assert model.rule.thresholds == THRESHOLDS


def test_a_cleared_text_keeps_the_first_members_scores_whatever_its_neighbours(ensemble, members):
    together = Classifier.load(ensemble(temperature=2)).probabilities(TEXTS)
    first = Classifier.load(members[0]).probabilities(TEXTS)
    model = Classifier.load(ensemble(temperature=2, margin=0.1))
    scores = model.probabilities(TEXTS)
    cleared, passed_on = (np.abs(scores - own).max(axis=1) < 1e-5 for own in (first, together))
    assert (cleared != passed_on).all() and cleared.any() and passed_on.any()
    assert not model.rule.flags(scores[cleared]).any()
    alone = np.concatenate([model.probabilities([text]) for text in TEXTS])
    assert alone == pytest.approx(scores, abs=1e-5)


@pytest.mark.parametrize(
    ("threshold", "label", "bar"),
    [(None, 1, 0), (None, 2, logit(0.4)), (expit(-5), 0, -5), (expit(1), 1, 1)],
)
def test_the_margin_lies_under_each_threshold_in_force(ensemble, threshold, label, bar):
    model = Classifier.load(ensemble(thresholds=THRESHOLDS))
    logits = np.full((3, 3), -20.0)
    logits[:, label] = [bar - 2.01, bar - 1.99, 20]
    rule = model.with_overrides(Overrides(threshold=threshold)).rule
    assert is_unsure(logits, rule, 2).tolist() == [False, True, True]


def test_two_faint_classes_count_together(trained):
    rule, share = Classifier.load(trained["ami"]).rule, expit(-FIRST_MARGIN)
    logits = np.log([[1 - 2 * each, each, each] for each in (0.45 * share, 0.55 * share)])
    assert is_unsure(logits, rule, FIRST_MARGIN).tolist() == [False, True]


def test_words_are_weighed_without_the_margin(ensemble):
    text = "oggi pioggia pioggia casa"
    expected = Classifier.load(ensemble()).explain(text)
    assert Classifier.load(ensemble(margin=0.1)).explain(text) == expected != []


def test_every_command_that_scores_takes_it(cli, ensemble, tagged, tmp_path):
    folder, table = ensemble(margin=2, thresholds=THRESHOLDS), tagged.with_suffix(".csv")
    expected = Classifier.load(folder).probabilities([row["text"] for row in read_csv(table)])
    assert cli("export", folder, "--output", tmp_path / "exported").status == 0
    moved = shutil.move(tmp_path / "exported", tmp_path / "moved")
    for model in (folder, moved):
        printed = json_lines(cli("predict", model, table).out)
        assert [[*row["scores"].values()] for row in printed] == pytest.approx(expected, abs=1e-5)
    assert json.loads(cli("evaluate", folder, table, "--json").out)["score"] > 0.9
    (terms := tmp_path / "terms.txt").write_text("mare\n")
    assert cli("audit", folder, table, "--terms", terms).status == 0
    assert cli("review", folder, table, "--doubtful", 5, "--output", tmp_path / "a.csv").status == 0
    fresh = write_csv(tmp_path / "new.csv", [("text",), *([text] for text in TEXTS)])
    assert cli("review", folder, fresh, "--next", 5, "--output", tmp_path / "b.csv").status == 0
    assert cli("export", folder, "--output", moved, "--overwrite").status == 0
    assert cli("export", moved, "--output", tmp_path / "again").status == 2


def test_an_adapted_ensemble_learns_a_new_label_in_each_member(cli, ensemble, tmp_path):
    rows = [
        (text, "spam" if "treno" in text else "ok")
        for text in (
            f"{a} {b} {c}"
            for a in ("treno", "mare")
            for b in ("oggi", "casa", "pane", "sera", "libro")
            for c in ("oggi", "strada", "pane", "casa")
        )
    ]
    table, output = write_csv(tmp_path / "a.csv", [("text", "label"), *rows]), tmp_path / "out"
    for more in ((), ("--overwrite",)):
        result = cli("adapt", ensemble(margin=2), table, "--output", output, *more)
        assert result.status == 0, result.err
    adapted = Classifier.load(output)
    assert read_json(output / "ensemble.json")["margin"] == 2
    for model in (adapted, *adapted.members):
        spam, other = model.predict(["treno sera sera", "mare sera sera"])
        assert "spam" in spam.labels and "spam" not in other.labels


def test_what_needs_one_models_weights_names_the_members(cli, ensemble, members, tmp_path):
    folder = ensemble()
    for command in (
        ["merge", folder, "--output", tmp_path / "merged"],
        ["push", folder, "owner/model", "--dry-run"],
        ["export", folder, "--output", tmp_path / "page", "--page"],
    ):
        result = cli(*command)
        assert result.status == 2 and all(name in result.err for name in members)
    for loader in (
        AutoConfig.from_pretrained,
        AutoModel.from_pretrained,
        lambda name: pipeline("text-classification", model=name),
    ):
        with pytest.raises(ValueError, match=f"an ensemble.*{members[0]}"):
            loader(str(folder))


def test_a_recipe_fits_an_ensemble_which_can_then_teach(
    members, tagged, tiny_recipe, tmp_path, monkeypatch
):
    monkeypatch.setattr("onlstm_capsule.training.results.choose_temperature", lambda *_: 1.5)
    changes = [f"model.members={members}", f"data.validation=['{tagged}']"]
    recipe = load_recipe(
        "moderation-ensemble", [*changes, "data.labels=[toxicity, hate, misogyny]"]
    )
    metrics, record = train(recipe, tmp_path / "both"), read_json(tmp_path / "both/ensemble.json")
    assert metrics["scores"]["validation"]["score"] > 0.9
    assert record["temperature"] == metrics["calibration"]["temperature"] == 1.5
    assert (record["members"], [*record["thresholds"]]) == (members, [*THRESHOLDS])
    assert members[0] not in (tmp_path / "both/README.md").read_text()
    teaching = (f"distillation.teacher={tmp_path / 'both'}", "distillation.splices_per_row=0")
    student = tiny_recipe("moderation", *tagged_changes(tagged), *teaching, "training.epochs=6")
    assert train(student, tmp_path / "student")["scores"]["validation"]["score"] > 0.9


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "later release"),
        ({"temperature": 0}, "temperature"),
        ({"members": ["."] * 2}, "cannot be a member"),
        ({"members": ["./gone", "./lost"]}, "does not exist"),
        ({"thresholds": {"spam": 0.5}}, "threshold for spam"),
    ],
)
def test_a_faulty_file_is_refused(cli, ensemble, change, message):
    write_json(path := ensemble() / "ensemble.json", read_json(path) | change)
    result = cli("predict", path.parent, "--text", "sole")
    assert result.status == 2 and message in result.err


@pytest.mark.slow
def test_predict_and_serve_make_one_of_a_first_model(cli, members, ensemble):
    first, model = members
    options = ("--first", first, "--threshold", "0.3")
    joined = load(resolve_with_first(model, first), Overrides(threshold=0.3))
    stored = Classifier.load(ensemble(margin=FIRST_MARGIN)).with_overrides(joined.overrides)
    expected = [pytest.approx(own.scores, abs=1e-5) for own in stored.predict(TEXTS)]
    printed = cli("predict", model, *options, *(f"--text={text}" for text in TEXTS)).out
    assert [row["scores"] for row in json_lines(printed)] == expected
    with running_server(model, *options) as (_, url), httpx2.Client(trust_env=False) as client:
        answer = client.post(url, json={"inputs": TEXTS, "parameters": {"top_k": 3}}, timeout=60)
        explained = client.post(f"{url}/explain", json={"inputs": "oggi tuono"}, timeout=60).json()
    assert [by_label(own) for own in answer.json()] == expected
    assert explained["digest"] == joined.digest != joined.members[1].digest
    weights = [word.weight for word in stored.explain("oggi tuono")]
    assert [word["weight"] for word in explained["explanation"]] == pytest.approx(weights, abs=1e-3)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("config.json", {"id2label": {0: "ok", 1: "spam", 2: "odio"}}, "has the labels ok, spam"),
        ("config.json", {"trained_on": []}, "learnt from ami data and"),
        ("tokenizer.json", {"normalizer": {"type": "Lowercase"}}, "vocabulary, text rules"),
        ("export.json", {"max_length": 16}, "max_length"),
    ],
)
def test_a_first_model_that_does_not_fit_is_refused(cli, exported, tmp_path, file, change, message):
    first = shutil.copytree(exported["ami"], tmp_path / "first")
    write_json(first / file, read_json(first / file) | change)
    result = cli("predict", exported["ami"], "--first", first, "--text", "sole")
    assert result.status == 2 and message in result.err


def test_a_model_that_went_on_to_another_open_corpus_is_refused(cli, exported, tmp_path):
    last = shutil.copytree(exported["ami"], tmp_path / "last")
    config = read_json(last / "config.json")
    write_json(last / "config.json", config | {"trained_on": [*config["trained_on"], "hatemoji"]})
    result = cli("predict", last, "--first", exported["ami"], "--text", "sole")
    assert result.status == 2 and "learnt from hatemoji data" in result.err
