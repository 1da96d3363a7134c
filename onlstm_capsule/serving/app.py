"""Putting the server's routes together."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import metadata
from typing import TYPE_CHECKING, Any

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer

from onlstm_capsule.serving import own_routes
from onlstm_capsule.serving.api_description import describe_api
from onlstm_capsule.serving.failures import answer_failures
from onlstm_capsule.serving.guard import Guard
from onlstm_capsule.serving.other_formats import other_routes
from onlstm_capsule.serving.perspective import perspective_routes
from onlstm_capsule.serving.recorder import Recorder
from onlstm_capsule.serving.service import Service, Settings

if TYPE_CHECKING:
    from onlstm_capsule.inference.classifier import Classifier


def build_app(classifier: "Classifier", **options: Any) -> FastAPI:
    """Make the app that serves a classifier. The `options` are the fields of `Settings`."""
    service = Service(classifier, settings := Settings(**options))

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        reloads: set[asyncio.Task[None]] = set()

        def reload() -> None:
            reloads.add(task := asyncio.create_task(service.reload()))
            task.add_done_callback(reloads.discard)

        if hasattr(signal, "SIGHUP") and threading.current_thread() is threading.main_thread():
            asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, reload)
        if settings.on_ready:
            settings.on_ready()
        yield

    app = FastAPI(
        title="onlstm-capsule",
        version=metadata.version("onlstm-capsule"),
        lifespan=lifespan,
        # FastAPI's own pages load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        # A redirect would repeat the key in the query.
        redirect_slashes=False,
    )
    # Only so that the docs offer a place for the token. The guard checks it.
    bearer = [Depends(HTTPBearer(auto_error=False))] if settings.token else []
    foreign = (perspective_routes(settings.feedback), other_routes(settings.coral_secret))
    app.include_router(own_routes.scoring, dependencies=bearer)
    app.include_router(own_routes.status)
    for router in foreign:
        app.include_router(router, dependencies=bearer)
    routers = (own_routes.scoring, own_routes.status, *foreign)
    known = {getattr(route, "path", "") for router in routers for route in router.routes}
    app.add_middleware(Guard, token=settings.token)
    app.add_middleware(Recorder, service=service, routes=known)
    answer_failures(app)
    app.openapi = lambda: describe_api(app, service.model)  # type: ignore[method-assign]
    return app
