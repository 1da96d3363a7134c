import json
import random

import pytest
import torch
from huggingface_hub import ModelCard
from safetensors.torch import load_file
from transformers import pipeline

from onlstm_capsule import Classifier
from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.corpora.loading import load_corpus
from onlstm_capsule.files import read_json
from onlstm_capsule.training.class_weights import resolve_weights
from onlstm_capsule.training.loss import partial_loss
from tests.support import (
    FILLER,
    built,
    by_label,
    json_lines,
    made_up_rows,
    set_options,
    tiny_changes,
    write_csv,
    write_workbook,
)

pytestmark = pytest.mark.slow

NAMES = ["OK", "Minaccia", "=spam`"]
HEADER = ("id", "testo", "etichetta")
ROWS = [(row_id, text, NAMES[label]) for row_id, text, label in made_up_rows(120, 3, 1)]


@pytest.fixture
def train_custom(cli, backbone, tmp_path):
    def run(table, *options, epochs=8):
        if isinstance(table, list):
            table = write_csv(tmp_path / "table.csv", table)
        changes = set_options(tiny_changes(backbone, f"training.epochs={epochs}"))
        output = tmp_path / "model"
        result = cli("train", "custom", "--data", table, "--output", output, *changes, *options)
        result.model, result.table = output, table
        return result

    return run


def corpus_of(path, *changes):
    return load_corpus(load_recipe("custom", changes).data, path)


def tagged_rows(count):
    generator = random.Random(0)
    for n in range(count):
        tags = [tag for bit, tag in enumerate(["pioggia", "tuono"]) if n >> bit & 1]
        words = [*generator.choices(FILLER, k=5), *tags, *tags]
        yield n, " ".join(generator.sample(words, len(words))), tags


def test_any_labels_train_after_a_summary_of_the_table(train_custom, cli):
    repeats = [("a", ROWS[0][1].upper() + "!", "ok"), ("b", ROWS[1][1], "ok")]
    result = train_custom([HEADER, *ROWS, *repeats], "--class-weights", "balanced")
    summary = " ".join(result.err[: result.err.index("Training")].split())
    assert "122 rows" in summary and "42 34% OK 40 33% =spam` 40 33% Minaccia" in summary
    assert "Repeated texts: 2, in 4 rows; 1 with labels that disagree" in summary
    assert "line 3, line 123" in summary
    assert json.loads(cli("evaluate", result.model, result.table, "--json").out)["score"] > 0.8
    assert "\t'=spam`\n" in (result.model / "predictions-validation.tsv").read_text()
    card = ModelCard.load(result.model / "README.md")
    assert card.data.license is None and "`` =spam` ``" in card.text
    assert ROWS[0][1] not in card.content and str(result.table) not in card.content


def test_a_messy_sheet_is_the_same_corpus_as_a_clean_file(tmp_path):
    messy = [(i, t, f" {y.swapcase()}" if n % 7 == 0 else y) for n, (i, t, y) in enumerate(ROWS)]
    sheet = [["Marzo"], [], ["ID", "Commento", "Classe"], *messy[:9], [], *messy[9:]]
    clean = corpus_of(write_csv(tmp_path / "a.csv", [HEADER, *ROWS]))
    assert corpus_of(write_workbook(tmp_path / "a.xlsx", uno=sheet)) == clean


@pytest.mark.parametrize(
    ("names", "changes", "labels"),
    [
        (["odio", "odio", "non odio"], [], ("non odio", "odio")),
        (["1.0", "1", "0"], [], ("0", "1")),
        (["rosso", "verde", "verde"], ["data.neutral_label=Rosso"], ("rosso", "verde")),
    ],
)
def test_the_neutral_label_comes_first(tmp_path, names, changes, labels):
    rows = [(row_id, text, names[NAMES.index(label)]) for row_id, text, label in ROWS]
    assert corpus_of(write_csv(tmp_path / "a.csv", [HEADER, *rows]), *changes).task.labels == labels


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        (("x", "", "ok"), [], "line 122: the text is empty"),
        (("x", "ciao", "minacia"), [], "line 122: the label 'minacia' is in only 1"),
        (
            ("x", "ciao", "ok|minaccia"),
            [],
            "line 122: a label for harmless stands beside 'minaccia'",
        ),
        (ROWS[0], ["--label-column", "voto"], "no column is named 'voto'"),
        (ROWS[0], ["--neutral-label", "no"], "--neutral-label no is not one of"),
        (ROWS[0], ["--class-weights", "odio=2"], "name 'odio', which is not one of"),
        (ROWS[0], ["--class-weights", "ok=-2"], "training.class_weights"),
        (ROWS[0], ["--class-weights", "2"], "LABEL=WEIGHT"),
    ],
)
def test_what_is_unusable_is_named_and_nothing_is_written(train_custom, row, options, message):
    result = train_custom([HEADER, *ROWS, row], *options)
    assert result.status == 2 and message in result.err
    assert not result.model.exists()


