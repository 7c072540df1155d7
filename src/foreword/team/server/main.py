"""Starting the server from its environment."""

import logging
import socket
import sys
from collections.abc import Mapping
from contextlib import ExitStack, closing

import uvicorn

from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.team.client.api import client_of
from foreword.team.server import ingest
from foreword.team.server.backend import Backend
from foreword.team.server.database import open_store
from foreword.team.server.keys import Keys
from foreword.team.server.web.app import make_app
from foreword.team.server.web.lockout import Lockout

DEFAULT_USER = "default-user"
# Longer than a client keeps an idle connection, so that it never sends on one that is closing.
KEEP_ALIVE_SECONDS = 75
DRAIN_SECONDS = 10


def run(request: Request, host: str, port: int, proxy: str, copy_from: str) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    env = request.env
    admin_key = env.get("MEM0_API_KEY", "").strip()
    admin_user = env.get("MEM0_DEFAULT_USER_ID") or DEFAULT_USER
    lockout = Lockout(
        _number(env, "RATE_LIMIT_AUTH_FAILURES", 10),
        _number(env, "RATE_LIMIT_AUTH_WINDOW_SECONDS", 60),
    )
    with ExitStack() as stack:
        store = stack.enter_context(closing(open_store(request.home, env)))
        keys = Keys(store, admin_key, admin_user)
        if not admin_key and not keys.listing():
            raise ForewordError(
                "the server has no key; set MEM0_API_KEY or run `foreword keys add`"
            )
        backend = stack.enter_context(closing(Backend(request, store)))
        if copy_from:
            count = ingest.copy(backend, client_of(request, copy_from), admin_user)
            _say(f"Copied {count} memories.")
        listener = stack.enter_context(_listen(host, port))
        backend.start()
        config = uvicorn.Config(
            make_app(backend, keys, lockout),
            log_level="warning",
            proxy_headers=bool(proxy),
            forwarded_allow_ips=proxy,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
        name = f"[{host}]" if ":" in host else host
        _say(f"Serving {store.path or 'PostgreSQL'} at http://{name}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    if not host:  # as from an unset variable; it would mean every address
        raise ForewordError("--host is empty; name an address, such as 127.0.0.1")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = f"cannot listen on {host} port {port} ({error.strerror})"
        raise ForewordError(f"{cause}; choose another --host or --port") from None
    # Connections inherit this. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _number(env: Mapping[str, str], name: str, default: int) -> int:
    value = env.get(name) or str(default)
    if not value.isdecimal():
        raise ForewordError(f"{name} is not a whole number; correct it or unset it")
    return int(value)


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
