"""The server's routes."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from fastapi import Depends, FastAPI, Request
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from numpy.typing import NDArray

from onlstm_capsule.inference.batches import Window
from onlstm_capsule.inference.explanation import Occlusion
from onlstm_capsule.limits import MAX_TEXT_CHARACTERS, check_text
from onlstm_capsule.serving import messages
from onlstm_capsule.serving.batcher import Batcher
from onlstm_capsule.serving.failures import ScoringFailed, answer_failures
from onlstm_capsule.serving.guard import Guard
from onlstm_capsule.serving.messages import MAX_REQUEST_TEXTS, too_large

if TYPE_CHECKING:
    from onlstm_capsule.inference.classifier import Classifier

_FOLDER = Path(__file__).parent
_PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'"
)
_FAILURES = {
    401: "The token is missing or wrong",
    413: f"Over {MAX_REQUEST_TEXTS} texts, or {MAX_TEXT_CHARACTERS:,} characters in all",
    422: "Malformed",
    503: "The queue is full",
}


def build_app(classifier: "Classifier", token: str | None = None, queue_size: int = 512) -> FastAPI:
    """`queue_size` is the number of texts that may wait for the model."""

    def score(windows: list[Window]) -> dict[Window, NDArray]:
        try:
            return classifier.score_windows(windows)
        except Exception as error:
            raise ScoringFailed from error

    batcher = Batcher(classifier.windows, score, queue_size)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        worker = asyncio.create_task(batcher.run())
        yield
        worker.cancel()

    app = FastAPI(
        title="onlstm-capsule",
        version=metadata.version("onlstm-capsule"),
        lifespan=lifespan,
        redoc_url=None,
    )
    app.add_middleware(Guard, token=token)
    answer_failures(app)
    documented: dict[str, Any] = {
        "responses": {
            status: {"model": messages.Failure, "description": meaning}
            for status, meaning in _FAILURES.items()
        },
        # Only so that the docs offer a place for the token. The guard checks it.
        "dependencies": [Depends(HTTPBearer(auto_error=False))] if token else [],
    }

    @app.post("/", **documented)
    async def classify(
        body: messages.ClassifyRequest, request: Request
    ) -> list[list[messages.LabelScore]]:
        """Score one text or several. Each gets a list of its labels, best first."""
        texts = _checked([body.inputs] if isinstance(body.inputs, str) else body.inputs)
        parameters = body.parameters or messages.Parameters()
        answers = []
        for logits in await batcher.submit(texts, request.is_disconnected):
            scores = classifier.scorer.scores(logits, parameters.function_to_apply)
            best = np.argsort(-scores, kind="stable")[: parameters.top_k].tolist()
            if parameters.top_k == 1 and parameters.function_to_apply is None:
                best = classifier.scorer.decide(scores)[:1] or best
            answers.append(
                [messages.LabelScore(label=classifier.labels[i], score=scores[i]) for i in best]
            )
        return answers

    @app.post("/explain", **documented)
    async def explain(body: messages.ExplainRequest, request: Request) -> messages.Explanation:
        """Score one text, and mark the words that drove the score."""
        (logits,) = await batcher.submit(_checked([body.inputs]), request.is_disconnected)
        scores = classifier.scorer.scores(logits)
        prediction, words = classifier.prediction(scores), []
        for label in classifier.scorer.decide(scores)[:1]:
            occlusion = await asyncio.to_thread(Occlusion, classifier, body.inputs, logits, label)
            without_words = await batcher.submit(occlusion.texts, request.is_disconnected)
            words = occlusion.marked_words(without_words)
        return messages.Explanation(
            label=prediction.label, scores=prediction.scores, explanation=words
        )

    @app.head("/health", include_in_schema=False)
    @app.get("/health")
    async def health() -> messages.Health:
        return messages.Health(labels=list(classifier.labels), waiting_texts=batcher.waiting_texts)

    @app.head("/", include_in_schema=False)
    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(
            _FOLDER / "page.html", headers={"Content-Security-Policy": _PAGE_POLICY}
        )

    @app.head("/page.js", include_in_schema=False)
    @app.get("/page.js", include_in_schema=False)
    async def script() -> FileResponse:
        return FileResponse(_FOLDER / "page.js", media_type="text/javascript")

    return app


def _checked(texts: Sequence[str]) -> Sequence[str]:
    if sum(map(len, texts)) > MAX_TEXT_CHARACTERS:
        raise too_large()
    for number, text in enumerate(texts, start=1):
        check_text(text, f"Input {number}")
    return texts
