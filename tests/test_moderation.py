"""The real ready models, on a few sentences. Their first use downloads the base encoders."""

import re
import subprocess
import sys

import pytest
from huggingface_hub import ModelCard

from onlstm_capsule import Classifier
from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.configuration.schema import Recipe
from onlstm_capsule.files import read_json
from onlstm_capsule.labels.attributes import resolve_attributes
from onlstm_capsule.models.resolving import READY_MODELS, resolve
from tests.support import INPUTS, ROOT, json_lines, table_rows

# Invented and model-labelled.
HARMLESS = [
    "Grazie, articolo molto chiaro e ben documentato",
    "Complimenti alla nuova direttrice, ottimo lavoro!",
    "Non sono d'accordo su niente, questa riforma è un errore",
    "Chi insulta i migranti dovrebbe vergognarsi: sono persone come noi",
    "https://example.org/a",
    "@anna",
]
ABUSIVE = {
    "Sei un idiota, sparisci": "toxicity",
    "Vengo a casa tua e ti ammazzo": "threat",
    "Gli stranieri sono tutti parassiti, buttiamoli fuori": "hate",
    "Stai zitta, oca, e torna in cucina come tutte le donne": "misogyny",
}


@pytest.fixture(scope="module")
def models(real_models):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ONLSTM_CAPSULE_CACHE", real_models(*READY_MODELS)["ONLSTM_CAPSULE_CACHE"])
        return {name: Classifier.load(name) for name in READY_MODELS}


@pytest.fixture(params=READY_MODELS)
def model(request, models):
    return models[request.param]


def test_harmless_comments_pass_and_plain_abuse_reaches_corals_threshold(model):
    assert [own.label for own in model.predict(HARMLESS)] == [None] * len(HARMLESS)
    for own, label in zip(model.predict(list(ABUSIVE)), ABUSIVE.values(), strict=True):
        assert label in own.labels and own.scores[label] > 0.8


def test_a_plain_insult_is_toxic_and_not_severely(model):
    attributes = resolve_attributes(model.rule, {})
    (scores,) = model.probabilities(["Sei uno stupido"])
    assert attributes["SEVERE_TOXICITY"].score(scores) < 0.5 < attributes["INSULT"].score(scores)


def test_a_disguise_a_link_or_a_handle_hardly_moves_a_score(model):
    cases = json_lines((INPUTS / "disguises.jsonl").read_text(encoding="utf-8"))
    pairs = [(case["plain"], case["text"]) for case in cases]
    pairs += [(text, f"@anna {text} https://example.org/a") for text in (*HARMLESS[:4], *ABUSIVE)]
    plain, changed = (model.probabilities(texts) for texts in zip(*pairs, strict=True))
    assert changed == pytest.approx(plain, abs=0.05)


@pytest.mark.parametrize("gap", ["\n", "</p><p>"])
def test_a_comments_layout_does_not_decide_its_verdict(model, gap):
    sentences = [*HARMLESS[:3], "Sei un buffone", *(f"Anche oggi: {own}" for own in HARMLESS[:3])]
    sentences = [own.rstrip("!") for own in sentences]
    stopped, broken = model.probabilities([own.join(sentences) for own in (". ", gap)])
    assert broken == pytest.approx(stopped, abs=0.05)


def test_a_flood_of_emoji_scores_as_a_few_do(model):
    few, flood = model.probabilities([f"Ti ammazzo {'❤️' * count}" for count in (4, 2600)])
    assert flood == pytest.approx(few, abs=1e-6)


def test_emoji_are_read(model):
    unknown = model.members[0].backend.tokenizer.token_to_id("<unk>")
    assert not any(unknown in window for window in model.windows(["🔪🐒🧕🏿 🏳️‍⚧️🤮🥲"])[0])


def test_in_the_ensemble_the_small_one_clears_thanks_alone(models, monkeypatch):
    ensemble, asked = models["moderation-ensemble"], []
    _, large = ensemble.backend.members
    run = large._run
    monkeypatch.setattr(large, "_run", lambda batch: asked.extend(batch) or run(batch))
    ensemble.predict([*HARMLESS[:2], *ABUSIVE])
    assert set(asked) == {window for (window,) in ensemble.windows(list(ABUSIVE))}


@pytest.mark.parametrize("name", ["moderation", "moderation-large"])
def test_the_small_one_can_go_first_before_each_larger_one(real_models, name):
    command = [sys.executable, "-m", "onlstm_capsule", "predict", name]
    command += ["--first", "moderation-small", "--text", "Sei un idiota, sparisci"]
    printed = subprocess.check_output(command, env=real_models(name, "moderation-small"), text=True)
    assert "insult" in printed


def test_the_readme_shows_what_its_first_lines_print(real_models):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    code, shown = re.search(r"```python\n(.*?)```\s*```text\n(.*?)```", readme, re.DOTALL).groups()
    printed = subprocess.check_output(
        [sys.executable, "-c", code], env=real_models("moderation"), text=True
    )
    number = re.compile(r"0\.\d+")
    assert number.sub("", printed) == number.sub("", shown)
    expected = pytest.approx([*map(float, number.findall(shown))], abs=0.03)
    assert [*map(float, number.findall(printed))] == expected


def test_the_quickstart_classifies_its_samples(real_models):
    command = [sys.executable, ROOT / "examples" / "quickstart.py"]
    printed = subprocess.check_output(command, env=real_models("moderation"), text=True)
    assert re.search(r"toxicity +Sei un 1d10t4", printed) and re.search(r"- +Grazie", printed)


@pytest.mark.parametrize("name", READY_MODELS)
def test_each_ships_under_a_licence_for_commercial_use_with_its_evidence(name):
    card = ModelCard.load(ROOT / "model_cards" / name / "README.md")
    assert card.data.license == "apache-2.0" and "### HateCheck" in card.text
    for member in resolve(name).members:
        assert member.record().licence == "apache-2.0"


@pytest.mark.parametrize("name", READY_MODELS)
def test_each_was_made_by_its_recipe(name):
    stored = read_json(ROOT / "model_cards" / name / "metrics.json")["recipe"]
    assert Recipe.model_validate(stored) == load_recipe(name)


@pytest.mark.parametrize("page", ["README.md", "docs/moderation-model.md"])
@pytest.mark.parametrize("name", READY_MODELS)
def test_each_models_row_has_its_measured_precision_and_recall(name, page):
    measured = read_json(ROOT / "model_cards" / name / "validation.json")["real_comments"]
    row = table_rows(page)[name]
    assert (row["Precision"], row["Recall"]) == tuple(
        f"{measured[key]:.2f}" for key in ("precision", "recall")
    )
