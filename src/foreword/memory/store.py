"""Reading and writing memories, on SQLite or PostgreSQL. Every change adds a row of history."""

import time
import uuid
from collections.abc import Iterable
from typing import Any

import msgspec
from sqlalchemy import (
    ColumnElement,
    Connection,
    Insert,
    Select,
    bindparam,
    delete,
    insert,
    or_,
    select,
    update,
)

from foreword.memory import tombstones
from foreword.memory.records import SILENCED_REVIEWS, Draft, Memory, Scope, fingerprint
from foreword.storage.tables.memory import memories, memory_events, memory_sources

SHORTEST_LABEL = 4

# Building a statement takes longer than running it.
_ADD = insert(memories)
_LOG = insert(memory_events)
_CLEAR_LOG = delete(memory_events).where(memory_events.c.memory == bindparam("memory"))
_WITH_FINGERPRINTS = select(memories).where(
    memories.c.fingerprint.in_(bindparam("fingerprints", expanding=True))
)
_WITH_UUID = select(memories).where(memories.c.uuid == bindparam("uuid"))
_LABELLED = select(memories.c.id).where(memories.c.label == bindparam("label"))


def is_current() -> ColumnElement[bool]:
    """`Memory.state == "current"`, in SQL."""
    review, expiry = memories.c.review_status, memories.c.expires_at
    return (
        memories.c.superseded_by.is_(None)
        & or_(review.is_(None), review.not_in(SILENCED_REVIEWS))
        & or_(expiry.is_(None), expiry > time.time())
    )


def fetch(
    connection: Connection, query: Select[*tuple[Any, ...]], **parameters: object
) -> list[Memory]:
    """Run a `select(memories)`."""
    return [Memory(*row) for row in connection.execute(query, parameters)]


def find(connection: Connection, *conditions: ColumnElement[bool]) -> list[Memory]:
    return fetch(connection, select(memories).where(*conditions).order_by(memories.c.id))


def with_uuid(connection: Connection, memory_uuid: str) -> Memory | None:
    return next(iter(fetch(connection, _WITH_UUID, uuid=memory_uuid)), None)


def with_text(connection: Connection, scope: Scope, text: str) -> Memory | None:
    """The scope's own memory that differs from `text` only in case, spacing or its last stop."""
    variants = [text, *(text.rstrip(".!") + stop for stop in ("", ".", "!"))]
    same = fetch(connection, _WITH_FINGERPRINTS, fingerprints=list(map(fingerprint, variants)))
    return next((memory for memory in same if memory.belongs_to(scope)), None)


def history(connection: Connection, memory_uuid: str) -> list[dict[str, Any]]:
    """Oldest first."""
    rows = select(memory_events).where(memory_events.c.memory == memory_uuid)
    found = connection.execute(rows.order_by(memory_events.c.id)).mappings()
    return [{str(name): value for name, value in row.items()} for row in found]


def replace_history(
    connection: Connection, memory: Memory, events: Iterable[dict[str, Any]]
) -> None:
    connection.execute(_CLEAR_LOG, {"memory": memory.uuid})
    owner = {"memory": memory.uuid, "user_id": memory.user_id}
    connection.execute(_LOG, [event | owner for event in events])


def add(
    connection: Connection, draft: Draft, memory_uuid: str | None = None, **columns: Any
) -> Memory:
    """Store it as it is. `change.learn` first looks for what it repeats."""
    memory_uuid = memory_uuid or str(uuid.uuid4())
    row = msgspec.structs.asdict(draft)
    scope = row.pop("scope")
    row |= {
        "user_id": scope.user_id,
        "project_id": scope.project_id,
        "uuid": memory_uuid,
        "label": _free_label(connection, memory_uuid),
        "fingerprint": fingerprint(draft.text),
        "revision": _log(connection, memory_uuid, scope.user_id, "ADD", new_text=draft.text),
        "strength": 1,
        "superseded_by": None,
        "reviewed_at": None,
        "created_at": draft.said_at,
        "updated_at": draft.said_at,
        **columns,
    }
    return Memory(id=_insert(connection, _ADD, row), **row)


def edit(connection: Connection, memory: Memory, text: str, bury: bool = True) -> Memory:
    """`bury` keeps a transcript from bringing the old wording back."""
    if text == memory.text:
        return memory
    if bury:
        tombstones.bury(connection, memory)
    _outdate_sources(connection, memory)
    revision = _log(connection, memory.uuid, memory.user_id, "UPDATE", memory.text, text)
    changes = {"text": text, "fingerprint": fingerprint(text), "revision": revision}
    return _update(connection, memory, {**changes, "said_at": time.time()})


def mark(
    connection: Connection, memory: Memory, event: str = "MARK", note: str = "", **columns: object
) -> Memory:
    """Change columns other than the text: `mark(connection, memory, pinned=True)`."""
    changes = {name: value for name, value in columns.items() if getattr(memory, name) != value}
    if not changes:
        return memory
    note = note or ", ".join(
        name if name == "metadata" else f"{name}={value}" for name, value in changes.items()
    )
    _log(connection, memory.uuid, memory.user_id, event, note=note)
    return _update(connection, memory, changes)


def forget(connection: Connection, memory: Memory, bury: bool = True) -> None:
    """`bury` leaves a tombstone, which keeps what was said so far from bringing it back."""
    if bury:
        tombstones.bury(connection, memory)
    _outdate_sources(connection, memory)
    connection.execute(delete(memories).where(memories.c.id == memory.id))
    its_history = update(memory_events).where(memory_events.c.memory == memory.uuid)
    connection.execute(its_history.values(old_text=None, new_text=None))
    _log(connection, memory.uuid, memory.user_id, "DELETE")


def erase_earlier_wordings(connection: Connection, memory: Memory) -> None:
    is_its, wording = memory_events.c.memory == memory.uuid, memory_events.c.new_text
    connection.execute(update(memory_events).where(is_its).values(old_text=None))
    earlier = update(memory_events).where(is_its, wording != memory.text)
    connection.execute(earlier.values(new_text=None))


def _outdate_sources(connection: Connection, memory: Memory) -> None:
    connection.execute(update(memory_sources).filter_by(memory=memory.uuid).values(outdated=True))


def _insert(connection: Connection, statement: Insert, row: dict[str, Any]) -> int:
    """The new row's id. RETURNING would need SQLite 3.35."""
    key = connection.execute(statement, row).inserted_primary_key
    assert key is not None
    return int(key[0])


def _update(connection: Connection, memory: Memory, changes: dict[str, Any]) -> Memory:
    changes = {"updated_at": time.time(), **changes}
    connection.execute(update(memories).where(memories.c.id == memory.id).values(changes))
    return msgspec.structs.replace(memory, **changes)


def _log(
    connection: Connection,
    memory_uuid: str,
    user_id: str,
    event: str,
    old_text: str | None = None,
    new_text: str | None = None,
    note: str = "",
) -> int:
    row = {"memory": memory_uuid, "user_id": user_id, "time": time.time(), "event": event}
    texts = {"old_text": old_text, "new_text": new_text, "note": note}
    return _insert(connection, _LOG, row | texts)


def _free_label(connection: Connection, memory_uuid: str) -> str:
    digits = memory_uuid.replace("-", "")
    labels = [f"m-{digits[:length]}" for length in (SHORTEST_LABEL, 6, 8, len(digits))]
    free = (label for label in labels if connection.scalar(_LABELLED, {"label": label}) is None)
    return next(free, labels[-1])
