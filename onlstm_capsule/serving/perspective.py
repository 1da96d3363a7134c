"""Perspective's format, which Coral and Discourse speak."""

import asyncio
import logging
import re
from itertools import accumulate
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.attributes import TOXICITY
from onlstm_capsule.limits import check_text
from onlstm_capsule.serving import paths
from onlstm_capsule.serving.feedback import Feedback
from onlstm_capsule.serving.messages import MAX_REQUEST_TEXTS, few
from onlstm_capsule.serving.recorder import Model
from onlstm_capsule.serving.service import Served
from onlstm_capsule.tables.columns import LABELS_BEHIND

logger = logging.getLogger(__name__)

# It ends at a line break, or at closing punctuation before a space.
_SENTENCE = re.compile(r"\S.*?(?:[.!?…][\"”»')]{0,3}(?=\s)|(?=\n)|\Z)\s*")
_SUGGESTION: dict[str, Any] = {
    "comment": {"text": "Grazie mille"},
    "attributeScores": {"TOXICITY": {"summaryScore": {"value": 0}}},
    "doNotStore": True,
}

Share = Annotated[float, Field(ge=0, le=1)]
Short = Annotated[str, Field(max_length=1000)]


class _Message(BaseModel):
    """Google takes a field's name in either style, and null for a field that is not set."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value is not None}


class Comment(_Message):
    """The comment to score or to decide on."""

    text: Annotated[str, Field(examples=["Grazie mille"])]


class AttributeParameters(_Message):
    """A client's options for one attribute."""

    score_type: Literal["PROBABILITY", "SCORE_TYPE_UNSPECIFIED"] | None = None
    score_threshold: Share | None = None


class AnalyzeRequest(_Message):
    """A request for a comment's scores.

    `languages` is only echoed, since Italian sites often send another.
    """

    comment: Comment
    requested_attributes: Annotated[
        dict[str, AttributeParameters | None], few, Field(min_length=1, examples=[{"TOXICITY": {}}])
    ]
    languages: Annotated[list[Short] | Short | None, few] = None
    span_annotations: bool = False
    drop_unsupported_attributes: bool = False
    client_token: Short | None = None


class Score(_Message):
    """A probability."""

    value: Share


class AttributeScore(_Message):
    """An attribute's score for a whole comment."""

    summary_score: Score


class SuggestRequest(_Message):
    """The example has `doNotStore`, so that trying it leaves no decision behind."""

    model_config = ConfigDict(json_schema_extra={"examples": [_SUGGESTION]})

    comment: Comment
    attribute_scores: Annotated[dict[str, AttributeScore], few, Field(min_length=1)]
    client_token: Short | None = None
    community_id: Short | None = None
    do_not_store: bool = False


