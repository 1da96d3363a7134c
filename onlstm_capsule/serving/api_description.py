"""The OpenAPI document, with the statuses that each route really answers."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from onlstm_capsule.limits import MAX_TEXT_CHARACTERS
from onlstm_capsule.serving import paths
from onlstm_capsule.serving.failures import failure
from onlstm_capsule.serving.messages import MAX_REQUEST_TEXTS
from onlstm_capsule.serving.perspective import attribute_names
from onlstm_capsule.serving.service import Served

_FAILURES = {
    401: "The token or signature is missing or wrong.",
    422: "The request is malformed.",
    413: f"It has over {MAX_REQUEST_TEXTS} texts, or {MAX_TEXT_CHARACTERS:,} characters in all.",
    503: "The queue is full.",
}


def describe_api(app: FastAPI, model: Served) -> dict[str, Any]:
    """Build the document for the model that is in use now."""
    document = get_openapi(title=app.title, version=app.version, routes=app.routes)
    for path, methods in document["paths"].items():
        if not (operation := methods.get("post")):
            continue
        meanings: dict[str, list[str]] = {}
        for status, meaning in _FAILURES.items():
            meanings.setdefault(str(failure(path, status, "").status_code), []).append(meaning)
        operation["responses"] = {"200": operation["responses"]["200"]} | {
            status: {"description": " Or: ".join(causes)}
            for status, causes in sorted(meanings.items())
        }
        if paths.is_perspective(path):
            operation["description"] += f" The attributes are {', '.join(attribute_names(model))}."
    return document
