"""The outermost layer: request ids, metrics, and the reply when something breaks."""

import logging
import re
import time
import uuid
from http import HTTPMethod

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from sqlalchemy import exc
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from foreword.core.log import describe
from foreword.search.words.segments import Unreadable
from foreword.storage.locks import Busy
from foreword.text.redaction import redact

_REQUEST_ID = re.compile(r"[!-~]{1,128}")
_UNAVAILABLE = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError, Busy, Unreadable)

logger = logging.getLogger(__name__)


class Monitoring:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "http_requests", "Requests answered.", ["method", "path", "status"], registry=registry
        )
        self._seconds = Histogram(
            "http_request_duration_seconds", "Time taken.", ["method", "path"], registry=registry
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given = Headers(scope=scope).get("x-request-id", "")
        request_id = given if _REQUEST_ID.fullmatch(given) else uuid.uuid4().hex
        started, status = time.perf_counter(), 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message)["x-request-id"] = request_id
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except Exception as error:
            logger.error("request %s failed: %s", request_id, redact(describe(error)))
            if not status:
                await _failure(error, request_id)(scope, receive, send_with_id)
        # Labels come from short fixed lists, since anyone may read them and anyone may ask.
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        path = getattr(scope.get("route"), "path", "other")
        self._requests.labels(method, path, status).inc()
        self._seconds.labels(method, path).observe(time.perf_counter() - started)
        return None


def _failure(error: Exception, request_id: str) -> Response:
    if isinstance(error, _UNAVAILABLE):
        status, name, detail = 503, "backend_unavailable", "The database is unavailable"
    else:
        status, name, detail = 500, "internal_error", "The server failed; see its log"
    return JSONResponse({"detail": detail, "error": name, "request_id": request_id}, status)