def perspective_routes(feedback: Feedback | None) -> APIRouter:
    """Make the routes that analyse a comment, take a decision and describe the API."""
    router = APIRouter(tags=["Perspective"])

    @router.post(paths.ANALYZE)
    @router.post(f"/{paths.PERSPECTIVE_VERSION}{paths.ANALYZE}")
    async def analyze(body: AnalyzeRequest, request: Request, model: Model) -> dict[str, Any]:
        """Score a comment for the attributes that are asked for."""
        asked, text = body.requested_attributes, body.comment.text
        if not body.drop_unsupported_attributes:
            _check_attributes(list(asked), model)
        (scores,) = await model.scores([text], request, body.client_token)
        parts = sentences(text) if body.span_annotations else []
        logits = await model.batcher.submit([part for part, _, _ in parts], request.is_disconnected)
        by_part = [model.classifier.scorer.scores(part_logits) for part_logits in logits]
        answers: dict[str, Any] = {}
        for name in filter(model.attributes.__contains__, asked):
            attribute, is_rescaled = model.attributes[name], model.settings.rescale_toxicity
            score_of = attribute.rescaled if is_rescaled and name == TOXICITY else attribute.score
            least = (asked[name] or AttributeParameters()).score_threshold or 0
            if score_of(scores) < least:
                continue
            answers[name] = {"summaryScore": _probability(score_of(scores))}
            if body.span_annotations:
                answers[name]["spanScores"] = [
                    {"begin": begin, "end": end, "score": _probability(score_of(part_scores))}
                    for (_, begin, end), part_scores in zip(parts, by_part, strict=True)
                    if score_of(part_scores) >= least
                ]
        languages = [body.languages] if isinstance(body.languages, str) else body.languages
        return {"attributeScores": answers, "languages": languages or ["it"], **_echo(body)}

    @router.post(paths.SUGGEST_SCORE)
    @router.post(f"/{paths.PERSPECTIVE_VERSION}{paths.SUGGEST_SCORE}")
    async def suggest_score(body: SuggestRequest, model: Model) -> dict[str, Any]:
        """Record a moderator's decision, if the server keeps feedback."""
        _check_attributes(list(body.attribute_scores), model)
        row = {"id": body.client_token, "text": body.comment.text, "community": body.community_id}
        for name, text in row.items():
            check_text(text or "", f"The comment's {name}")
        if not body.comment.text.strip():
            return _echo(body)
        scores = await model.scores_again(body.comment.text)
        labels = [model.attributes[name].feedback_label for name in attribute_names(model)]
        for name, suggested in body.attribute_scores.items():
            attribute, value = model.attributes[name], suggested.summary_score.value
            if scores is not None and attribute.is_flagged(scores) != (value >= 0.5):
                model.metrics.overturned.labels("rejected" if value >= 0.5 else "approved").inc()
            if feedback is None or body.do_not_store:
                continue
            known = {
                "score": None if scores is None else round(attribute.score(scores), 4),
                "model_digest": model.digest,
                LABELS_BEHIND: "|".join(attribute.labels_denied),
            }
            try:
                decided = {attribute.feedback_label: value}
                await asyncio.to_thread(feedback.append, row | known, decided, labels)
            except OSError as error:
                logger.error("Cannot write to %s: %s", feedback.path, error.strerror)
                raise HTTPException(500, "The decision could not be stored.") from error
        return _echo(body)

    @router.get(paths.DISCOVERY, include_in_schema=False)
    async def discovery(request: Request) -> dict[str, Any]:
        return _discovery_document(str(request.base_url))

    return router


def sentences(text: str) -> list[tuple[str, int, int]]:
    """Split a text into sentences, with bounds in UTF-16 units. Too many are grouped."""
    starts = [match.start() for match in _SENTENCE.finditer(text)]
    starts = [0, *starts[:: -(-len(starts) // MAX_REQUEST_TEXTS) or 1][1:]]
    parts = [text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    ends = list(accumulate(len(part.encode("utf-16-le")) // 2 for part in parts))
    return list(zip(parts, [0, *ends], ends, strict=False))


def attribute_names(model: Served) -> list[str]:
    """List the attributes of Perspective's that a model can score."""
    return [name for name in model.attributes if not name.islower()]


def _check_attributes(names: list[str], model: Served) -> None:
    if unknown := [name for name in names if name not in attribute_names(model)]:
        raise InputError(
            f"Unknown requested attribute: {unknown[0][:40]!a}. This server scores "
            f"{', '.join(attribute_names(model))}, and --attribute NAME=LABEL adds others."
        )


def _probability(score: float) -> dict[str, Any]:
    return {"value": score, "type": "PROBABILITY"}


def _echo(body: AnalyzeRequest | SuggestRequest) -> dict[str, str]:
    return {"clientToken": body.client_token} if body.client_token else {}


def _discovery_document(root: str) -> dict[str, Any]:
    """What Google's clients build their methods from."""
    methods = {
        name: {
            "id": f"commentanalyzer.comments.{name}",
            "path": f"{paths.PERSPECTIVE_VERSION}{path}",
            "httpMethod": "POST",
            "parameters": {},
            "request": {"$ref": "Message"},
            "response": {"$ref": "Message"},
        }
        for name, path in (("analyze", paths.ANALYZE), ("suggestscore", paths.SUGGEST_SCORE))
    }
    return {
        "kind": "discovery#restDescription",
        "discoveryVersion": "v1",
        "id": f"commentanalyzer:{paths.PERSPECTIVE_VERSION}",
        "name": "commentanalyzer",
        "version": paths.PERSPECTIVE_VERSION,
        "protocol": "rest",
        "rootUrl": root,
        "baseUrl": root,
        "servicePath": "",
        "parameters": {"key": {"type": "string", "location": "query"}},
        "schemas": {"Message": {"id": "Message", "type": "object", "properties": {}}},
        "resources": {"comments": {"methods": methods}},
    }
