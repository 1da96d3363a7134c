import re

import pytest
from playwright.sync_api import expect

from onlstm_capsule import Classifier
from onlstm_capsule.labels.flagging import Overrides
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
        expect(page.locator("#label")).to_have_text(
            f"It would be held, for {expected.label}", timeout=60_000
        )
        assert f"{expected.scores['hate']:.1%}" in page.locator("#scores").inner_text()
        assert page.locator("mark").all_inner_texts() == [word.word for word in words] != []
        assert page.locator("#marked").text_content() == text
        assert page.locator("#markup").count() == 0
        assert words[0].word in page.locator("#legend").inner_text()
        expect(page.locator("#label")).to_be_focused()
        page.get_by_label("Comment").press("a")
        expect(page.locator("#result")).to_be_hidden()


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
            page.locator("#scores li").all(), classifier.rule.thresholds.items(), strict=True
        ):
            assert label in row.inner_text() and f"threshold {bar:.1%}" in row.inner_text()
        given = page.locator(".given span:first-child").all_inner_texts()
        assert sorted(given) == sorted(classifier.predict([text])[0].labels)
        assert page.evaluate("document.documentElement.scrollWidth") == 320


@pytest.mark.slow
def test_only_the_labels_that_hold_a_comment_are_marked_or_red(serve, tagger):
    with browser_page() as page:
        page.goto(serve(tagger.with_overrides(Overrides(positive=("hate",)))))
        page.get_by_role("button").click()
        expect(page.get_by_role("alert")).to_have_text("Write a comment first.")
        page.get_by_label("Comment").fill("a" * 100_001)
        page.get_by_role("button").click()
        expect(page.get_by_role("alert")).to_contain_text("too long")
        page.get_by_label("Comment").fill("oggi sole sole")
        page.get_by_role("button").click()
        expect(page.locator("#label")).to_have_text("It would not be held", timeout=60_000)
        assert page.locator("mark, .given").count() == 0
        assert "does not count" in page.locator("#scores li").first.inner_text()
        assert page.locator("#scores ~ #marked").count() == 1


@pytest.mark.slow
def test_each_failure_gets_a_plain_sentence_and_the_focus(serve):
    with browser_page() as page:
        page.clock.install()
        page.goto(serve(token="s3cret"))
        page.get_by_label("Comment").fill("ciao")

        def fails(sentence, focused, seconds=0):
            page.get_by_role("button").click()
            page.clock.fast_forward(1000 * seconds)
            expect(page.get_by_role("alert")).to_contain_text(sentence)
            expect(page.locator(focused)).to_be_focused()

        fails("needs its token", "#token")
        for token, sentence in (("perché", "no spaces or accents"), ("a", "token is wrong")):
            page.get_by_label("Token").fill(token)
            fails(sentence, "#token")
        page.route("**/explain", lambda route: route.fulfill(status=502, body="<html>"))
        fails("between this page and the server answered 502", "#submit")
        page.route("**/explain", lambda route: route.abort())
        fails("cannot be reached", "#submit")
        page.route("**/explain", lambda route: None)
        fails("no answer in 60 seconds", "#submit", seconds=61)


@pytest.mark.slow
def test_the_api_docs_need_no_network_and_each_example_is_answered(serve):
    with browser_page() as page:
        page.goto(f"{serve()}/docs")
        expect(page.locator("summary", has_text="POST /v1/moderations")).to_be_visible()
        for route in page.locator("details").all():
            route.locator("summary").click()
            route.get_by_role("button").click()
            expect(route.get_by_role("status")).to_have_text(re.compile("^200"), timeout=60_000)
