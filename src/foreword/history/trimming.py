"""Shortening long text without ever cutting a secret in two."""

from typing import NamedTuple

from foreword.core.request import Request
from foreword.text.frames import strip_injected

# Text this far beyond a cut is redacted with the part that is kept, and then dropped.
MARGIN_CHARS = 1000
# These may open long before the kept tail and still be open in it.
_LONG_SPANS = ("<private", "-----BEGIN ")


class Limit(NamedTuple):
    head: int
    tail: int


def cleaned(request: Request, text: str, limit: Limit) -> str:
    """The start and the end of `text`, redacted, at a cost that the middle hardly adds to."""
    text = strip_injected(text).strip()
    is_long = len(text) > limit.head + limit.tail + 2 * MARGIN_CHARS
    if is_long and not any(opening in text for opening in _LONG_SPANS):
        head = request.redact(text[: limit.head + MARGIN_CHARS])[:-MARGIN_CHARS]
        tail = request.redact(text[-limit.tail - MARGIN_CHARS :])[MARGIN_CHARS:]
        return _joined(head, len(text), tail)
    text = request.redact(text)
    if len(text) <= limit.head + limit.tail:
        return text
    return _joined(text[: limit.head], len(text), text[len(text) - limit.tail :])


def _joined(head: str, length: int, tail: str) -> str:
    return f"{head}\n[… {length - len(head) - len(tail):,} characters left out …]\n{tail}".strip()
