"""Shortening long text without ever cutting a secret in two."""

import string
from typing import NamedTuple

from foreword.core.request import Request
from foreword.history.entries import tools
from foreword.text.frames import strip_injected
from foreword.text.redaction import private_texts

# Text this far beyond a cut is redacted with the piece that is kept, and then dropped.
MARGIN_CHARS = 1000

_TOKEN_CHARS = f"{string.ascii_letters}{string.digits}_+/=.-"


class Limit(NamedTuple):
    head: int
    tail: int


def cleaned(request: Request, text: str, limit: Limit, quotes_files: bool = False) -> str:
    """The start and the end of `text`, redacted, at a cost that the middle hardly adds to."""
    text = strip_injected(text).strip()
    if not text:
        return text

    def redacted(piece: str) -> str:
        return request.redact(tools.without_quoted_credentials(piece) if quotes_files else piece)

    tail_at = len(text) - limit.tail - MARGIN_CHARS
    if tail_at > limit.head + MARGIN_CHARS and not _has_long_secret(text):
        head = _without_margin(redacted(text[: limit.head + MARGIN_CHARS])[::-1])[::-1]
        is_hidden = quotes_files and tools.quotes_credentials_at(text, tail_at)
        return _joined(
            head, len(text), "" if is_hidden else _without_margin(redacted(text[tail_at:]))
        )
    text = redacted(text)
    if len(text) <= limit.head + limit.tail:
        return text
    return _joined(text[: limit.head], len(text), text[len(text) - limit.tail :])


def _has_long_secret(text: str) -> bool:
    """One that may open long before the tail, and still be open in it."""
    return "-----BEGIN " in text or bool(private_texts(text))


def _without_margin(text: str) -> str:
    """A token that the cut went through no longer looks like one, however long it is."""
    return text[max(MARGIN_CHARS, len(text) - len(text.lstrip(_TOKEN_CHARS))) :]


def _joined(head: str, length: int, tail: str) -> str:
    return f"{head}\n[… {length - len(head) - len(tail):,} characters left out …]\n{tail}".strip()
