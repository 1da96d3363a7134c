"""Every failure in the format of the route that was asked. None repeats a comment."""

import logging
import traceback
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from onlstm_capsule.errors import InputError
from onlstm_capsule.serving import paths
from onlstm_capsule.serving.batcher import Abandoned, QueueFull

logger = logging.getLogger(__name__)

# nginx's status for a client that left before its answer.
GAVE_UP = 499
_EXPECTED = 'Send JSON such as {"inputs": "a comment"}, as application/json.'
_GOOGLE_STATUS = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    503: "UNAVAILABLE",
}
_TEI_TYPES = {500: "Backend", 503: "Overloaded"}


class ScoringFailed(Exception):
    """The model raised. Its cause's message may quote a comment, so only its trace is logged."""


def failure(
    path: str, status: int, message: str, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    """Make an error's answer, in the format of the service that the path belongs to."""
    content: dict[str, Any] = {"error": message}
    if paths.is_perspective(path):
        status = 400 if status in (405, 413, 422) else status
        name = _GOOGLE_STATUS.get(status, "INTERNAL")
        content = {"error": {"code": status, "message": message, "status": name}}
    elif path == paths.OPENAI:
        status = 400 if status == 422 else status
        kind = "invalid_request_error" if status < 500 else "server_error"
        content = {"error": {"message": message, "type": kind, "param": None, "code": None}}
    elif path == paths.TEI:
        content["error_type"] = _TEI_TYPES.get(status, "Validation")
        status = 429 if status == 503 else status
    return JSONResponse(content, status, headers)


def answer_failures(app: FastAPI) -> None:
    """Have the app answer each of our errors through `failure`."""
    for kind in (
        HTTPException,
        RequestValidationError,
        InputError,
        QueueFull,
        Abandoned,
        ClientDisconnect,
    ):
        app.add_exception_handler(kind, _refusal)
    app.add_exception_handler(ScoringFailed, _breakdown)


async def _refusal(request: Request, error: Exception) -> JSONResponse:
    path = request.scope["path"]
    expected = (
        _EXPECTED if path in ("/", "/explain", paths.TEI) else "Send JSON, as application/json."
    )
    status, message, headers = 422, str(error), None
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        where = ascii(".".join(map(str, fault["loc"][:4]))[:80])[1:-1]
        cause = (
            "This server has no such parameter"
            if fault["type"] == "extra_forbidden"
            else fault["msg"]
        )
        message = f"{where}: {cause}. {expected}"
    elif isinstance(error, HTTPException) and error.status_code == 400:
        # FastAPI's answer to a body that is not even text.
        message = expected
    elif isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, Abandoned | ClientDisconnect):
        status, message = GAVE_UP, "The client left."
    elif isinstance(error, QueueFull):
        status, message, headers = 503, "The queue is full. Try again.", {"Retry-After": "1"}
    return failure(path, status, message, headers)


async def _breakdown(request: Request, error: Exception) -> JSONResponse:
    cause = error.__cause__ or error
    trace = "".join(traceback.format_tb(cause.__traceback__))
    logger.error("Scoring failed with %s:\n%s", type(cause).__name__, trace)
    return failure(request.scope["path"], 500, "Scoring failed.")
