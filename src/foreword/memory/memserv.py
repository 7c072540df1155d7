"""A memory as memserv's API gives it, and the conventions of its metadata."""

import time
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from msgspec import Struct

from foreword.memory.records import SILENCED_REVIEWS
from foreword.text.dates import parse_time

OWN_ID = "foreword_id"  # the tag by which a client knows its own copies
MAX_LABEL_CHARS = 64
LABEL_PREFIX = "r-"


class Item(Struct):
    id: str
    memory: str = ""
    created_at: str | None = None
    updated_at: str | None = None
    user_id: str | None = None
    agent_id: str | None = None
    run_id: str | None = None
    metadata: dict[str, Any] | None = None

    @property
    def tags(self) -> dict[str, Any]:
        return self.metadata or {}

    @property
    def label(self) -> str:
        return LABEL_PREFIX + quote(self.id[:MAX_LABEL_CHARS])

    @property
    def said_at(self) -> float:
        """Never later than now, whatever the writer's clock said."""
        return min(parse_time(self.created_at) or time.time(), time.time())

    @property
    def changed_at(self) -> float:
        return min(parse_time(self.updated_at) or self.said_at, time.time())

    @property
    def is_current(self) -> bool:
        expiry = parse_time(self.tags.get("expires_at"))
        if self.tags.get("superseded_by") or (expiry is not None and expiry <= time.time()):
            return False
        return self.tags.get("review_status") not in SILENCED_REVIEWS

    @property
    def repository(self) -> str | None:
        return str(self.tags.get("repository") or "") or None


def columns_of(tags: dict[str, Any]) -> dict[str, Any]:
    """The fields of a stored memory that follow from its metadata."""
    review = tags.get("review_status")
    return {
        "metadata": tags,
        "review_status": review if isinstance(review, str) else None,
        "expires_at": parse_time(tags.get("expires_at")),
    }


def redacted(value: Any, redact: Callable[[str], str], name: str = "") -> Any:
    """Metadata without secrets. A value is judged beside its name, which may be "password"."""
    if isinstance(value, dict):
        return {redact(key): redacted(item, redact, key) for key, item in value.items()}
    if isinstance(value, list):
        return [redacted(item, redact, name) for item in value]
    if not isinstance(value, str):
        return value
    label = f'{name[-MAX_LABEL_CHARS:]}="'
    judged = redact(f'{label}{value}"')
    is_intact = judged.startswith(label) and judged.endswith('"')
    return redact(judged[len(label) : -1] if is_intact else value)
