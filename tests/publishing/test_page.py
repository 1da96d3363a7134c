"""The static page, in a real browser, against `predict`."""

import json
from contextlib import contextmanager

import pytest
from huggingface_hub import SpaceCard
from playwright.sync_api import expect

from onlstm_capsule import Classifier
from onlstm_capsule.models import cache
from tests.publishing.test_push import REPO, SCORE_REPOS
from tests.support import (
    AWKWARD_TEXTS,
    INPUTS,
    ROOT,
    by_label,
    json_lines,
    read_csv,
    run_alone,
    static_page,
)

pytestmark = pytest.mark.slow

HARD = [
    row["text"] for row in read_csv(ROOT / "onlstm_capsule/scoring/ready_checks_data/sentences.csv")
]
SCORE = """async (texts) => {
  const score = await (await import("./static.js")).model, results = [];
  for (const text of texts) {
    const { windows, scores, heldFor } = await score(text);
    results.push({ windows, heldFor, scores: [...scores.values()] });
  }
  return results;
}"""


def largest_gap(page, classifier, texts):
    """Between the page's scores and those of `predict`, whose tokens it must have."""
    results = page.evaluate(SCORE, texts)
    for text, result, windows in zip(texts, results, classifier.windows(texts), strict=True):
        assert [*map(tuple, result["windows"])] == windows, text
    return abs(classifier.probabilities(texts) - [result["scores"] for result in results]).max()


@pytest.mark.parametrize("kind", ["labels", "classes"])
def test_it_reads_and_scores_a_text_as_predict_does(cli, adapter, trained, tmp_path, kind):
    model = adapter if kind == "labels" else trained["haspeede2"]
    assert cli("export", model, "--output", tmp_path, "--page").status == 0
    disguised = [
        case["text"] for case in json_lines((INPUTS / "disguises.jsonl").read_text("utf-8"))
    ]
    long = [gap.join(HARD[:12]) for gap in (". ", "\n", " ", "</p><p>")]
    with static_page(tmp_path) as page:
        texts = [*AWKWARD_TEXTS, *disguised, *HARD, *long]
        assert largest_gap(page, Classifier.load(tmp_path), texts) <= 0.03


def test_a_library_that_differs_from_its_digest_is_not_run(cli, adapter, tmp_path):
    cli("export", adapter, "--output", tmp_path, "--page")
    with static_page(tmp_path, tamper=True) as page:
        expect(page.locator("#status")).to_contain_text("could not be loaded", timeout=60_000)


def test_a_private_models_page_is_private(hub, cli, adapter, unchecked):
    assert cli("push", adapter, REPO, "--space").status == 0
    assert hub.repos["model", REPO].private and hub.repos["space", REPO].private


def test_the_small_model_and_its_page_are_published(real_models, hub, cli, tmp_path, monkeypatch):
    monkeypatch.setenv(cache.CACHE_VARIABLE, real_models("moderation-small")[cache.CACHE_VARIABLE])

    @contextmanager
    def offline(_):
        """Its base is in the cache, and not on this Hub."""
        with monkeypatch.context() as patch:
            patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
            yield

    monkeypatch.setattr("onlstm_capsule.models.adapter.Adapter._loading", offline)
    classifier = Classifier.load("moderation-small")
    result = cli("push", "moderation-small", REPO, "--space")
    assert result.status == 0, result.err
    expected = classifier.predict(["@anna sole " * 40])[0].scores
    (alone,) = run_alone(SCORE_REPOS, REPO, home=tmp_path / "home")
    assert by_label(alone) == pytest.approx(expected, abs=0.03)

    (space := tmp_path / "space").mkdir()
    for name, content in hub.repos["space", REPO].files().items():
        (space / name).write_bytes(content)
    card = SpaceCard.load(space / "README.md").data
    assert (card.sdk, card.models) == ("static", [REPO])
    downloads = json.loads((space / "page.json").read_text())["files"].values()
    assert sum(file["bytes"] for file in downloads) < 140e6
    with static_page(space) as page:
        expect(page.locator("#loading")).to_be_hidden(timeout=120_000)
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.get_by_label("Comment").fill("Sei un idiota <img id=markup src=x>")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator("#label")).to_contain_text("It would be held", timeout=60_000)
        assert page.locator("#scores li").count() == 6 and page.locator("#markup").count() == 0
        page.locator("#examples button").first.click()
        expect(page.locator("#label")).to_have_text("It would not be held")
        assert page.evaluate("document.documentElement.scrollWidth") == 320 and requests == []
        gap = largest_gap(page, classifier, [*HARD, ". ".join(HARD[:30]), "\n".join(HARD[30:60])])
    assert gap <= 0.03
