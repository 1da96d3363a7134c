"""Which label is harmless, and what a file's labels mean."""

import json
import shutil

import pytest
from transformers import XLMRobertaConfig, XLMRobertaForSequenceClassification

from modeling_onlstm_capsule.labels import neutral_by_name
from onlstm_capsule import Classifier
from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.corpora.loading import load_corpus
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import read_json, write_json
from tests.support import (
    BACKBONE,
    INPUTS,
    json_lines,
    made_up_rows,
    read_csv,
    set_options,
    tiny_changes,
    tiny_tokenizer,
    write_csv,
)


def corpus_of(path, *changes):
    return load_corpus(load_recipe("custom", ["data.folds=2", *changes]).data, path)


def write_lines(path, records):
    path.write_text("\n".join(map(json.dumps, records)))
    return path


def report(cli, *arguments):
    result = cli("evaluate", *arguments, "--json")
    assert result.status == 0, result.err
    return json.loads(result.out)


@pytest.mark.parametrize(
    ("labels", "index"),
    [
        (["odio", "non odio"], 1),
        (["toxic", "NON-TOXIC"], 1),
        (["1", "0"], 1),
        (["non accettabile", "accettabile"], 1),
        (["non pertinente", "spam"], None),
        (["not harmless", "harmless"], 1),
        (["0", "1", "2"], None),
        (["LABEL_0", "LABEL_1"], None),
        (["ok", "approvato", "spam"], None),
    ],
)
def test_a_label_is_neutral_only_where_its_name_says_so(labels, index):
    assert neutral_by_name(labels) == index


@pytest.mark.parametrize(
    ("name", "neutral"),
    [
        ("harmful-commonest.csv", "pubblicato"),
        ("negated-label.csv", "accettabile"),
        ("accent-two-ways.csv", "ok"),
    ],
)
def test_a_table_has_the_neutral_label_that_its_author_meant(name, neutral):
    first, _ = corpus_of(INPUTS / name).task.labels
    assert first == neutral


def test_numbered_classes_need_the_users_word():
    with pytest.raises(InputError, match=r"'0', '2'.*--neutral-label"):
        corpus_of(INPUTS / "numbered-classes.csv")
    assert corpus_of(INPUTS / "numbered-classes.csv", "data.neutral_label=2").task.labels[0] == "2"


def test_a_label_that_starts_with_non_stays_in_multi_label_data(tmp_path):
    rows = [
        (text, ["spam", "non pertinente", "va bene"][y]) for _, text, y in made_up_rows(12, 3, 1)
    ]
    table = write_csv(tmp_path / "a.csv", [("text", "label"), *rows])
    corpus = corpus_of(table, "data.multi_label=true", "data.neutral_label=va bene")
    assert corpus.task.labels == ("non pertinente", "spam")
    assert [example.label for example in corpus.training[:3]] == [(0, 1), (1, 0), (0, 0)]


@pytest.fixture
def foreign(tmp_path):
    def save(*labels):
        config = XLMRobertaConfig(**BACKBONE, id2label=dict(enumerate(labels)))
        XLMRobertaForSequenceClassification(config).save_pretrained(tmp_path / "model")
        tiny_tokenizer().save_pretrained(tmp_path / "model")
        return tmp_path / "model"

    return save


def test_another_persons_model_is_read_by_its_labels_names(foreign):
    assert Classifier.load(foreign("toxic", "neutral")).rule.name == "toxic"


def test_every_command_asks_for_the_neutral_label_and_takes_it(foreign, cli, tmp_path):
    model = foreign("LABEL_0", "LABEL_1")
    rows = [("text", "label", "group"), ("sole", "LABEL_0", "a"), ("tuono", "LABEL_1", "a")]
    table = write_csv(tmp_path / "a.csv", rows)
    for command in (
        ["predict", model, table],
        ["evaluate", model, table],
        ["audit", model, table],
        ["export", model, "--output", tmp_path / "onnx", "--precision", "fp32"],
        ["merge", model, "--output", tmp_path / "merged"],
    ):
        assert "'LABEL_0', 'LABEL_1'" in (refused := cli(*command)).err and refused.status == 2
        assert cli(*command, "--neutral-label", "label_1").status == 0
    assert "--neutral-label" in cli("serve", model, "--port", 0).err
    assert "--neutral-label" in cli("push", model, "owner/model", "--dry-run").err
    for made in ("onnx", "merged"):
        assert Classifier.load(tmp_path / made).rule.name == "LABEL_0"


