"""Calling an HTTP service with the caller's proxy and certificates, and backing off from it.

The libraries are imported on first use, since most users never call any service.
"""

import ipaddress
import time
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from foreword.errors import ForewordError

if TYPE_CHECKING:
    import httpx2

CONNECT_SECONDS = 5


class NoAnswer(ForewordError):
    def __init__(self, cause: Exception, was_sent: bool) -> None:
        super().__init__(str(cause) or type(cause).__name__)
        self.was_sent = was_sent


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class Transport(NamedTuple):
    """How one caller reaches a service. The daemon's own environment is no caller's."""

    proxy: str
    certificates: str

    @classmethod
    def to(cls, url: str, env: Mapping[str, str]) -> "Transport":
        return cls(_proxy(url, env), env.get("SSL_CERT_FILE", ""))

    def request(
        self, method: str, url: str, seconds: float, max_bytes: int, **options: Any
    ) -> Response:
        """Unlike httpx's timeout, `seconds` also ends a reply that keeps trickling in."""
        import httpx2

        timeout = httpx2.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS))
        client, deadline, body = self.client(), time.monotonic() + seconds, bytearray()
        try:
            with client.stream(method, url, timeout=timeout, **options) as response:
                for part in response.iter_bytes():
                    body += part
                    if len(body) > max_bytes or time.monotonic() > deadline:
                        raise TimeoutError("its reply did not end")
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.InvalidURL) as error:
            raise NoAnswer(error, was_sent=False) from None
        except (httpx2.HTTPError, OSError, ValueError) as error:
            raise NoAnswer(error, was_sent=True) from None
        return Response(response.status_code, response.headers, bytes(body))

    def client(self) -> "httpx2.Client":
        """The first call takes longer than a request."""
        try:
            return _client(self)
        except (OSError, ValueError, ImportError) as error:  # bad certificates, or a bad proxy
            raise NoAnswer(error, was_sent=False) from None


class Backoff(NamedTuple):
    """Seconds to wait after a failure: `first`, then `factor` times as long, up to `longest`."""

    first: int
    factor: int
    longest: int

    def seconds(self, earlier_failures: int) -> int:
        return int(min(self.first * self.factor**earlier_failures, self.longest))


class Cooldown:
    """Keeps callers away from a service while it is failing."""

    def __init__(self, backoff: Backoff) -> None:
        self.until = 0.0
        self._backoff = backoff
        self._failures = 0

    @property
    def is_over(self) -> bool:
        return time.time() >= self.until

    def start(self, at_least: float = 0) -> None:
        self.until = time.time() + max(at_least, self._backoff.seconds(self._failures))
        self._failures += 1

    def reset(self) -> None:
        self.until, self._failures = 0, 0


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@cache
def _client(transport: Transport) -> "httpx2.Client":
    import ssl

    import httpx2

    cafile = transport.certificates
    verify = ssl.create_default_context(cafile=cafile) if cafile else True
    return httpx2.Client(verify=verify, proxy=transport.proxy or None, trust_env=False)


def _proxy(url: str, env: Mapping[str, str]) -> str:
    """Only for HTTPS, where a proxy sees neither the key nor the text."""
    parts, proxy = urlsplit(url), env.get("https_proxy") or env.get("HTTPS_PROXY")
    if not proxy or parts.scheme != "https" or is_loopback(parts.hostname or ""):
        return ""
    from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

    exceptions = {"no": env.get("no_proxy") or env.get("NO_PROXY", "")}
    if proxy_bypass_environment(parts.netloc.rpartition("@")[2], exceptions):
        return ""
    return proxy if "://" in proxy else f"http://{proxy}"
