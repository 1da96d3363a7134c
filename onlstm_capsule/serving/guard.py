"""What a request must pass before its body is parsed: its token, its size and its origin."""

import secrets
from collections.abc import Iterator

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from onlstm_capsule.serving import paths
from onlstm_capsule.serving.failures import failure

# Room for the longest text, with every character spelt as JSON's longest escape.
MAX_BODY_BYTES = 2_000_000
_TOO_LARGE = f"A request may have at most {MAX_BODY_BYTES:,} bytes."
_JSON = "application/json"


class Guard:
    """Guards every POST, and the metrics. Any other GET holds no text and costs nothing."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not (
            scope["method"] == "POST" or scope["path"] == paths.METRICS
        ):
            await self.app(scope, receive, send)
        elif refusal := self._refusal(scope):
            await refusal(scope, receive, send)
        else:
            if paths.is_perspective(scope["path"]):
                # Google reads the body as JSON whatever its type, and many clients send none.
                MutableHeaders(scope=scope)["content-type"] = _JSON
            await self.app(scope, _limited(receive), send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers, path = Headers(scope=scope), scope["path"]
        # Coral can send no token, and signs its requests instead.
        if self.token is not None and path != paths.CORAL:
            given = _credentials(scope, headers)
            if not any(
                secrets.compare_digest(credential.encode(), self.token.encode())
                for credential in given
            ):
                error = "The token is missing or wrong."
                # Google's client fails on a challenge that has no parameter.
                return failure(path, 401, error, {"WWW-Authenticate": 'Bearer realm="scoring"'})
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return failure(path, 413, _TOO_LARGE)
        # Another site's page can make a browser post anything but JSON without asking first.
        is_json = headers.get("content-type", "").partition(";")[0].strip().lower() == _JSON
        if "origin" in headers and paths.is_perspective(path) and not is_json:
            return failure(path, 403, f"A request with an Origin must be sent as {_JSON}.")
        return None


def _credentials(scope: Scope, headers: Headers) -> Iterator[str]:
    scheme, _, bearer = headers.get("authorization", "").partition(" ")
    if scheme.casefold() == "bearer":
        yield bearer.strip()
    if paths.is_perspective(scope["path"]):
        yield headers.get("x-goog-api-key", "")
        # A token has no spaces, so one here is a plus sign that the client did not escape.
        yield QueryParams(scope["query_string"]).get("key", "").replace(" ", "+")


def _limited(receive: Receive) -> Receive:
    """A body sent in chunks declares no length, so it is counted as it comes."""
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > MAX_BODY_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return counting
