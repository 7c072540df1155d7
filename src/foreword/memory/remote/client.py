"""memserv's REST API, from the client's side."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote, urlsplit

import msgspec

from foreword.errors import ForewordError
from foreword.memory.remote.items import Item
from foreword.text.cutting import repaired

if TYPE_CHECKING:
    import httpx2

T = TypeVar("T")

CONNECT_SECONDS = 3.0
READ_SECONDS = 15.0
ADD_SECONDS = 60.0  # memserv answers only when its language model has
MAX_REPLY_BYTES = 64 * 1024 * 1024
PAGE_SIZE = 100
# These are about the one request. Any other failure is about the server, and may pass.
REFUSALS = (400, 403, 409, 413, 422)


class RemoteError(ForewordError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Added(msgspec.Struct):
    results: list[Item]
    memory_id: str | None = None  # the earlier copy, where this was a repeat


class _Pagination(msgspec.Struct):
    has_more: bool = False


class _Page(msgspec.Struct):
    results: list[Item]
    pagination: _Pagination | None = None  # older servers send none


def base_url(url: str) -> str:
    """The server's address without credentials, since it is stored and shown."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            path = parts.path.rstrip("/").removesuffix("/api/v1").removesuffix("/mcp")
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"
    raise RemoteError("the server's address is no http(s) URL; mend MEM0_URL or remote.url")


class Api:
    def __init__(self, url: str, key: str, certificates: str = "") -> None:
        if not key.isascii() or not key.isprintable():
            raise RemoteError("MEM0_API_KEY has characters that no key has; set it again")
        self.url = url
        self._key = key
        self._certificates = certificates

    @cached_property
    def _client(self) -> "httpx2.Client":
        import ssl

        import httpx2

        own = ssl.create_default_context(cafile=self._certificates) if self._certificates else None
        # The daemon's environment is no caller's, so no proxy is taken from it.
        return httpx2.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {self._key}"},
            verify=own or True,
            trust_env=False,
        )

    def prepare(self) -> object:
        """Load the HTTP library now, which takes longer than a search."""
        return self._client

    def add(self, body: dict[str, Any]) -> Added:
        return self._call("POST", "/memories", Added, ADD_SECONDS, json=body)

    def search(self, body: dict[str, Any], seconds: float) -> list[Item]:
        return self._call("POST", "/memories/search", _Page, seconds, json=body).results

    def get(self, id: str) -> Item:
        return self._call("GET", f"/memories/{quote(id, safe='')}", Item)

    def delete(self, id: str) -> bool:
        """Whether the server had it."""
        try:
            self._call("DELETE", f"/memories/{quote(id, safe='')}", object)
        except RemoteError as error:
            if error.status != 404:
                raise
            return False
        return True

    def pages(self, size: int = PAGE_SIZE, **filters: str) -> Iterator[list[Item]]:
        offset = 0
        while True:
            query = {"limit": size, "offset": offset, **filters}
            page = self._call("GET", "/memories", _Page, params=query)
            yield page.results
            if page.pagination is None and len(page.results) >= size:
                raise RemoteError(f"{self.url} lists only {size} memories; upgrade it", 422)
            if not (page.results and page.pagination and page.pagination.has_more):
                return
            offset += size

    def _call(
        self, method: str, path: str, shape: type[T], seconds: float = READ_SECONDS, **options: Any
    ) -> T:
        import httpx2

        timeout = httpx2.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS))
        deadline = time.monotonic() + seconds
        try:
            with self._client.stream(method, path, timeout=timeout, **options) as response:
                body = self._read(response, deadline)
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
            cause = f"{self.url} did not answer ({error or type(error).__name__})"
            raise RemoteError(f"{cause}; check that the server is running") from None
        if not response.is_success:
            status = response.status_code
            cure = "check MEM0_API_KEY" if status in (401, 429) else "check its address and its log"
            raise RemoteError(f"{self.url} answered {status}; {cure}", status)
        try:
            return msgspec.convert(repaired(json.loads(body)), shape)
        except (ValueError, RecursionError, msgspec.ValidationError):
            raise RemoteError(f"{self.url} is no memory server; check its address") from None

    @staticmethod
    def _read(response: "httpx2.Response", deadline: float) -> bytearray:
        body = bytearray()
        for part in response.iter_bytes():
            body += part
            if len(body) > MAX_REPLY_BYTES or time.monotonic() > deadline:
                raise TimeoutError("its reply did not end")
        return body
