"""Memories in an export, and merging them back. A merge can be repeated, in either direction."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any
from uuid import UUID

import msgspec
from msgspec import Meta, Struct
from sqlalchemy import Connection, delete, insert, select, update

from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history import projects
from foreword.memory import change, local, remote, store, tombstones
from foreword.memory.index import MemoryIndex
from foreword.memory.records import MAX_TEXT_CHARS, Draft, Memory, Scope, fingerprint
from foreword.memory.remote.items import redacted
from foreword.storage.tables.history import sessions
from foreword.storage.tables.memory import memories, memory_events, memory_tombstones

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


def restore(
    request: Request,
    connection: Connection,
    project_id: int | None,
    records: Iterable[dict[str, Any]],
) -> int:
    """How many memories were new."""
    try:
        parsed = msgspec.convert(list(records), list[_Memory | _Tombstone])
    except msgspec.ValidationError as error:
        raise ForewordError(f"a memory in the export is damaged ({error})") from None
    scope = Scope(
        project_id, joined=projects.get(connection, project_id).scope if project_id else ()
    )
    living = {str(record.uuid) for record in parsed if isinstance(record, _Memory)}
    for record in parsed:
        if isinstance(record, _Tombstone):
            _restore_tombstone(request, connection, scope, record, living)
    # What this store held before is weighed against the newcomers; the export has weighed its own.
    has_own = bool(connection.scalar(select(memories.c.id).where(scope.owns(memories)).limit(1)))
    added = [
        memory
        for record in parsed
        if isinstance(record, _Memory) and (memory := _merge(request, connection, scope, record))
    ]
    if has_own and added:
        index, first_new = request.runtime.get(MemoryIndex), added[0].id
        index.words()
        for memory in added:
            near = index.near(connection, memory.text, scope)
            own = [change.Match(m) for m in near if m.id < first_new and m.belongs_to(scope)]
            for old in change.weigh(connection, memory, own)[1]:
                remote.publish(request, connection, old)
    return len(added)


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
    text, uuid = request.redact(record.text), str(record.uuid)
    marks = {name: getattr(record, name) for name in _MARKS}
    known = store.find(connection, memories.c.uuid == uuid) or store.find(
        connection, scope.owns(memories), memories.c.fingerprint == fingerprint(text)
    )
    if known:
        # A copy that capture has just made from the export's own messages knows none of its marks.
        if record.updated_at > known[0].updated_at:
            memory = known[0]
            if memory.text != text:
                memory = local.edit(request, connection, memory, text)
            store.mark(connection, memory, note="merged from an export", **marks)
        return None
    if tombstones.holds(connection, scope, uuid, text, record.said_at):
        return None
    host, name = record.session or ("", "")
    draft = Draft(
        text=text,
        scope=scope,
        origin=record.origin,
        said_at=record.created_at,
        session_id=connection.scalar(select(sessions.c.id).filter_by(host=host, name=name)),
        agent_id=record.agent_id,
        run_id=record.run_id,
        metadata=redacted(record.metadata, request.redact),
    )
    memory = store.add(connection, draft, uuid)
    marks["updated_at"] = record.updated_at
    connection.execute(update(memories).filter_by(id=memory.id).values(marks))
    if record.history:
        events = [redacted(msgspec.structs.asdict(e), request.redact) for e in record.history]
        connection.execute(delete(memory_events).filter_by(memory=uuid))
        connection.execute(insert(memory_events).values(memory=uuid, user_id=""), events)
    return msgspec.structs.replace(memory, **marks)
