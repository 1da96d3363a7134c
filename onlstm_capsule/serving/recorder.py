"""What happens to every request: it is counted, and its answer names the model."""

import logging
import time
from collections.abc import Collection
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from onlstm_capsule.serving.failures import GAVE_UP
from onlstm_capsule.serving.service import Served, Service

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_WARNINGS = 60


class Recorder:
    """Pins each request to one model, names that in the answer, and counts the request."""

    def __init__(self, app: ASGIApp, service: Service, routes: Collection[str]) -> None:
        self.app, self.service, self.routes = app, service, routes
        self.gave_up, self.next_warning = 0, 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        model = scope["served_model"] = self.service.model
        start, status = time.perf_counter(), 500
        last: dict[str, Any] = {"more_body": True}

        async def noting() -> Message:
            nonlocal last
            last = dict(message := await receive())
            return message

        async def has_left() -> bool:
            # Asking before the body has come would take a part of it.
            return not last.get("more_body") and await Request(scope, receive).is_disconnected()

        async def naming(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = GAVE_UP if await has_left() else message["status"]
                headers = MutableHeaders(scope=message)
                headers["X-Model"], headers["X-Model-Digest"] = quote(model.name), model.digest
            await send(message)

        try:
            await self.app(scope, noting, naming)
        finally:
            # Any other path is a client's own text, and would make a new series each time.
            path = scope["path"] if scope["path"] in self.routes else "other"
            route = f"{'POST' if scope['method'] == 'POST' else 'GET'} {path}"
            self.service.metrics.requests.labels(route, status).inc()
            self.service.metrics.latency.labels(route).observe(time.perf_counter() - start)
            # The page withdraws its request whenever the comment is edited.
            if status == GAVE_UP and path != "/explain":
                self._warn(route, time.perf_counter() - start)

    def _warn(self, route: str, seconds: float) -> None:
        self.gave_up += 1
        if time.monotonic() >= self.next_warning:
            self.next_warning = time.monotonic() + SECONDS_BETWEEN_WARNINGS
            logger.warning(
                "A client gave up on %s within %.1f seconds; %d have so far. Coral then publishes "
                "the comment unscored. Raise its timeout, or serve a faster model.",
                route,
                seconds,
                self.gave_up,
            )


async def _served_model(request: Request) -> Served:
    return request.scope["served_model"]


Model = Annotated[Served, Depends(_served_model)]
