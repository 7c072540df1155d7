"""Memories in an export, and merging them back. A merge can be repeated, in either direction."""

from collections.abc import Iterator
from typing import Annotated, Any
from uuid import UUID

import msgspec
from msgspec import Meta, Struct
from sqlalchemy import Connection, insert, select

from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history.sessions import named
from foreword.memory import local, store, tombstones
from foreword.memory.index import MemoryIndex
from foreword.memory.records import MAX_TEXT_CHARS, Draft, Memory, Scope
from foreword.memory.remote.items import redacted
from foreword.storage.database import Database
from foreword.storage.tables.history import sessions
from foreword.storage.tables.memory import memories, memory_tombstones

BATCH_MEMORIES = 200

# Past the year 9999, a date cannot be shown.
Time = Annotated[float, Meta(ge=0, lt=253_402_000_000)]


class _Event(Struct):
    time: Time
    event: str
    old_text: str | None = None
    new_text: str | None = None
    note: str = ""


class _Memory(Struct, tag="memory", omit_defaults=True):
    uuid: UUID
    text: Annotated[str, Meta(min_length=1, max_length=MAX_TEXT_CHARS)]
    origin: str
    created_at: Time
    said_at: Time
    updated_at: Time
    pinned: bool = False
    strength: Annotated[int, Meta(ge=1, le=2**31)] = 1
    superseded_by: str | None = None
    review_status: str | None = None
    expires_at: Time | None = None
    agent_id: str | None = None
    run_id: str | None = None
    metadata: dict[str, Any] = {}
    session: tuple[str, str] | None = None  # its host and name
    history: list[_Event] = []


class _Tombstone(Struct, tag="tombstone"):
    memory: str
    fingerprint: str
    sketch: list[int]
    said_at: Time
    time: Time


# Where both sides have a memory, these come from the one that was changed last.
_MARKS = ("pinned", "review_status", "expires_at", "superseded_by", "strength", "said_at")


def exported(connection: Connection, project_id: int | None) -> Iterator[dict[str, Any]]:
    scope = Scope(project_id)
    buried = select(*memory_tombstones.c[_Tombstone.__struct_fields__])
    for row in connection.execute(buried.where(scope.owns(memory_tombstones))):
        yield msgspec.to_builtins(_Tombstone(*row))
    for memory in store.find(connection, scope.owns(memories)):
        source = select(sessions.c.host, sessions.c.name).filter_by(id=memory.session_id)
        session = connection.execute(source).first() if memory.session_id else None
        fields = msgspec.structs.asdict(memory) | {
            "session": session and tuple(session),
            "history": store.history(connection, memory.uuid),
        }
        yield msgspec.to_builtins(msgspec.convert(fields, _Memory))


def restore(request: Request, project_id: int | None, records: list[dict[str, Any]]) -> int:
    """How many memories were new. It writes in short transactions, so hooks can write between."""
    try:
        parsed = msgspec.convert(records, list[_Memory | _Tombstone])
    except msgspec.ValidationError as error:
        raise ForewordError(f"a memory in the export is damaged ({error})") from None
    arriving = [record for record in parsed if isinstance(record, _Memory)]
    living = {str(record.uuid) for record in arriving}
    database, index = request.runtime.get(Database), request.runtime.get(MemoryIndex)
    with database.write() as connection:
        scope = local.scope_with_id(connection, project_id)
        for record in parsed:
            if isinstance(record, _Tombstone):
                _restore_tombstone(request, connection, scope, record, living)
    index.settle()
    added = 0
    for start in range(0, len(arriving), BATCH_MEMORIES):
        batch = [_redacted(request, record) for record in arriving[start : start + BATCH_MEMORIES]]
        with database.write() as connection:
            added += sum(bool(_merge(request, connection, scope, record)) for record in batch)
    return added


def _redacted(request: Request, record: _Memory) -> _Memory:
    history = redacted(msgspec.to_builtins(record.history), request.redact)
    return msgspec.structs.replace(
        record,
        text=request.redact(record.text),
        metadata=redacted(record.metadata, request.redact),
        history=msgspec.convert(history, list[_Event]),
    )


def _restore_tombstone(
    request: Request, connection: Connection, scope: Scope, record: _Tombstone, living: set[str]
) -> None:
    table = memory_tombstones
    same = select(table.c.id).filter_by(fingerprint=record.fingerprint, time=record.time)
    if connection.scalar(same.where(scope.owns(table))):
        return
    owner = {"user_id": scope.user_id, "project_id": scope.project_id}
    connection.execute(insert(table), msgspec.structs.asdict(record) | owner)
    is_buried = memories.c.fingerprint == record.fingerprint, memories.c.said_at <= record.time
    for memory in store.find(connection, scope.owns(memories), *is_buried):
        if memory.uuid not in living:  # or else it was edited, and its new text follows
            local.forget(request, connection, memory)


def _merge(
    request: Request, connection: Connection, scope: Scope, record: _Memory
) -> Memory | None:
    """Gives the memory if it is new."""
    text, uuid = record.text, str(record.uuid)
    marks = {name: getattr(record, name) for name in _MARKS}
    if known := store.with_uuid(connection, uuid) or store.with_text(connection, scope, text):
        # A copy that capture has just made from the export's own messages knows none of its marks.
        if record.updated_at > known.updated_at:
            if known.text != text:
                known = local.edit(request, connection, known, text)
            store.mark(connection, known, note="merged from an export", **marks)
        return None
    if tombstones.holds(connection, scope, uuid, text, record.said_at):
        return None
    session = named(connection, *record.session) if record.session else None
    draft = Draft(
        text=text,
        scope=scope,
        origin=record.origin,
        said_at=record.created_at,
        session_id=session.id if session else None,
        agent_id=record.agent_id,
        run_id=record.run_id,
        metadata=record.metadata,
    )
    memory = store.add(connection, draft, uuid, updated_at=record.updated_at, **marks)
    if record.history:
        store.replace_history(connection, memory, map(msgspec.structs.asdict, record.history))
    return memory
