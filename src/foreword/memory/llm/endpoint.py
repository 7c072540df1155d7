"""One call to the model over HTTP. No program is started, so no hook can be set off."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import msgspec

from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.memory.llm.providers import PROVIDERS, Answer
from foreword.text.redaction import MARK, redact

if TYPE_CHECKING:
    import httpx2

CONNECT_SECONDS = 10
# A local model on a CPU is slow.
ANSWER_SECONDS = 300
MAX_REPLY_BYTES = 2_000_000
MAX_RETRY_AFTER_SECONDS = 86_400
MAX_CAUSE_CHARS = 200

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class BadPart(ForewordError):
    """This text failed. Another, or a shorter one, may not."""


class Unavailable(ForewordError):
    """Any text would fail just now."""

    def __init__(self, message: str, retry_after: float = 0, was_sent: bool = True) -> None:
        super().__init__(message)
        self.retry_after, self.was_sent = retry_after, was_sent


@dataclass(frozen=True)
class Endpoint:
    provider: str
    model: str
    host: str
    key_variable: str
    certificates: str
    url: str = field(repr=False)
    key: str = field(repr=False)
    proxy: str = field(repr=False)

    @classmethod
    def of(cls, request: Request) -> "Endpoint":
        llm, env = request.settings.llm, request.env
        dialect = PROVIDERS[llm.provider]
        variable = llm.key_variable or dialect.key_variable
        if not llm.model:
            raise ForewordError("llm.model is not set; name a model in config.json")
        try:
            parts = urlsplit(llm.url or dialect.url)
        except ValueError:
            parts = urlsplit("")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ForewordError("llm.url is not a URL; write it like http://localhost:11434/v1")
        needs_key = llm.key_variable or parts.hostname == urlsplit(dialect.url).hostname
        # A key that was exported for the provider is not one for any server that speaks its API.
        key = env.get(variable, "").strip() if needs_key or parts.hostname in _LOOPBACK else ""
        if needs_key and not key:
            raise ForewordError(f"{variable} is not set; export it before the agent starts")
        if not (key.isascii() and key.isprintable()):
            raise ForewordError(f"{variable} holds characters that no key has; set it again")
        path = parts.path.rstrip("/").removesuffix(dialect.path)
        if not path or (llm.provider == "anthropic" and not path.endswith("/v1")):
            path += "/v1"
        url = parts._replace(path=path + dialect.path).geturl()
        proxy = _proxy(request, parts.hostname) if parts.scheme == "https" else ""
        certificates = env.get("SSL_CERT_FILE", "")
        return cls(llm.provider, llm.model, parts.hostname, variable, certificates, url, key, proxy)

    def ask(self, instructions: str, text: str) -> Answer:
        dialect = PROVIDERS[self.provider]
        body = {"model": self.model, **dialect.body(self.host, instructions, text)}
        response, reply = self._post(dialect.headers(self.key), body)
        if response.status_code != 200:
            raise self._failure(response, reply)
        try:
            return dialect.read(reply)
        except (msgspec.DecodeError, ValueError):
            raise Unavailable(
                f"{self.host} did not answer as the {self.provider} API does; check llm.url"
            ) from None

    def _post(self, headers: dict[str, str], body: object) -> tuple["httpx2.Response", bytes]:
        import ssl

        import httpx2

        deadline, reply, was_sent = time.monotonic() + ANSWER_SECONDS, bytearray(), False
        try:
            own = self.certificates and ssl.create_default_context(cafile=self.certificates)
            timeout = httpx2.Timeout(ANSWER_SECONDS, connect=CONNECT_SECONDS)
            with httpx2.Client(
                verify=own or True, proxy=self.proxy or None, timeout=timeout, trust_env=False
            ) as client:
                was_sent = True
                with client.stream("POST", self.url, headers=headers, json=body) as response:
                    for part in response.iter_bytes():
                        reply += part
                        if len(reply) > MAX_REPLY_BYTES or time.monotonic() > deadline:
                            raise TimeoutError("its reply did not end")
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
            cause = self._printable(str(error) or type(error).__name__)
            raise Unavailable(
                f"{self.host} did not answer ({cause}); check llm.url, and that it is running",
                was_sent=was_sent
                and not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout),
            ) from None
        return response, bytes(reply)

    def _failure(self, response: "httpx2.Response", reply: bytes) -> ForewordError:
        status = response.status_code
        cause = f"{self.host} answered {status} ({self._printable(_error_message(reply))})"
        if status in (400, 413, 422):
            return BadPart(f"{cause}; a shorter part is tried later")
        if status in (401, 403):
            cure = f"renew the key in {self.key_variable}" if self.key else "set llm.keyVariable"
        elif status in (402, 408, 409, 429) or status >= 500:
            cure = "it is tried again later"
        else:
            cure = "check llm.url and llm.model"
        return Unavailable(f"{cause}; {cure}", _seconds(response.headers.get("retry-after", "")))

    def _printable(self, text: str) -> str:
        """Some servers quote the key that they refuse."""
        text = text.replace(self.key, MARK) if self.key else text
        return " ".join(redact(text).split())[:MAX_CAUSE_CHARS]


def _proxy(request: Request, host: str) -> str:
    """The caller's, since the daemon's environment is no caller's."""
    env = {name.lower(): value for name, value in request.env.items()}
    direct = [*_LOOPBACK, *env.get("no_proxy", "").lower().split(",")]
    names = [name.strip().lstrip(".") for name in direct]
    is_direct = any(name == "*" or f".{host}".endswith(f".{name}") for name in names)
    return "" if is_direct else env.get("https_proxy", "")


def _error_message(reply: bytes) -> str:
    """Both APIs give `{"error": {"message": ...}}`. Ollama's own routes give a plain string."""
    try:
        error = msgspec.json.decode(reply)["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    except (msgspec.DecodeError, ValueError, KeyError, TypeError):
        return "no reason given"


def _seconds(retry_after: str) -> float:
    """The header holds seconds or a date."""
    from email.utils import parsedate_to_datetime

    seconds = 0.0
    with suppress(ValueError):
        seconds = float(retry_after)
    with suppress(ValueError):
        seconds = parsedate_to_datetime(retry_after).timestamp() - time.time()
    return min(seconds, MAX_RETRY_AFTER_SECONDS) if seconds > 0 else 0