def test_a_stored_choice_counts_as_the_users(trained, tmp_path):
    config = shutil.copytree(trained["haspeede2"], tmp_path / "model") / "config.json"
    names = {"id2label": {0: "rosso", 1: "verde"}, "label2id": {"rosso": 0, "verde": 1}}
    write_json(config, read_json(config) | names)
    assert Classifier.load(config.parent).rule.name == "verde"


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".xlsx"])
def test_predicts_output_is_scored_against_the_files_own_labels(cli, exported, tmp_path, suffix):
    model, source, output = (
        exported["haspeede2"],
        INPUTS / "gold-in-label.csv",
        tmp_path / f"a{suffix}",
    )
    assert cli("predict", model, source, "--output", output).status == 0
    assert report(cli, model, output) == report(cli, model, source)


def test_a_models_own_answers_are_never_taken_for_gold(cli, exported, tmp_path):
    model, output = exported["haspeede2"], tmp_path / "a.csv"
    assert cli("predict", model, INPUTS / "array.json", "--output", output).status == 0
    assert "written by predict" in cli("evaluate", model, output).err
    with pytest.raises(InputError, match="written by predict"):
        corpus_of(output)
    assert report(cli, model, output, "--label-column", "label")["rows"] == 3


def test_unlabelled_rows_and_shares_are_read_and_reported(cli, exported, tmp_path):
    model = exported["haspeede2"]
    omitting = write_lines(
        tmp_path / "a.jsonl", [{"text": "a"}, *({"text": "b", "label": y} for y in (0, 1))]
    )
    for file in (INPUTS / "unlabelled-rows.csv", omitting):
        scored = report(cli, model, file)
        assert (scored["rows"], scored["unlabelled"]) == (2, 1)
        assert "Not labelled, and not scored: 1" in cli("evaluate", model, file).out
    classes = report(cli, model, INPUTS / "rater-shares.csv")["classes"]
    assert [own["support"] for own in classes.values()] == [2, 1]
    assert "0.5 or more is positive" in cli("evaluate", model, INPUTS / "rater-shares.csv").out


def test_training_reads_unlabelled_rows_and_shares_too(tmp_path):
    rows = [(f"frase {n}", cell) for n, cell in enumerate(["0,1", "0.5", "-1", "1.0", "0"])]
    corpus = corpus_of(write_csv(tmp_path / "a.csv", [("text", "label"), *rows]))
    assert (corpus.task.labels, [e.label for e in corpus.training]) == (("0", "1"), [0, 1, 1, 0])


def test_an_omitted_label_is_unknown_where_the_file_can_say_no(tmp_path):
    records = [{"a": 1, "b": 1}, {"a": 0}, {"b": 1}, {"a": 1}]
    path = write_lines(
        tmp_path / "a.jsonl", [{"text": f"frase {n}", **r} for n, r in enumerate(records)]
    )
    labels = [e.label for e in corpus_of(path, "data.label_columns=[a, b]").training]
    assert labels == [(1, 1), (0, 0), (None, 1), (1, 0)]


def test_a_split_column_keeps_the_test_rows_out_of_training(cli, backbone, tmp_path):
    table = INPUTS / "split-column.csv"
    corpus = corpus_of(table)
    assert (len(corpus.training), len(corpus.tests["test"])) == (12, 4)
    options = set_options(tiny_changes(backbone, "training.epochs=1"))
    assert cli("train", "custom", "--data", table, "--output", tmp_path, *options).status == 0
    metrics = read_json(tmp_path / "metrics.json")
    assert metrics["training_rows"] + metrics["scores"]["validation"]["rows"] == 12
    assert metrics["scores"]["test"]["rows"] == 4


@pytest.mark.parametrize(
    ("column", "names"),
    [("hs", "01"), ("label", ["not_hate", "hate"]), ("etichetta", ["ok", "odio"])],
)
def test_one_label_is_scored_against_two_classes(cli, adapter, tagged, tmp_path, column, names):
    source = read_csv(tagged.with_suffix(".csv"))
    rows = [(row["text"], names[int(row["hate"])], "a") for row in source]
    table = write_csv(tmp_path / "a.csv", [("text", column, "group"), *rows])
    given = ["hate" in row["labels"] for row in json_lines(cli("predict", adapter, table).out)]
    pairs = [(int(row["hate"]), flag) for row, flag in zip(source, given, strict=True)]
    scored = report(cli, adapter, table, "--positive", "hate")
    assert scored["confusion"] == [[pairs.count((a, b)) for b in (0, 1)] for a in (0, 1)]
    audited = json.loads(cli("audit", adapter, table, "--positive", "hate", "--json").out)
    assert audited["everything"]["overall"]["macro_f1"] == pytest.approx(scored["score"])
    # Without --positive, a file that does not name the label is scored against any.
    assert list(report(cli, adapter, table)["classes"])[1] == (
        "harmful" if column == "etichetta" else "hate"
    )
