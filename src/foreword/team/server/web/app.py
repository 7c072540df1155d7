"""The web application: the routes and tools behind the guard, and the open ones beside them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio.to_thread
from fastapi import FastAPI
from fastapi.responses import JSONResponse, Response
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError
from starlette.routing import Route

from foreword.errors import ForewordError
from foreword.team.server.backend import Backend
from foreword.team.server.keys import Keys
from foreword.team.server.schemas import Refused
from foreword.team.server.web import guard, routes, tools
from foreword.team.server.web.lockout import Lockout
from foreword.team.server.web.monitoring import Monitoring

API_VERSION = "1.0.0"
# More threads only fight over the GIL, and each holds a connection to the database.
THREADS = 8


def make_app(backend: Backend, keys: Keys, lockout: Lockout) -> FastAPI:
    sessions = tools.session_manager(backend)
    registry = CollectorRegistry()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        anyio.to_thread.current_default_thread_limiter().total_tokens = THREADS
        async with sessions.run():
            yield

    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(
        title="Foreword",
        version=API_VERSION,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        strict_content_type=False,  # it guards cookies, and memserv takes JSON with no type
    )
    app.state.backend = backend
    app.include_router(routes.router)
    # POST alone: with no sessions, the event stream of a GET would stay open and never speak.
    for path in ("/mcp", "/mcp/"):
        app.router.routes.append(Route(path, StreamableHTTPASGIApp(sessions), methods=["POST"]))
    app.add_exception_handler(Refused, guard.refused)
    app.add_exception_handler(405, routes.wrong_method)
    app.add_middleware(guard.Guard, keys, lockout)
    app.add_middleware(Monitoring, registry)

    @app.get("/healthz", responses={503: {"description": "The database is unreachable"}})
    def health() -> JSONResponse:
        """`qdrant` repeats `database`, for monitors that were set up for memserv."""
        try:
            with backend.store.read() as connection:
                connection.execute(select(1))
        except (SQLAlchemyError, ForewordError):
            down = {"ok": False, "database": "unreachable", "qdrant": "unreachable"}
            return JSONResponse(down, 503)
        up = {"ok": True, "database": "reachable", "qdrant": "reachable"}
        search = "words and meaning" if backend.has_all_vectors else "words"
        return JSONResponse(up | {"version": API_VERSION, "search": search})

    @app.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """In Prometheus's text format."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/docs", include_in_schema=False)
    def docs() -> Response:
        return JSONResponse(app.openapi())

    return app
