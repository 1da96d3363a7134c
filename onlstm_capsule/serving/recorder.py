"""What happens to every request: it is counted, and its answer names the model."""

import time
from collections.abc import Collection
from typing import Annotated
from urllib.parse import quote

from fastapi import Depends, Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from onlstm_capsule.serving.service import Served, Service


class Recorder:
    def __init__(self, app: ASGIApp, service: Service, routes: Collection[str]) -> None:
        self.app, self.service, self.routes = app, service, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        model = scope["served_model"] = self.service.model
        start, status = time.perf_counter(), 500

        async def naming(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                headers["X-Model"], headers["X-Model-Digest"] = quote(model.name), model.digest
            await send(message)

        try:
            await self.app(scope, receive, naming)
        finally:
            # Any other path is a client's own text, and would make a new series each time.
            path = scope["path"] if scope["path"] in self.routes else "other"
            route = f"{'POST' if scope['method'] == 'POST' else 'GET'} {path}"
            self.service.metrics.requests.labels(route, status).inc()
            self.service.metrics.latency.labels(route).observe(time.perf_counter() - start)


async def _served_model(request: Request) -> Served:
    return request.scope["served_model"]


Model = Annotated[Served, Depends(_served_model)]
