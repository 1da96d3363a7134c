import pytest
from playwright.sync_api import expect

from onlstm_capsule import Classifier
from tests.support import browser_page


@pytest.mark.slow
def test_the_page_shows_a_score_and_marked_words_and_no_markup(serve, classifier):
    text = "🙂🙂 pioggia <img id=markup src=x>\npioggia"
    (expected,), words = classifier.predict([text]), classifier.explain(text)
    with browser_page() as page:
        page.goto(serve(token="s3cret"))
        page.get_by_label("Comment").fill(text)
        page.get_by_role("button").click()
        expect(page.get_by_role("alert")).to_contain_text("token", timeout=60_000)
        page.get_by_label("Token").fill("s3cret")
        page.get_by_role("button").click()
        expect(page.locator("#label")).to_have_text(f"Label: {expected.label}", timeout=60_000)
        assert f"{expected.scores['hate']:.1%}" in page.locator("#scores").inner_text()
        assert page.locator("mark").all_inner_texts() == [word.word for word in words] != []
        assert page.locator("#marked").text_content() == text
        assert page.locator("#markup").count() == 0


@pytest.mark.slow
def test_on_a_phone_it_shows_every_label_against_its_threshold(serve, adapter):
    classifier = Classifier.load(adapter)
    with browser_page() as page:
        page.set_viewport_size({"width": 320, "height": 640})
        page.goto(serve(classifier))
        page.get_by_label("Comment").fill(text := "oggi tuono tuono " + "a" * 60)
        page.get_by_role("button").click()
        expect(page.locator("#scores li")).to_have_count(3, timeout=60_000)
        for row, (label, bar) in zip(
            page.locator("#scores li").all(), classifier.target.thresholds.items(), strict=True
        ):
            assert label in row.inner_text() and f"threshold {bar:.1%}" in row.inner_text()
        given = page.locator(".given span:first-child").all_inner_texts()
        assert sorted(given) == sorted(classifier.predict([text])[0].labels)
        assert page.evaluate("document.documentElement.scrollWidth") == 320
