"""Every failure as `{"error": ...}`, which the Hub's clients show. None repeats a comment."""

import logging
import traceback

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from onlstm_capsule.errors import InputError
from onlstm_capsule.serving.batcher import Abandoned, QueueFull

logger = logging.getLogger(__name__)

_EXPECTED = 'Send JSON such as {"inputs": "a comment"}, as application/json.'


class ScoringFailed(Exception):
    """The model raised. Its cause's message may quote a comment, so only its trace is logged."""


def answer_failures(app: FastAPI) -> None:
    for kind in (HTTPException, RequestValidationError, InputError, QueueFull, Abandoned):
        app.add_exception_handler(kind, _refusal)
    app.add_exception_handler(ScoringFailed, _breakdown)


async def _refusal(request: Request, error: Exception) -> JSONResponse:
    status, message, headers = 422, str(error), None
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        message = f"{'.'.join(map(str, fault['loc'][:3]))}: {fault['msg']}. {_EXPECTED}"
    elif isinstance(error, HTTPException) and error.status_code == 400:
        # FastAPI's answer to a body that is not even text.
        message = _EXPECTED
    elif isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, QueueFull | Abandoned):
        status, message, headers = 503, "The queue is full. Try again.", {"Retry-After": "1"}
    return JSONResponse({"error": message}, status, headers)


async def _breakdown(request: Request, error: Exception) -> JSONResponse:
    cause = error.__cause__ or error
    trace = "".join(traceback.format_tb(cause.__traceback__))
    logger.error("Scoring failed with %s:\n%s", type(cause).__name__, trace)
    return JSONResponse({"error": "Scoring failed."}, 500)
