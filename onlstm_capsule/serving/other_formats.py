"""OpenAI's moderations, Text Embeddings Inference's predictions, and Coral's external phase."""

import hashlib
import hmac
import uuid
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError

from onlstm_capsule.errors import InputError
from onlstm_capsule.serving import paths
from onlstm_capsule.serving.messages import LabelScore, few, ranked
from onlstm_capsule.serving.recorder import Model
from onlstm_capsule.serving.service import Served

OPENAI_CATEGORIES = (
    "harassment", "harassment/threatening", "hate", "hate/threatening", "illicit",
    "illicit/violent", "self-harm", "self-harm/instructions", "self-harm/intent", "sexual",
    "sexual/minors", "violence", "violence/graphic",
)  # fmt: skip
_WITHHOLD = {
    "status": "SYSTEM_WITHHELD",
    "actions": [{"actionType": "FLAG", "reason": "COMMENT_DETECTED_TOXIC"}],
}


class TextPart(BaseModel):
    """One text among the parts of an input."""

    type: Literal["text"]
    text: str


class ModerationRequest(BaseModel):
    """Parts make up one input. An image among them is an error, since we cannot clear it."""

    input: Annotated[str | list[str] | list[TextPart], few, Field(examples=["Grazie mille"])]


class PredictRequest(BaseModel):
    """A long text is read whole, whatever `truncate` says."""

    inputs: Annotated[
        str | list[str] | list[Annotated[list[str], Field(min_length=1, max_length=1)]],
        few,
        Field(examples=["Grazie mille"]),
    ]
    raw_scores: bool = False


class CoralComment(BaseModel):
    """A comment as Coral sends it, in HTML."""

    body: str


class CoralRequest(BaseModel):
    """The part of Coral's request that we read."""

    comment: CoralComment


def other_routes(coral_secret: str | None) -> APIRouter:
    """Make the routes of OpenAI and TEI and, given its secret, that of Coral."""
    router = APIRouter()

    @router.post(paths.OPENAI, tags=["OpenAI"])
    async def moderate(body: ModerationRequest, request: Request, model: Model) -> dict[str, Any]:
        """A category that the model cannot score has no applied input types."""
        given = [body.input] if isinstance(body.input, str) else body.input
        parts = [part.text for part in given if isinstance(part, TextPart)]
        texts = ["\n".join(parts)] if parts else [text for text in given if isinstance(text, str)]
        results = [_moderation(s, model) for s in await model.scores(texts, request)]
        return {"id": f"modr-{uuid.uuid4().hex}", "model": model.full_name, "results": results}

    @router.post(paths.TEI, tags=["Text Embeddings Inference"])
    async def predict(
        body: PredictRequest, request: Request, model: Model
    ) -> list[LabelScore] | list[list[LabelScore]]:
        """One text gets a list of its labels, and a batch a list of those."""
        given = [body.inputs] if isinstance(body.inputs, str) else body.inputs
        texts = [text if isinstance(text, str) else text[0] for text in given]
        classifier, activation = model.classifier, "none" if body.raw_scores else None
        answers = [
            ranked(classifier.labels, classifier.scorer.scores(logits, activation))
            for logits in await model.logits(texts, request)
        ]
        return answers[0] if isinstance(body.inputs, str) else answers

    if coral_secret is None:
        return router

    @router.post(paths.CORAL, tags=["Coral"])
    async def coral_phase(request: Request, model: Model) -> Response:
        """Withhold a comment that gets a harmful label, and let any other through."""
        content = await request.body()
        if not _is_signed(content, request.headers.get("x-coral-signature", ""), coral_secret):
            raise HTTPException(401, "The signature is missing or wrong.")
        try:
            text = CoralRequest.model_validate_json(content).comment.body
        except ValidationError as error:
            raise InputError("Send JSON with the comment's HTML in comment.body.") from error
        (scores,) = await model.scores([text], request)
        return JSONResponse(_WITHHOLD) if model.is_flagged(scores) else Response(status_code=204)

    return router


def _moderation(scores: NDArray, model: Served) -> dict[str, Any]:
    targets = {name: model.attributes.get(name) for name in OPENAI_CATEGORIES}
    return {
        "flagged": model.is_flagged(scores),
        "categories": {name: bool(t and t.is_flagged(scores)) for name, t in targets.items()},
        "category_scores": {n: t.score(scores) if t else 0.0 for n, t in targets.items()},
        "category_applied_input_types": {
            name: ["text"] if t else [] for name, t in targets.items()
        },
    }


def _is_signed(content: bytes, header: str, secret: str) -> bool:
    """While a secret is being rotated, the header has an entry for each."""
    expected = f"sha256={hmac.new(secret.encode(), content, hashlib.sha256).hexdigest()}".encode()
    return any(hmac.compare_digest(entry.strip().encode(), expected) for entry in header.split(","))
