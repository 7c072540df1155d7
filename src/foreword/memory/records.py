"""A memory, a memory that is not stored yet, and whose they are."""

import hashlib
import time
from typing import Any, Literal, NamedTuple

from msgspec import Struct, field
from sqlalchemy import ColumnElement, Table, or_

MAX_TEXT_CHARS = 100_000
SILENCED_REVIEWS = ("rejected", "stale")
AUTOMATIC = ("capture", "llm")  # the origins that tombstones keep out

# A rule is the user's own, and is given as an instruction. A note is given for reference.
Standing = Literal["rule", "note"]


class Scope(NamedTuple):
    project_id: int | None = None  # None: global to the user
    user_id: str = ""
    joined: tuple[int, ...] = ()  # other ids of the same project

    @property
    def project_ids(self) -> tuple[int, ...]:
        return () if self.project_id is None else tuple({self.project_id, *self.joined})

    def owns(self, table: Table) -> ColumnElement[bool]:
        project = table.c.project_id
        is_here = project.in_(self.project_ids) if self.project_ids else project.is_(None)
        return self._is_users(table) & is_here

    def sees(self, table: Table) -> ColumnElement[bool]:
        """Its own rows, and the user's global ones."""
        project = table.c.project_id
        return self._is_users(table) & or_(project.in_(self.project_ids), project.is_(None))

    def _is_users(self, table: Table) -> ColumnElement[bool]:
        # Off a server every row has the empty id, and SQLite must not choose that column's index.
        user = table.c.user_id if self.user_id else table.c.user_id.concat("")
        return user == self.user_id


class Draft(Struct, kw_only=True):
    text: str  # already redacted
    scope: Scope
    origin: str = "user"
    said_at: float = field(default_factory=time.time)
    pinned: bool = False
    review_status: str | None = None
    expires_at: float | None = None
    session_id: int | None = None
    message_id: int | None = None
    agent_id: str | None = None
    run_id: str | None = None
    metadata: dict[str, Any] = {}
    standing: Standing = "rule"

    def __post_init__(self) -> None:
        if self.origin in ("agent", "import"):
            self.standing = "note"
        self.said_at = min(self.said_at, time.time())

    @property
    def is_automatic(self) -> bool:
        return self.origin in AUTOMATIC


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
    standing: Standing
    reviewed_at: float | None

    @property
    def is_rule(self) -> bool:
        return self.standing == "rule"

    @property
    def is_protected(self) -> bool:
        """The user saved, pinned or approved it by hand, so only the user may replace it."""
        is_approved = self.is_rule and self.review_status == "approved"
        return self.pinned or self.origin == "user" or is_approved

    @property
    def is_current(self) -> bool:
        return self.state == "current"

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
