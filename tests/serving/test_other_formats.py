import hashlib
import hmac
import json

import openai
import pytest
from openai.types.moderation import Categories

from onlstm_capsule.labels.flagging import Overrides
from tests.support import by_label

HARMLESS, TOXIC, MISOGYNOUS = "oggi casa mare pane", "oggi sole casa sole", "tuono casa mare tuono"


def openai_client(url, key="k"):
    direct = openai.DefaultHttpxClient(trust_env=False)
    return openai.OpenAI(base_url=f"{url}/v1", api_key=key, http_client=direct, max_retries=0)


def signed(text, *secrets):
    content = json.dumps({"action": "NEW", "comment": {"body": text, "parentID": None}}).encode()
    digests = (hmac.new(own.encode(), content, hashlib.sha256).hexdigest() for own in secrets)
    header = ",".join(f"sha256={digest}" for digest in digests)
    return {"content": content, "headers": {"X-Coral-Signature": header}}


def test_openais_own_client_gets_verdicts_and_sees_what_is_not_scored(serve, tagger):
    url, texts = serve(tagger, token="k"), [HARMLESS, TOXIC, MISOGYNOUS]
    answer = openai_client(url).moderations.create(input=texts, model="omni-moderation-latest")
    assert answer.model == f"model@{tagger.digest}"
    assert [own.flagged for own in answer.results] == [False, True, True]
    assert [own.categories.hate for own in answer.results] == [False, False, True]
    names = {field.alias or name for name, field in Categories.model_fields.items()}
    for result, expected in zip(answer.results, tagger.predict(texts), strict=True):
        ours, theirs = expected.scores, result.category_scores
        assert theirs.harassment == pytest.approx(ours["toxicity"], abs=1e-5)
        assert theirs.hate == pytest.approx(max(ours["hate"], ours["misogyny"]), abs=1e-5)
        applied = result.category_applied_input_types.to_dict()
        assert applied == {n: ["text"] if n in ("harassment", "hate") else [] for n in names}
    with pytest.raises(openai.AuthenticationError):
        openai_client(url, "other").moderations.create(input=TOXIC)


def test_an_image_is_an_error_and_not_a_clean_verdict(serve, tagger):
    create = openai_client(serve(tagger)).moderations.create
    text, image = {"type": "text", "text": TOXIC}, {"type": "image_url", "image_url": {"url": "x"}}
    assert [own.flagged for own in create(input=[text, text]).results] == [True]
    with pytest.raises(openai.BadRequestError):
        create(input=[text, image])


def test_predict_gives_a_flat_list_for_one_text_and_lists_for_a_batch(serve, tagger, client):
    url, (one, other) = f"{serve(tagger)}/predict", tagger.predict([TOXIC, HARMLESS])
    flat = client.post(url, json={"inputs": TOXIC, "truncate": True}).json()
    assert by_label(flat) == pytest.approx(one.scores, abs=1e-5)
    for batch in ([TOXIC, HARMLESS], [[TOXIC], [HARMLESS]]):
        _, second = client.post(url, json={"inputs": batch}).json()
        assert by_label(second) == pytest.approx(other.scores, abs=1e-5)
    assert client.post(url, json={"inputs": 1}).json()["error_type"] == "Validation"


def test_corals_phase_withholds_only_what_is_signed_and_harmful(serve, tagger, client):
    url = f"{serve(tagger, coral_secret='new', token='k')}/coral"
    assert client.post(url, **signed(f"<div>{HARMLESS}</div>", "new")).status_code == 204
    assert client.post(url, **signed(f"<div><b>{TOXIC}</b></div>", "old", "new")).json() == {
        "status": "SYSTEM_WITHHELD",
        "actions": [{"actionType": "FLAG", "reason": "COMMENT_DETECTED_TOXIC"}],
    }
    changed = signed(TOXIC, "new") | {"content": signed(HARMLESS)["content"]}
    for request in (signed(TOXIC), signed(TOXIC, "old"), changed):
        assert client.post(url, **request).status_code == 401
    assert client.post(f"{serve(tagger)}/coral", **signed(TOXIC, "")).status_code == 404


@pytest.mark.parametrize(("threshold", "flagged"), [(1e-9, True), (1.0, False)])
def test_the_threshold_sets_every_verdict(serve, tagger, client, threshold, flagged):
    url = serve(tagger.with_overrides(Overrides(threshold=threshold)), coral_secret="s")
    for text in (HARMLESS, TOXIC):
        assert openai_client(url).moderations.create(input=text).results[0].flagged is flagged
        assert client.post(f"{url}/coral", **signed(text, "s")).status_code == 204 - 4 * flagged
        assert bool(client.post(f"{url}/explain", json={"inputs": text}).json()["label"]) is flagged


@pytest.mark.parametrize("extra", [{"threshold": 0.2}, {"parameters": {"threshold": 0.2}}])
def test_an_unknown_parameter_is_refused(serve, client, extra):
    answer = client.post(serve(), json={"inputs": "ciao", **extra})
    assert answer.status_code == 422
    assert "threshold: This server has no such parameter" in answer.json()["error"]


def test_positive_narrows_every_verdict(serve, tagger, client):
    assert tagger.predict([TOXIC])[0].labels == ("toxicity",)
    url = serve(tagger.with_overrides(Overrides(positive=("hate", "misogyny"))), coral_secret="s")
    assert not openai_client(url).moderations.create(input=TOXIC).results[0].flagged
    assert client.post(f"{url}/coral", **signed(TOXIC, "s")).status_code == 204
