"""What every request to the memories passes first: its key, then the limits on its body."""

from urllib.parse import quote

import anyio
from mcp.types import PARSE_ERROR
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from foreword.team.server import sanitize
from foreword.team.server.keys import Caller, Keys
from foreword.team.server.schemas import Refused
from foreword.team.server.web.lockout import Lockout

GUARDED = ("/api/", "/mcp")
BODY_SECONDS = 60
INLINE_BYTES = 16_384  # a larger body is parsed off the event loop


class Guard:
    def __init__(self, app: ASGIApp, keys: Keys, lockout: Lockout) -> None:
        self._app = app
        self._keys = keys
        self._lockout = lockout

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith(GUARDED):
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            scope["caller"] = await self._log_in(request)
            body = await _cleaned(await _read(request))
        except Refused as refusal:
            return await refused(request, refusal)(scope, receive, send)
        except ValueError as error:
            return await _not_json(request, error)(scope, receive, send)
        except ClientDisconnect:
            return None
        scope["path"] = sanitize.storable(scope["path"])
        replacement = quote(sanitize.REPLACEMENT).encode()
        scope["query_string"] = scope["query_string"].replace(b"%00", replacement)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send)

    async def _log_in(self, request: Request) -> Caller:
        address = request.client.host if request.client else ""
        self._check_lock(address)
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        # A web page cannot set this header, so it cannot lock its reader out.
        if scheme.lower() == "bearer" and token:
            caller = await run_in_threadpool(self._keys.caller, token.strip().encode("latin-1"))
            self._check_lock(address)  # guesses that were sent at once count too
            if caller:
                return caller
            self._lockout.fail(address)
        raise Refused(401, "Send a valid key as a bearer token", {"WWW-Authenticate": "Bearer"})

    def _check_lock(self, address: str) -> None:
        if seconds := self._lockout.seconds_locked(address):
            raise Refused(429, "Too many failed logins", {"Retry-After": str(seconds)})


def refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, Refused)
    return JSONResponse({"detail": str(error)}, error.status, error.headers)


def _not_json(request: Request, error: ValueError) -> Response:
    if request.scope["path"].startswith("/mcp"):
        problem = {"code": PARSE_ERROR, "message": f"Not JSON: {error}"}
        return JSONResponse({"jsonrpc": "2.0", "id": None, "error": problem}, 400)
    fault = {"type": "json_invalid", "loc": ["body"], "msg": f"Not JSON: {error}", "input": {}}
    return JSONResponse({"detail": [fault]}, 422)


async def _read(request: Request) -> bytes:
    too_large = Refused(413, f"The body is over {sanitize.MAX_BODY_BYTES >> 20} MB")
    if int(request.headers.get("content-length", 0)) > sanitize.MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    with anyio.move_on_after(BODY_SECONDS):
        async for chunk in request.stream():
            body += chunk
            if len(body) > sanitize.MAX_BODY_BYTES:
                raise too_large
        return bytes(body)
    raise Refused(408, f"The body did not arrive in {BODY_SECONDS} seconds")


async def _cleaned(body: bytes) -> bytes:
    if len(body) > INLINE_BYTES:
        return await run_in_threadpool(sanitize.cleaned_json, body)
    return body and sanitize.cleaned_json(body)
