"""The page's server: static files, and a relay to the daemon's operations."""

import os
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from foreword.app import operations
from foreword.client import socket_path
from foreword.core import request as core
from foreword.core.agent_shell import is_agent_shell
from foreword.core.paths import data_folder
from foreword.daemon import link, lock
from foreword.errors import ForewordError
from foreword.ui import markdown

T = TypeVar("T")

MAX_BODY_BYTES = 1_000_000

# These count as the user's own acts, unless an agent started the page.
_CHANGES: list[operations.Operation[..., object]] = [
    operations.MEMORY_ADD,
    operations.MEMORY_EDIT,
    operations.MEMORY_PIN,
    operations.MEMORY_REVIEW,
    operations.MEMORY_FORGET,
]
_OFFERED: list[operations.Operation[..., object]] = [
    operations.HISTORY_SESSIONS,
    operations.HISTORY_SHOW,
    operations.HISTORY_SEARCH,
    operations.PROJECTS_LISTING,
    operations.MEMORY_LISTING,
    operations.MEMORY_SEARCH,
    operations.MEMORY_GET,
    *_CHANGES,
    operations.MEMORY_OPENING,
    operations.MEMORY_CLOSE_RULES,
    operations.MEMORY_PAIRS,
    operations.RECALL_PREVIEW,
    operations.STATS_SUMMARY,
    operations.STATS_OF_SESSION,
    operations.STATUS_REPORT,
    operations.DOCTOR_EXAMINE,
]
OPERATIONS = {operation.name: operation for operation in _OFFERED}

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def make_app(token: str, port: int, folder: Path) -> Starlette:
    """The token is the first part of every path. A cookie would also go to other local ports."""
    hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def guard(request: Request, next: Callable[[Request], Awaitable[Response]]) -> Response:
        host = request.headers.get("host", "")
        is_ours = host in hosts and request.headers.get("origin") in (None, f"http://{host}")
        offered = request.scope["raw_path"].lstrip(b"/").partition(b"/")[0]
        if not (is_ours and secrets.compare_digest(offered, token.encode())):
            return PlainTextResponse("Open the link that `foreword ui` printed.", 403, HEADERS)
        response = await next(request)
        response.headers.update(HEADERS)
        return response

    async def relay(request: Request) -> Response:
        if not (operation := OPERATIONS.get(request.path_params["operation"])):
            return JSONResponse({"error": "there is no such operation"}, 404)

        def run(arguments: dict[str, Any]) -> object:
            if operation in _CHANGES:
                arguments["by_agent"] = is_agent_shell()
            result: Any = link.Caller(folder).call(operation, **arguments)
            if operation is operations.HISTORY_SHOW:
                markdown.add_to(result)
            return result

        return await _answer(request, dict[str, Any], run)

    async def redacted(request: Request) -> Response:
        def run(text: str) -> str:
            return core.Request.of(data_folder(), folder, os.environ).redact(text)

        return await _answer(request, str, run)

    def stamp(request: Request) -> Response:
        return JSONResponse(_stamp(data_folder()))

    routes = [
        Route("/stamp", stamp, methods=["POST"]),
        Route("/redacted", redacted, methods=["POST"]),
        Route("/api/{operation}", relay, methods=["POST"]),
        Mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True)),
    ]
    return Starlette(
        routes=[Mount(f"/{token}", routes=routes)],
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard)],
    )


async def _answer(request: Request, body_type: type[T], run: Callable[[T], object]) -> Response:
    if int(request.headers.get("content-length", MAX_BODY_BYTES + 1)) > MAX_BODY_BYTES:
        return JSONResponse({"error": f"the limit is {MAX_BODY_BYTES:,} bytes"}, 413)
    try:
        body = msgspec.json.decode(await request.body(), type=body_type)
        return JSONResponse(await run_in_threadpool(run, body))
    except (ForewordError, msgspec.DecodeError, RecursionError) as error:
        return JSONResponse({"error": str(error)}, 400)


def _stamp(home: Path) -> str | None:
    """Changes when something is stored or a fault comes or goes.

    None while no daemon runs, or an open page would start each one that left.
    """
    times = []
    for path in home.glob("*"):
        with suppress(OSError):
            if not path.name.endswith("-shm"):  # readers write to it too
                times.append(path.stat().st_mtime_ns)
    is_serving = lock.holder(home) is not None and os.path.exists(socket_path(os.fsencode(home)))
    return str(sum(times)) if is_serving else None
