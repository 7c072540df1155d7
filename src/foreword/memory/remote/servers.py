"""Which server a request means, and whether it is worth asking now. Keys stay in memory."""

import time

from foreword.core.request import Request
from foreword.core.runtime import Runtime
from foreword.memory.remote.client import Api, RemoteError, base_url

FIRST_REST_SECONDS = 5.0
LONGEST_REST_SECONDS = 120.0


class Rest:
    """A pause after each failure, twice as long as the one before."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._until = 0.0

    @property
    def is_over(self) -> bool:
        return time.monotonic() >= self._until

    def begin(self) -> None:
        self._seconds = min(max(2 * self._seconds, FIRST_REST_SECONDS), LONGEST_REST_SECONDS)
        self._until = time.monotonic() + self._seconds

    def end(self) -> None:
        self._seconds = self._until = 0.0


class Server:
    def __init__(self, api: Api) -> None:
        self.api = api
        # A server that is too slow for a prompt can still take what is sent.
        self.rest_from_searching = Rest()
        self.rest_from_sending = Rest()


class _Servers:
    def __init__(self, runtime: Runtime) -> None:
        self.by_access: dict[tuple[str, str, str], Server] = {}


def url_of(request: Request) -> str:
    url = request.env.get("MEM0_URL") or request.settings.remote.url
    if not url:
        raise RemoteError("the remote store is on but has no address; set MEM0_URL or remote.url")
    return base_url(url)


def server_of(request: Request, url: str = "") -> Server:
    """The caller's server, or the one at `url`, with the caller's key."""
    url = base_url(url) if url else url_of(request)
    if not (key := request.env.get("MEM0_API_KEY", "").strip()):
        raise RemoteError(f"there is no key for {url}; set MEM0_API_KEY")
    access = (url, key, request.env.get("SSL_CERT_FILE", ""))
    known = request.runtime.get(_Servers).by_access
    return known.get(access) or known.setdefault(access, Server(Api(*access)))
