"""Measuring and cutting text without ever splitting a character."""

from typing import Any

ELLIPSIS = "…"


def valid(text: str) -> str:
    """Replace lone surrogates, which JSON and file names allow and UTF-8 does not."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def byte_size(text: str) -> int:
    return len(text.encode(errors="replace"))


def cut(text: str, max_bytes: int) -> str:
    """At most `max_bytes` of UTF-8, ending in an ellipsis where something was lost."""
    if byte_size(text) <= max_bytes:
        return text
    room = max_bytes - byte_size(ELLIPSIS)
    if room <= 0:
        return ""
    return text.encode(errors="replace")[:room].decode(errors="ignore").rstrip() + ELLIPSIS


def repaired(value: Any) -> Any:
    """A decoded JSON value with every string made `valid`."""
    if isinstance(value, str):
        return valid(value)
    if isinstance(value, dict):
        return {valid(key): repaired(item) for key, item in value.items()}
    return [repaired(item) for item in value] if isinstance(value, list) else value
