"""The Hub's format, explanations, health, metrics and the page."""

import asyncio
from collections.abc import Callable

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from onlstm_capsule.inference.explanation import Occlusion
from onlstm_capsule.pages import PAGES
from onlstm_capsule.serving import messages, paths
from onlstm_capsule.serving.recorder import Model

_PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' 'unsafe-inline'"
)

scoring, status = APIRouter(), APIRouter()


@scoring.post("/")
async def classify(
    body: messages.ClassifyRequest, request: Request, model: Model
) -> list[list[messages.LabelScore]]:
    """Score one text or several. Each gets a list of its labels, best first."""
    texts = [body.inputs] if isinstance(body.inputs, str) else body.inputs
    parameters, classifier = body.parameters or messages.Parameters(), model.classifier
    answers = []
    for logits in await model.logits(texts, request):
        scores = classifier.scorer.scores(logits, parameters.function_to_apply)
        best = messages.ranked(classifier.labels, scores)
        if parameters.top_k == 1 and parameters.function_to_apply is None:
            given = classifier.prediction(scores).label
            best.sort(key=lambda item: item.label != given)
        answers.append(best[: parameters.top_k])
    return answers


@scoring.post("/explain")
async def explain(
    body: messages.ExplainRequest, request: Request, model: Model
) -> messages.Explanation:
    """Score one text, and mark the words that drove the score."""
    classifier = model.classifier
    (logits,) = await model.logits([body.inputs], request)
    scores = classifier.scorer.scores(logits)
    prediction, given = classifier.prediction(scores), classifier.rule.decide(scores)
    held = [label for label in given if label in classifier.rule.indices]
    words, scored = {}, {}
    for label in dict.fromkeys([*given[:1], *held]):
        occlusion = await asyncio.to_thread(Occlusion, classifier, body.inputs, logits, label)
        # Labels that peak in the same window share the texts without each word.
        if (texts := tuple(occlusion.texts)) not in scored:
            scored[texts] = await model.explaining.submit(texts, request.is_disconnected)
        words[label] = occlusion.marked_words(scored[texts])
    return messages.Explanation(
        label=prediction.label,
        labels=list(prediction.labels),
        counted=classifier.rule.labels,
        held_for=[classifier.labels[label] for label in held],
        scores=prediction.scores,
        thresholds=classifier.rule.thresholds,
        explanation=words[given[0]] if given else [],
        explanations={classifier.labels[label]: words[label] for label in held},
        model=model.name,
        digest=model.digest,
    )


@status.head("/health", include_in_schema=False)
@status.get("/health")
async def health(model: Model) -> messages.Health:
    """Name the model in use, with its thresholds and the length of the queue."""
    return messages.Health(
        model=model.name,
        digest=model.digest,
        labels=list(model.classifier.labels),
        thresholds=model.classifier.rule.thresholds,
        thresholds_from="--threshold" if model.classifier.rule.is_cut else "the model",
        waiting_texts=model.waiting_texts,
    )


@status.get(paths.METRICS)
async def metrics(model: Model) -> Response:
    """Give the counters and timings, in Prometheus' text format."""
    return Response(generate_latest(model.metrics.registry), media_type=CONTENT_TYPE_LATEST)


def _file(name: str, media_type: str) -> Callable[[], FileResponse]:
    headers = {"Content-Security-Policy": _PAGE_POLICY}
    return lambda: FileResponse(PAGES / name, media_type=media_type, headers=headers)


for _path, _name, _type in (
    ("/", "server.html", "text/html"),
    ("/page.js", "server.js", "text/javascript"),
    ("/verdict.js", "verdict.js", "text/javascript"),
    ("/verdict.css", "verdict.css", "text/css"),
    ("/docs", "docs.html", "text/html"),
    ("/docs.js", "docs.js", "text/javascript"),
):
    status.add_api_route(
        _path, _file(_name, _type), methods=["GET", "HEAD"], include_in_schema=False
    )
