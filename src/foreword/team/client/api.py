"""memserv's REST API, from the client's side."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

import msgspec

from foreword.core.http import Backoff, Cooldown, NoAnswer, Response, Transport
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.memory.memserv import Item
from foreword.text.cutting import repaired

T = TypeVar("T")

READ_SECONDS = 15.0
ADD_SECONDS = 60.0  # memserv answers only when its language model has
MAX_REPLY_BYTES = 64 * 1024 * 1024
PAGE_SIZE = 100
OUTAGE_BACKOFF = Backoff(first=5, factor=2, longest=120)


class RemoteError(ForewordError):
    def __init__(self, cause: str, cure: str, status: int | None = None) -> None:
        super().__init__(cause, cure)
        self.status = status


class Added(msgspec.Struct):
    results: list[Item]
    memory_id: str | None = None  # the earlier copy, where this was a repeat


class _Pagination(msgspec.Struct):
    has_more: bool = False


class _Page(msgspec.Struct):
    results: list[Item]
    pagination: _Pagination | None = None  # older servers send none


class Client:
    """One server, as one key sees it. Keys stay in memory."""

    def __init__(self, url: str, key: str, transport: Transport) -> None:
        self.url = url
        # A server that is too slow for a prompt can still take what is sent.
        self.search_cooldown = Cooldown(OUTAGE_BACKOFF)
        self.send_cooldown = Cooldown(OUTAGE_BACKOFF)
        self._headers = {"Authorization": f"Bearer {key}"}
        self._transport = transport

    def warm_up(self) -> None:
        """Load the HTTP library now, which takes longer than a search."""
        with suppress(NoAnswer):  # the next call reports it
            self._transport.client()

    def add(self, body: dict[str, Any]) -> Added:
        return self._call("POST", "/memories", Added, ADD_SECONDS, json=body)

    def search(self, body: dict[str, Any], seconds: float) -> list[Item]:
        return self._call("POST", "/memories/search", _Page, seconds, json=body).results

    def get(self, id: str) -> Item:
        return self._call("GET", f"/memories/{quote(id, safe='')}", Item)

    def delete(self, id: str) -> bool:
        """Whether the server had it. A proxy's 404, for a server that is down, is no JSON."""
        response = self._request("DELETE", f"/memories/{quote(id, safe='')}", READ_SECONDS)
        if response.status == 404:
            self._decode(response, dict)
            return False
        self._check(response)
        return True

    def pages(self, size: int = PAGE_SIZE, **filters: str) -> Iterator[list[Item]]:
        offset = 0
        while True:
            query = {"limit": size, "offset": offset, **filters}
            page = self._call("GET", "/memories", _Page, params=query)
            yield page.results
            if page.pagination is None and len(page.results) >= size:
                raise RemoteError(
                    f"{self.url} lists only {size} memories", "upgrade the server", 422
                )
            if not (page.results and page.pagination and page.pagination.has_more):
                return
            offset += size

    def _call(
        self, method: str, path: str, shape: type[T], seconds: float = READ_SECONDS, **options: Any
    ) -> T:
        response = self._request(method, path, seconds, **options)
        self._check(response)
        return self._decode(response, shape)

    def _request(self, method: str, path: str, seconds: float, **options: Any) -> Response:
        url = f"{self.url}/api/v1{path}"
        try:
            return self._transport.request(
                method, url, seconds, MAX_REPLY_BYTES, headers=self._headers, **options
            )
        except NoAnswer as error:
            raise RemoteError(
                f"{self.url} did not answer ({error})", "check that the server is running"
            ) from None

    def _check(self, response: Response) -> None:
        if not 200 <= (status := response.status) < 300:
            cure = "check MEM0_API_KEY" if status in (401, 429) else "check its address and its log"
            raise RemoteError(f"{self.url} answered with status {status}", cure, status)

    def _decode(self, response: Response, shape: type[T]) -> T:
        try:
            return msgspec.convert(repaired(json.loads(response.body)), shape)
        except (ValueError, RecursionError, msgspec.ValidationError):
            raise RemoteError(
                f"{self.url} does not answer like a memory server", "check its address"
            ) from None


_shared_client = cache(Client)  # so that all of a key's callers share its cooldowns


def client_of(request: Request, url: str = "") -> Client:
    """For the caller's server, or the one at `url`, with the caller's key."""
    url = _base_url(url) if url else url_of(request)
    if not (key := request.env.get("MEM0_API_KEY", "").strip()):
        raise RemoteError(f"there is no key for {url}", "set MEM0_API_KEY")
    if not key.isascii() or not key.isprintable():
        raise RemoteError(
            "MEM0_API_KEY contains characters that cannot be in a key", "set it again"
        )
    return _shared_client(url, key, Transport.to(url, request.env))


def url_of(request: Request) -> str:
    url = request.env.get("MEM0_URL") or request.settings.remote.url
    if not url:
        raise RemoteError("the remote store is on but has no address", "set MEM0_URL or remote.url")
    return _base_url(url)


def _base_url(url: str) -> str:
    """The server's address without credentials, since it is stored and shown."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            path = parts.path.rstrip("/").removesuffix("/api/v1").removesuffix("/mcp")
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"
    raise RemoteError(
        "the server's address is not an http or https URL", "correct MEM0_URL or remote.url"
    )
