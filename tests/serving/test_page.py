from playwright.sync_api import expect

from tests.support import browser_page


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
        expect(page.locator("#label")).to_have_text(f"Top label: {expected.label}", timeout=60_000)
        assert f"{expected.scores['hate']:.1%}" in page.locator("#scores").inner_text()
        assert page.locator("mark").all_inner_texts() == [word.word for word in words] != []
        assert page.locator("#marked").text_content() == text
        assert page.locator("#markup").count() == 0
