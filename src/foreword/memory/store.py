"""Reading and writing memories, on SQLite or PostgreSQL. Every change adds a row of history."""

import re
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
    and_,
    bindparam,
    delete,
    func,
    insert,
    or_,
    select,
    true,
    update,
)

from foreword.memory.records import SILENCED_REVIEWS, Draft, Memory, Scope, fingerprint
from foreword.storage.tables.memory import memories, memory_events, memory_sources

SHORTEST_LABEL = 4
MAX_SUCCESSORS = 100

Condition = ColumnElement[bool]
Statement = Select[*tuple[Any, ...]]

# Building a statement takes longer than running it.
_ADD, _LOG = insert(memories), insert(memory_events)
_CLEAR_LOG = delete(memory_events).where(memory_events.c.memory == bindparam("memory"))
_WITH_FINGERPRINTS = select(memories).where(memories.c.fingerprint.in_(bindparam("values")))
_WITH_REVISIONS = select(memories).where(memories.c.revision.in_(bindparam("values")))
_WITH_UUID = select(memories).where(memories.c.uuid == bindparam("uuid"))
_LABELLED = select(memories.c.id).where(memories.c.label == bindparam("label"))
_NOW = bindparam("now", callable_=time.time, type_=memories.c.expires_at.type)

UNSILENCED = or_(
    memories.c.review_status.is_(None), memories.c.review_status.not_in(SILENCED_REVIEWS)
)
UNEXPIRED = or_(memories.c.expires_at.is_(None), memories.c.expires_at > _NOW)
IS_CURRENT = memories.c.superseded_by.is_(None) & UNSILENCED & UNEXPIRED

_replaced = memories.alias()
_EXPIRED_SUCCESSORS = select(memories).where(
    memories.c.uuid.in_(select(_replaced.c.superseded_by).where(_replaced.c.superseded_by > "")),
    memories.c.expires_at <= _NOW,
    memories.c.superseded_by.is_(None).is_(true()),
)


def contains(text: str) -> Condition:
    """In any case."""
    if text.isascii():
        return memories.c.text.icontains(text, autoescape=True)
    # Neither database can be relied on to know the case of other letters.
    cases = ({c for c in (one, one.lower(), one.upper()) if len(c) == 1} for one in text)
    return memories.c.text.regexp_match("".join(f"[{re.escape(''.join(c))}]" for c in cases))


def unindexed(*conditions: Condition) -> Condition:
    """The same test, in a form that keeps the planner from looking rows up by it.

    SQLite would otherwise take the index of users or of projects, where one may have every row.
    """
    return and_(*conditions).is_(true())


def fetch(connection: Connection, query: Statement, **parameters: object) -> list[Memory]:
    """Run a `select(memories)`."""
    return [Memory(*row) for row in connection.execute(query, parameters).all()]


def find(connection: Connection, *conditions: Condition) -> list[Memory]:
    return fetch(connection, select(memories).where(*conditions).order_by(memories.c.id))


def count(connection: Connection, *conditions: Condition) -> int:
    return connection.scalars(select(func.count()).select_from(memories).where(*conditions)).one()


def expired_successors(connection: Connection) -> list[Memory]:
    """Those that have expired, yet still keep another memory out of force."""
    return fetch(connection, _EXPIRED_SUCCESSORS)


def with_uuid(connection: Connection, memory_uuid: str) -> Memory | None:
    return next(iter(fetch(connection, _WITH_UUID, uuid=memory_uuid)), None)


def with_text(connection: Connection, scope: Scope, text: str) -> Memory | None:
    """The scope's own memory that differs from `text` only in case, spacing or its last stop."""
    variants = [text, *(text.rstrip(".!") + stop for stop in ("", ".", "!"))]
    same = fetch(connection, _WITH_FINGERPRINTS, values=list(map(fingerprint, variants)))
    projects = scope.project_ids or (None,)
    return next((m for m in same if m.project_id in projects and m.user_id == scope.user_id), None)


def current_form(connection: Connection, memory: Memory) -> Memory | None:
    """The memory that is in force in this one's place, which is usually itself."""
    for _ in range(MAX_SUCCESSORS):
        if not memory.superseded_by:
            return memory if memory.is_current else None
        if not (successor := with_uuid(connection, memory.superseded_by)):
            break
        memory = successor
    return None


def in_force_for(connection: Connection, revisions: Iterable[int]) -> dict[int, Memory]:
    """The current form of the memory of each revision, where it has one."""
    found = fetch(connection, _WITH_REVISIONS, values=list(revisions))
    return {old.revision: new for old in found if (new := current_form(connection, old))}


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
    """Store it as it is. `Memories.learn` first looks for what it repeats."""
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


def set_text(connection: Connection, memory: Memory, text: str) -> Memory:
    _outdate_sources(connection, memory)
    revision = _log(connection, memory.uuid, memory.user_id, "UPDATE", memory.text, text)
    changes = {"text": text, "fingerprint": fingerprint(text), "revision": revision}
    return _update(connection, memory, {**changes, "said_at": time.time()})


def change(
    connection: Connection, memory: Memory, event: str = "MARK", note: str = "", **columns: object
) -> Memory:
    """Change columns other than the text: `change(connection, memory, pinned=True)`."""
    changes = {name: value for name, value in columns.items() if getattr(memory, name) != value}
    if not changes:
        return memory
    note = note or ", ".join(
        name if name == "metadata" else f"{name}={value}" for name, value in changes.items()
    )
    _log(connection, memory.uuid, memory.user_id, event, note=note)
    return _update(connection, memory, changes)


def remove(connection: Connection, memory: Memory) -> None:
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
