import random
import re
from collections import Counter

import pytest
import yaml

from onlstm_capsule.configuration.corpus_spec import load_spec, spec_names
from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.corpora.augmentation.disguises import disguised
from onlstm_capsule.corpora.credits import model_licence
from onlstm_capsule.corpora.loading import load_corpus
from onlstm_capsule.corpora.reading import read_split
from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.classes import ClassRules
from tests.support import FULL, REAL_DATA, ROOT, made_up_rows, needs_real_data, write_csv


@pytest.fixture
def own_spec(tmp_path):
    def write(cells, rule, **more):
        rows = [(n, f"frase {n}", cell) for n, cell in enumerate(cells)]
        write_csv(tmp_path / "own.csv", [("id", "testo", "Voto"), *rows], delimiter=";")
        spec = {"title": "Ours", "credit": "Us", "source": "our site", "preparation": "Export it."}
        spec |= {"file": "own.csv", "labels": {"hate": {"column": "voto", **rule}}} | more
        (tmp_path / "own.yaml").write_text(yaml.safe_dump(spec))
        return tmp_path / "own.yaml"

    return write


def mixed(recipe, spec, data, *changes, part="{}"):
    settings = load_recipe(
        FULL.get(recipe, recipe), [f"data.mixture={{'{spec}': {part}}}", *changes]
    ).data
    return load_corpus(settings, data)


@pytest.mark.parametrize(
    ("cells", "rule", "labels"),
    [
        (["1", "no", "", "-1", "0,7"], {}, [1, 0, 1]),
        (
            ["ODIO", "ok", "boh"],
            {"positive": ["odio"], "negative": ["ok"], "unknown": ["boh"]},
            [1, 0],
        ),
        (["5", "3", "1"], {"positive_from": 4, "negative_to": 2}, [1, 0]),
        (["5", "3"], {"positive_from": 4}, [1, 0]),
    ],
)
def test_a_users_spec_mixes_with_ours(own_spec, corpora, cells, rule, labels):
    corpus = mixed("haspeede2", own_spec(cells, rule), corpora)
    assert [example.label for example in corpus.mixture["own"]] == labels
    assert (len(corpus.training), list(corpus.credits)) == (100, ["haspeede2", "own"])


def test_our_corpus_mixes_with_a_users_table(corpora, tmp_path):
    rows = [(i, text, ["ok", "odio", "spam"][y]) for i, text, y in made_up_rows(30, 3, 9)]
    table = write_csv(tmp_path / "a.csv", [("id", "text", "label"), *rows])
    part = f"{{folder: '{corpora}', labels: {{hate: odio}}}}"
    corpus = mixed("custom", "haspeede-facebook", table, part=part)
    # What is not hate may yet be spam.
    assert {example.label for example in corpus.added_to_folds} == {1, (None, 0, None)}


def test_a_budget_a_weight_and_a_balance_set_the_rows(own_spec, corpora):
    spec = own_spec([int(n % 4 == 0) for n in range(40)], {})

    def rows(part):
        return mixed("haspeede2", spec, corpora, part=part).added_to_folds

    assert {*rows("{rows: 8}")} < {*rows("{rows: 20}")} and len(rows("{rows: 20}")) == 20
    assert Counter(Counter(rows("{weight: 2.5}")).values()) == {2: 20, 3: 20}
    assert Counter(row.label for row in rows("{balanced: true}")) == {0: 10, 1: 10}
    assert len(rows("{max_characters: 7}")) == 10


@pytest.mark.parametrize(
    ("rule", "more", "part", "message"),
    [
        ({"positive": ["a"]}, {}, "{}", "line 2: voto is '1', which the spec lists under none"),
        ({"colum": "a"}, {}, "{}", "labels.hate.colum"),
        (
            {},
            {"file": "other.csv"},
            "{}",
            "holds no other.csv. Ours comes from our site.*Export it",
        ),
        ({}, {}, "{labels: {spam: hate}}", "own has no label spam"),
        ({}, {}, "{labels: {hate: odio}}", "own labels odio, and the model learns hate"),
        ({}, {}, "{row: 3}", "The keys are rows"),
    ],
)
def test_what_is_wrong_with_a_spec_is_named(own_spec, corpora, rule, more, part, message):
    with pytest.raises(InputError, match=message):
        mixed("haspeede2", own_spec([1], rule, **more), corpora, part=part)


def test_a_missing_corpus_says_where_it_comes_from_and_how_to_make_its_file(tmp_path):
    with pytest.raises(InputError, match=r"no dynabench\.csv.*github\.com/bvidgen.*Save the CSV"):
        changes = ["data.validation=null", "data.mixture={dynabench: null}"]
        load_corpus(load_recipe("moderation", changes).data, tmp_path)


def test_hatecheck_cannot_be_learnt(corpora):
    with pytest.raises(InputError, match="only for scoring"):
        mixed("haspeede2", "hatecheck", corpora)


def test_a_models_licence_follows_from_its_corpora():
    def licence(*names):
        return model_licence({name: load_spec(name).as_credit() for name in names})

    assert licence(*load_recipe("moderation").data.mixture) == "apache-2.0"
    assert licence("edos", "multa") == "cc-by-nc-sa-4.0"
    assert licence("edos", "quickstart") is None


def test_a_disguised_copy_differs_in_a_word_or_two_and_keeps_its_links():
    text, generator = "sei proprio un grande idiota https://example.org/abcdef", random.Random(0)
    copies = {disguised(text, generator) for _ in range(200)}
    assert len(copies) > 100 and all(copy.endswith("://example.org/abcdef") for copy in copies)
    assert any("idiot4" in copy for copy in copies)


def test_the_manual_lists_every_corpus():
    manual = (ROOT / "docs" / "corpora.md").read_text(encoding="utf-8")
    assert [name for name in spec_names() if f"`{name}`" not in manual] == []


def whole(name, data=REAL_DATA):
    spec = load_spec(name)
    return [row for s in spec.splits for row in read_split(spec, s, data, ClassRules.of_spec(spec))]


@needs_real_data
@pytest.mark.parametrize(
    ("name", "rows", "positive"),
    [
        ("dynabench", 41113, 22155),
        ("edos", 20000, 4854),
        ("hatemoji", 4728, 2387),
        ("jigsaw-english", 7289, 695),
        ("jigsaw-italian", 2500, 488),
        ("jigsaw-spanish", 2500, 422),
        ("measuring-hate-speech", 23192, 11596),
        ("multa", 1300, 263),
        ("pejorativity", 599, 196),
        ("wikinews", 14398, 0),
        ("common-voice", 12593, 0),
    ],
)
def test_a_real_corpus_gives_its_published_counts(name, rows, positive, caplog):
    examples, own = whole(name), -1 if name == "pejorativity" else 0
    assert (len(examples), sum(example.label[own] for example in examples)) == (rows, positive)
    # Our copy of that one lacks 31 rows.
    assert ("was released with" in caplog.text) == (name == "dynabench")


@needs_real_data
@pytest.mark.parametrize(
    "name", ["written-italian", "written-posts", "written-comments", "written-headlines"]
)
def test_no_written_sentence_shares_five_words_with_hatecheck_or_a_test_headline(name):
    def runs(examples):
        texts = [re.findall(r"\w+", example.text.lower()) for example in examples]
        return {tuple(words[i : i + 5]) for words in texts for i in range(len(words) - 4)}

    spec = load_spec("haspeede2")
    headlines = read_split(spec, "news", REAL_DATA, ClassRules.of_spec(spec))
    assert not runs(whole(name)) & runs([*whole("hatecheck"), *headlines])
