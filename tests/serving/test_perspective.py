import json

import httplib2
import numpy as np
import pytest
from googleapiclient import discovery
from googleapiclient.errors import HttpError
from hypothesis import given
from hypothesis import strategies as st

from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.attributes import parse_mappings, resolve_attributes
from onlstm_capsule.labels.flagging import Overrides
from onlstm_capsule.serving.perspective import sentences
from tests.support import made_up_rows

POLITE_HATE = "oggi pioggia casa pioggia"


def asking(text, *attributes, **fields):
    names = {name: {} for name in attributes or ["TOXICITY"]}
    return {"comment": {"text": text}, "requestedAttributes": names, **fields}


def values(answer):
    return {name: own["summaryScore"]["value"] for name, own in answer["attributeScores"].items()}


def google_client(url, key):
    return discovery.build(
        "commentanalyzer",
        "v1alpha1",
        developerKey=key,
        discoveryServiceUrl=f"{url}/$discovery/rest?version=v1alpha1",
        static_discovery=False,
        http=httplib2.Http(proxy_info=None),
    ).comments()


def test_googles_own_client_gets_scores_and_errors(serve, tagger):
    url, scores = serve(tagger, token="s3+cret"), tagger.predict([POLITE_HATE])[0].scores
    comments = google_client(url, "s3+cret")
    answer = comments.analyze(body=asking(POLITE_HATE, "TOXICITY", "IDENTITY_ATTACK")).execute()
    assert scores["hate"] > scores["toxicity"]
    identity = max(scores["hate"], scores["misogyny"])
    assert values(answer) == pytest.approx({"TOXICITY": identity, "IDENTITY_ATTACK": identity})
    with pytest.raises(HttpError, match="Unknown requested attribute: 'THREAT'"):
        comments.analyze(body=asking("ciao", "TOXICITY", "THREAT")).execute()
    with pytest.raises(HttpError, match="token is missing or wrong"):
        google_client(url, "other").analyze(body=asking("ciao")).execute()


@pytest.mark.parametrize("base", ["", "/v1alpha1"])
def test_corals_request_is_scored_whatever_its_language(serve, tagger, client, base):
    body = asking("oggi sole sole", languages=["en"], doNotStore=True)
    answer = client.post(f"{serve(tagger, token='k')}{base}/comments:analyze?key=k", json=body)
    top = pytest.approx(max(tagger.predict(["oggi sole sole"])[0].scores.values()))
    assert answer.json() == {
        "attributeScores": {"TOXICITY": {"summaryScore": {"value": top, "type": "PROBABILITY"}}},
        "languages": ["en"],
    }


def test_discourse_gets_only_the_attribute_that_it_asked_for(serve, tagger, client):
    text = "oggi tuono casa " * 1250
    body = asking(text, sessionId="4_2", doNotStore=True)
    body["requestedAttributes"] = {"THREAT": {"scoreType": "PROBABILITY"}}
    refused = client.post(f"{serve(tagger)}/v1alpha1/comments:analyze", json=body)
    error = refused.json()["error"]
    assert (refused.status_code, error["code"], error["status"]) == (400, 400, "INVALID_ARGUMENT")
    assert "--attribute" in error["message"]
    url = serve(tagger, attributes=parse_mappings(["THREAT=Misogyny"]))
    answer = client.post(f"{url}/v1alpha1/comments:analyze", json=body).json()
    expected = tagger.predict([text])[0].scores["misogyny"]
    assert values(answer) == pytest.approx({"THREAT": expected}, abs=1e-5)


def test_each_sentence_gets_a_span_in_utf_16_units(serve, tagger, client):
    parts = ["🙂 oggi casa. ", "sole sole mare!"]
    body = asking("".join(parts), spanAnnotations=True)
    answer = client.post(f"{serve(tagger)}/comments:analyze", json=body).json()
    spans = answer["attributeScores"]["TOXICITY"]["spanScores"]
    assert [(span["begin"], span["end"]) for span in spans] == [(0, 14), (14, 29)]
    expected = tagger.probabilities(parts).max(axis=1)
    assert [span["score"]["value"] for span in spans] == pytest.approx(expected, abs=1e-5)


@given(st.text("ab .!?\n🙂»", max_size=40), st.integers(1, 300))
def test_sentences_cover_the_text_and_stay_within_the_limit(text, times):
    found = sentences(text * times)
    assert "".join(part for part, _, _ in found) == text * times and len(found) <= 256
    assert [begin for _, begin, _ in found[1:]] == [end for _, _, end in found[:-1]]


@pytest.mark.parametrize(
    "body",
    [{}, {"comment": {"text": "segreto"}}, asking("segreto" * 20_000), asking(["segreto"])],
)
def test_a_bad_request_gets_googles_error_format(serve, client, body):
    answer = client.post(f"{serve()}/comments:analyze", json=body)
    assert (answer.status_code, answer.json()["error"]["status"]) == (400, "INVALID_ARGUMENT")
    assert "segreto" not in answer.text


def test_an_attribute_needs_a_label_that_the_model_has(classifier):
    assert set(resolve_attributes(classifier.rule, {})) == {"TOXICITY", "IDENTITY_ATTACK", "hate"}
    with pytest.raises(InputError, match="the labels are not_hate, hate"):
        resolve_attributes(classifier.rule, {"THREAT": ["threat"]})
    with pytest.raises(InputError, match="NAME=LABEL"):
        parse_mappings(["THREAT"])


@pytest.mark.parametrize("kind", [None, "text/plain", "application/x-www-form-urlencoded"])
def test_json_is_read_whatever_its_type_and_null_is_an_option_not_given(serve, client, kind):
    body = json.dumps(asking("oggi", spanAnnotations=None, dropUnsupportedAttributes=None))
    headers = {"Content-Type": kind} if kind else {}
    answer = client.post(f"{serve()}/comments:analyze", content=body, headers=headers)
    assert list(values(answer.json())) == ["TOXICITY"]


@pytest.mark.parametrize("name", ["tagger", "classifier"])
def test_rescaled_corals_threshold_holds_what_the_servers_do(serve, client, request, name):
    model = request.getfixturevalue(name)
    texts = [text for _, text, _ in made_up_rows(30, 3, 2)]
    own = {"hate": 0.02, "toxicity": 0.999} if name == "tagger" else 0.3
    model.with_overrides(Overrides().with_thresholds(own))

    def toxicity(**options):
        url = f"{serve(model, **options)}/comments:analyze"
        return np.array(
            [values(client.post(url, json=asking(t)).json())["TOXICITY"] for t in texts]
        )

    scores = model.probabilities(texts)
    held = model.rule.flags(scores)
    assert 0 < held.sum() < len(texts)
    assert (toxicity(rescale_toxicity=True) >= 0.8).tolist() == held.tolist()
    assert toxicity() == pytest.approx(model.rule.flag_scores(scores), abs=0.02)


def test_the_api_docs_give_the_real_statuses_and_the_attributes(serve, tagger, client):
    routes = client.get(f"{serve(tagger)}/openapi.json").json()["paths"]
    analyze = routes["/comments:analyze"]["post"]
    assert list(analyze["responses"]) == ["200", "400", "401", "503"]
    assert "IDENTITY_ATTACK" in analyze["description"] and "422" in routes["/"]["post"]["responses"]
