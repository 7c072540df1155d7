"""Removing secrets from text before it is stored, logged or sent."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from foreword.text.redaction.files import holds_credentials
from foreword.text.redaction.patterns import Span, compiled, compiled_for_user

__all__ = [
    "MARK",
    "holds_credentials",
    "pattern_problem",
    "possible_passwords",
    "private_texts",
    "redact",
    "secrets_in",
]

MARK = "[REDACTED]"
# Removing one secret can lay bare another that was joined to it.
MAX_PASSES = 4
MIN_REPEATED_BYTES = 7
MAX_REPEATED_BYTES = 200


def redact(text: str, patterns: tuple[str, ...] = ()) -> str:
    """Put `MARK` in place of each secret, and of each match of the user's RE2 `patterns`."""
    from foreword.text.redaction.scan import find

    original = data = text.encode(errors="replace")
    for _ in range(MAX_PASSES):
        spans = find(data)
        if patterns:
            spans += _user_spans(data, patterns)
        if not spans or (cleaned := _without(data, spans)) == data:
            break
        data = cleaned
    return text if data is original else data.decode(errors="replace")


def private_texts(text: str) -> list[str]:
    """What stands inside the `<private>` spans, for keeping it out where it is repeated."""
    from foreword.text.redaction.blocks import PRIVATE_TAG, private_spans

    if "<" not in text and "u003c" not in text:  # most text, and this is the cheap way to tell
        return []
    data = text.encode(errors="replace")
    inner = (compiled(PRIVATE_TAG).sub(b"", data[start:end]) for start, end in private_spans(data))
    return [span.decode().strip() for span in inner if span.strip()]


def secrets_in(text: str, is_suspect: bool = False) -> list[str]:
    """The secrets that no ordinary word resembles, for keeping them out where they stand alone.

    In a suspect text, such as a credential file, a word's look is enough.
    """
    from foreword.text.redaction import hints, values
    from foreword.text.redaction.scan import find

    data = text.encode(errors="replace")
    named = (data[start:end] for start, end in find(data) if end - start <= MAX_REPEATED_BYTES)
    found = [
        value
        for value in named
        if len(value) >= MIN_REPEATED_BYTES
        and (values.is_memorable(value) or not values.is_word(value))
        and (values.may_be_password(value) or values.looks_generated(value) or b" " in value)
    ]
    if is_suspect:
        found += hints.unnamed(data)
    return [value.decode(errors="replace") for value in dict.fromkeys(found)]


def possible_passwords(text: str) -> list[str]:
    """Each word that could be one, also without a short flag that it is joined to."""
    from foreword.text.redaction import hints, values

    data = text.encode(errors="replace")
    words = [data[start:end] for start, end in hints.words(data, 0, len(data))]
    words += [word[2:] for word in words if word.startswith(b"-")]
    return [word.decode(errors="replace") for word in words if values.may_be_password(word)]


def pattern_problem(pattern: str) -> str | None:
    """Why a user's pattern cannot be used, if it cannot."""
    try:
        compiled_for_user(pattern)
    except ValueError as error:
        return str(error)
    return None


def _user_spans(data: bytes, patterns: tuple[str, ...]) -> Iterator[Span]:
    for pattern in patterns:
        with suppress(ValueError):  # the settings report it
            for match in compiled_for_user(pattern).finditer(data):
                if match.end() > match.start():
                    yield match.span()


def _without(data: bytes, spans: Iterable[Span]) -> bytes:
    # Earlier replacements join in, so that a pattern that matches part of one leaves it whole.
    earlier = (match.span() for match in compiled(r"\[REDACTED\]").finditer(data))
    pieces, done = [], 0
    for start, end in sorted([*spans, *earlier]):
        if start >= done:
            pieces += [data[done:start], MARK.encode()]
        done = max(done, end)
    return b"".join([*pieces, data[done:]])