def test_every_form_of_multi_label_data_is_one_corpus(tmp_path):
    rows = list(tagged_rows(40))
    lines = [json.dumps({"id": str(n), "text": text, "labels": tags}) for n, text, tags in rows]
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    listed = [HEADER, *((n, text, ", ".join(tags) or "ok") for n, text, tags in rows)]
    flags = [(n, text, n & 1, "x" if n & 2 else "") for n, text, _ in rows]
    write_csv(tmp_path / "flags.csv", [("id", "text", "pioggia", "tuono"), *flags])
    corpus = corpus_of(tmp_path / "a.jsonl")
    assert [example.label for example in corpus.training[:4]] == [(0, 0), (1, 0), (0, 1), (1, 1)]
    assert corpus_of(write_csv(tmp_path / "a.csv", listed), "data.multi_label=true") == corpus
    assert corpus_of(tmp_path / "flags.csv", "data.label_columns=[Tuono, pioggia]") == corpus


def test_a_multi_label_model_trains_predicts_and_is_evaluated(train_custom, cli, tmp_path):
    rows = [(n, text, "|".join(tags)) for n, text, tags in tagged_rows(160)]
    result = train_custom([HEADER, *rows], "--multi-label", "--class-weights", "tuono=2")
    options = ["--json", "--recall", 0.9, "--positive", "tuono", "--report", tmp_path / "r.html"]
    report = json.loads(cli("evaluate", result.model, result.table, *options).out)
    assert report["score"] > 0.9 and report["recall"] >= 0.9
    texts = ["--text", rows[0][1], "--text", rows[3][1], "--explain"]
    neither, both = json_lines(cli("predict", result.model, *texts).out)
    assert (neither["label"], neither["labels"]) == (None, [])
    assert sorted(both["labels"]) == ["pioggia", "tuono"]
    classify = pipeline("text-classification", model=str(result.model), trust_remote_code=True)
    assert by_label(classify(rows[3][1], top_k=None)) == pytest.approx(both["scores"], abs=1e-4)


def test_balanced_weights_give_each_class_an_equal_say(tmp_path):
    rows = [(i, text, "spam" if n % 4 == 0 else "ok") for n, (i, text, _) in enumerate(ROWS)]
    corpus = corpus_of(write_csv(tmp_path / "a.csv", [HEADER, *rows]))
    weights = resolve_weights("balanced", corpus.task, corpus.training)
    assert weights == pytest.approx([2 / 3, 2])
    loss = partial_loss(torch.zeros(2, 2), torch.tensor([[0.0, 1]] * 2), False, weights)
    assert loss.item() == pytest.approx(2 * 0.693147)


def test_a_heavy_weight_pulls_predictions_to_its_class(train_custom, cli):
    result = train_custom([HEADER, *ROWS], "--class-weights", "minaccia=1e6", epochs=1)
    rows = json_lines(cli("predict", result.model, result.table).out)
    assert {row["label"] for row in rows} == {"Minaccia"}


@pytest.mark.parametrize(
    ("labels", "architecture", "kept"),
    [
        (["NOT_HATE", "hate"], "auto", {"roberta", "head", "classifier"}),
        (["ok", "spam"], "auto", {"roberta", "head"}),
        (NAMES, "auto", {"roberta", "head"}),
        (["not_hate", "hate"], "onlstm_capsule", {"roberta"}),
    ],
)
def test_a_trained_model_lends_the_weights_that_still_mean_the_same(
    trained, labels, architecture, kept
):
    source = trained["haspeede2"]
    recipe = load_recipe("custom", tiny_changes(source, f"model.architecture={architecture}"))
    new = built(recipe, labels).state_dict()
    old = load_file(source / "model.safetensors")
    same = {name.split(".")[0] for name in old if name in new and torch.equal(old[name], new[name])}
    assert same == kept
    assert all(weight.isfinite().all() for weight in new.values())


def test_a_model_started_from_ours_keeps_its_head_and_its_licence(train_custom, trained, cli):
    rows = [row for row in ROWS if row[2] != NAMES[2]]
    result = train_custom([HEADER, *rows], "--from", trained["ami"], epochs=2)
    assert read_json(result.model / "config.json")["model_type"] == "xlm-roberta-onlstm-capsule"
    card = ModelCard.load(result.model / "README.md")
    assert card.data.license == "cc-by-nc-sa-4.0" and "Fersini" in card.text
    texts = ["--text", "@maria sole http://example.org", "--text", "@user sole URL"]
    first, second = json_lines(cli("predict", result.model, *texts).out)
    assert first["scores"] == pytest.approx(second["scores"])


def test_a_new_label_leaves_the_others_their_last_layer(tiny_recipe, adapter):
    recipe = tiny_recipe("moderation", f"model.backbone={adapter}", "adapter.rank=4")
    model = built(recipe, ["threat", "Hate", "toxicity", "insult"], multi_label=True).eval()
    old = Classifier.load(adapter, fp32=True).backend
    batch = old.tokenizer(["oggi sole", "pioggia casa"], padding=True, return_tensors="pt")
    torch.testing.assert_close(
        model(**batch).logits[:, [2, 1]], old.model(**batch).logits[:, :2], atol=1e-4, rtol=0
    )
