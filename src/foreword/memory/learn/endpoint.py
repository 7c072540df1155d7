"""One call to the model over HTTP. No program is started, so no hook can be set off."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import msgspec

from foreword.core.http import NoAnswer, Response, Transport, is_loopback
from foreword.core.language_model import (
    ANSWER_SECONDS,
    Answer,
    BadBatch,
    Prompt,
    Unavailable,
    brief,
)
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.memory.learn.providers import PROVIDERS
from foreword.text.redaction import MARK

MAX_REPLY_BYTES = 2_000_000
MAX_RETRY_AFTER_SECONDS = 86_400
# Anthropic gives empty credit and spending limits the status of a bad request.
_OUT_OF_CREDIT = re.compile(r"credit balance|usage limits?|billing|quota", re.IGNORECASE)


@dataclass(frozen=True)
class Endpoint:
    provider: str
    model: str
    host: str
    key_variable: str
    url: str = field(repr=False)
    key: str = field(repr=False)
    transport: Transport = field(repr=False)

    @classmethod
    def of(cls, request: Request) -> "Endpoint":
        llm, env = request.settings.llm, request.env
        provider = PROVIDERS[llm.provider]
        variable = llm.key_variable or provider.key_variable
        if not llm.model:
            raise ForewordError("llm.model is not set; name a model in config.json")
        try:
            parts = urlsplit(llm.url or provider.url)
        except ValueError:
            parts = urlsplit("")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ForewordError("llm.url is not a URL; write it like http://localhost:11434/v1")
        needs_key = llm.key_variable or parts.hostname == urlsplit(provider.url).hostname
        # A key that was exported for the provider is not one for any server that speaks its API.
        key = env.get(variable, "").strip() if needs_key or is_loopback(parts.hostname) else ""
        if needs_key and not key:
            raise ForewordError(f"{variable} is not set; export it in your shell")
        if not (key.isascii() and key.isprintable()):
            raise ForewordError(
                f"{variable} contains characters that cannot be in a key; set it again"
            )
        path = parts.path.rstrip("/").removesuffix(provider.path)
        if not path or (llm.provider == "anthropic" and not path.endswith("/v1")):
            path += "/v1"
        url = parts._replace(path=path + provider.path).geturl()
        transport = Transport.to(url, env)
        return cls(llm.provider, llm.model, parts.hostname, variable, url, key, transport)

    @property
    def recipient(self) -> str:
        return f"{self.model} at {self.host}"

    def ask(self, prompt: Prompt) -> Answer:
        provider = PROVIDERS[self.provider]
        body = {"model": self.model, **provider.body(self.host, prompt)}
        headers = provider.headers(self.key)
        try:
            response = self.transport.request(
                "POST", self.url, ANSWER_SECONDS, MAX_REPLY_BYTES, headers=headers, json=body
            )
        except NoAnswer as error:
            cause = f"{self.host} did not answer ({self._printable(str(error))})"
            raise Unavailable(
                f"{cause}; check llm.url, and that the server is running", was_sent=error.was_sent
            ) from None
        if response.status == 200:
            with suppress(msgspec.DecodeError, ValueError):
                return provider.read(response.body)
        raise self._failure(response)

    def _failure(self, response: Response) -> ForewordError:
        """Some gateways give an error with status 200."""
        status = response.status
        reason = _error_message(response.body) or f"not in the format of the {self.provider} API"
        cause = f"{self.host} answered {status} ({self._printable(reason)})"
        if status == 402 or (status == 400 and _OUT_OF_CREDIT.search(reason)):
            cure = "add credit, or raise the account's limit"
        elif status in (400, 413, 422):
            return BadBatch(cause)
        elif status in (401, 403):
            cure = f"renew the key in {self.key_variable}" if self.key else "set llm.keyVariable"
        elif status in (408, 409, 429) or status >= 500:
            cure = "try again later"
        else:
            cure = "check llm.url and llm.model"
        return Unavailable(f"{cause}; {cure}", _seconds(response.headers.get("retry-after", "")))

    def _printable(self, text: str) -> str:
        """Some servers quote the key that they refuse."""
        return brief(text.replace(self.key, MARK) if self.key else text)


def _error_message(reply: bytes) -> str:
    """Both APIs give `{"error": {"message": ...}}`. Ollama's own routes give a plain string."""
    try:
        error = msgspec.json.decode(reply)["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    except (msgspec.DecodeError, ValueError, KeyError, TypeError):
        return ""


def _seconds(retry_after: str) -> float:
    """The header holds seconds or a date."""
    from email.utils import parsedate_to_datetime

    seconds = 0.0
    with suppress(ValueError):
        seconds = float(retry_after)
    with suppress(ValueError):
        seconds = parsedate_to_datetime(retry_after).timestamp() - time.time()
    return min(seconds, MAX_RETRY_AFTER_SECONDS) if seconds > 0 else 0
