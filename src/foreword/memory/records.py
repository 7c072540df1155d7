"""A memory, a memory that is not stored yet, and whose they are."""

import hashlib
import time
from typing import Any, NamedTuple

from msgspec import Struct, field
from sqlalchemy import ColumnElement, Table, or_

MAX_TEXT_CHARS = 100_000
SILENCED_REVIEWS = ("rejected", "stale")


class Scope(NamedTuple):
    project_id: int | None = None  # None: global to the user
    user_id: str = ""

    def owns(self, table: Table) -> ColumnElement[bool]:
        return (table.c.user_id == self.user_id) & (table.c.project_id == self.project_id)

    def sees(self, table: Table) -> ColumnElement[bool]:
        """Its own rows, and the user's global ones."""
        project = or_(table.c.project_id == self.project_id, table.c.project_id.is_(None))
        return (table.c.user_id == self.user_id) & project


class Draft(Struct, kw_only=True):
    text: str  # already redacted
    scope: Scope
    origin: str = "user"  # "capture" and "llm" are automatic, and tombstones keep them out
    said_at: float = field(default_factory=time.time)
    pinned: bool = False
    review_status: str | None = None
    expires_at: float | None = None
    session_id: int | None = None
    message_id: int | None = None
    agent_id: str | None = None
    run_id: str | None = None
    metadata: dict[str, Any] = {}


class Memory(Struct):
    """A row of `memories`, in the order of its columns."""

    id: int
    uuid: str
    label: str
    user_id: str
    project_id: int | None
    text: str
    fingerprint: str
    revision: int
    origin: str
    pinned: bool
    strength: int
    superseded_by: str | None
    review_status: str | None
    expires_at: float | None
    created_at: float
    said_at: float
    updated_at: float
    session_id: int | None
    message_id: int | None
    agent_id: str | None
    run_id: str | None
    metadata: dict[str, Any]

    @property
    def state(self) -> str:
        """Only a "current" memory is injected."""
        if self.superseded_by:
            return "superseded"
        if self.review_status in SILENCED_REVIEWS:
            return self.review_status
        is_expired = self.expires_at is not None and self.expires_at <= time.time()
        return "expired" if is_expired else "current"


def fingerprint(text: str) -> str:
    """The same for texts that differ in case and spacing. It equals memserv's `content_fp`."""
    return hashlib.sha256(" ".join(text.split()).lower().encode()).hexdigest()
