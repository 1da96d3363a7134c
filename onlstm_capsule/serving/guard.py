"""What a request must pass before its body is parsed: the token and the size limit."""

import secrets

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Room for the longest text, with every character spelt as JSON's longest escape.
MAX_BODY_BYTES = 2_000_000
_TOO_LARGE = f"A request may have at most {MAX_BODY_BYTES:,} bytes."


class Guard:
    """Guards every POST. What a GET gives holds no text and costs nothing."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            await self.app(scope, receive, send)
        elif refusal := self._refusal(Headers(scope=scope)):
            await refusal(scope, receive, send)
        else:
            await self.app(scope, _limited(receive), send)

    def _refusal(self, headers: Headers) -> JSONResponse | None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if self.token is not None and not (
            scheme.casefold() == "bearer"
            and secrets.compare_digest(given.strip().encode(), self.token.encode())
        ):
            error = "The bearer token is missing or wrong."
            return JSONResponse({"error": error}, 401, {"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return JSONResponse({"error": _TOO_LARGE}, 413)
        return None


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
