"""Finding the user's own memories for a command: by id, by filter, and those in conflict."""

from typing import Literal

from sqlalchemy import Connection, select, true

from foreword.errors import ForewordError
from foreword.memory import store
from foreword.memory.records import Memory
from foreword.memory.store import Condition
from foreword.storage.tables.memory import memories, memory_conflicts

State = Literal[
    "current", "rules", "notes", "pinned", "unreviewed", "learned",
    "superseded", "rejected", "expired", "all",
]  # fmt: skip


def in_state(state: State) -> Condition:
    column = memories.c
    # Only a team's server writes "unreviewed".
    is_unreviewed = column.review_status.is_(None) | (column.review_status == "unreviewed")
    return {
        "current": store.IS_CURRENT,
        "rules": store.IS_CURRENT & (column.standing == "rule"),
        "notes": store.IS_CURRENT & (column.standing == "note"),
        "pinned": store.IS_CURRENT & column.pinned,
        "unreviewed": store.IS_CURRENT & is_unreviewed,
        "learned": store.IS_CURRENT & is_unreviewed & (column.origin == "llm") & ~column.pinned,
        "superseded": column.superseded_by.is_not(None),
        "rejected": column.review_status == "rejected",
        "expired": ~store.UNEXPIRED,
        "all": true(),
    }[state]


def is_named(id: str) -> Condition:
    name = id.strip().lower()
    return memories.c.label.in_([name, f"m-{name}"]) | memories.c.uuid.in_([name, id])


def named(connection: Connection, visible: Condition, id: str) -> Memory:
    if found := store.find(connection, visible, is_named(id)):
        return found[0]
    cure = "It may have been forgotten; `foreword memory list --all` shows those that remain"
    raise ForewordError(f"there is no memory {id[:50]!r} here. {cure}")


def page(
    connection: Connection, where: list[Condition], limit: int, offset: int = 0
) -> tuple[list[Memory], int]:
    """Newest first, and how many there are in all."""
    newest = memories.c.said_at.desc(), memories.c.id.desc()
    # Sorting ids costs far less than sorting whole rows.
    ids = select(memories.c.id).where(*where).order_by(*newest).limit(limit).offset(offset)
    rows = select(memories).where(memories.c.id.in_(ids.correlate(None))).order_by(*newest)
    found = store.fetch(connection, rows)
    if not offset and len(found) < limit:
        return found, len(found)
    return found, store.count(connection, *where)


def conflicts(connection: Connection, visible: Condition) -> list[tuple[Memory, Memory]]:
    """The pairs of which both are still in force, the older first."""
    pair = memory_conflicts.c
    paired = select(pair.memory_id).union(select(pair.newer_id))
    found = store.find(connection, memories.c.id.in_(paired), visible, store.IS_CURRENT)
    by_id = {memory.id: memory for memory in found}
    pairs = connection.execute(select(memory_conflicts).order_by(pair.newer_id.desc()))
    return [(by_id[old], by_id[new]) for old, new in pairs if old in by_id and new in by_id]
