"""Memories in an export, and merging them back. A merge can be repeated, in either direction."""

import time
from collections.abc import Iterator
from typing import Annotated, Any
from uuid import UUID

import msgspec
from msgspec import Meta, Struct
from sqlalchemy import Connection, bindparam, insert, select, update

from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history.sessions import named
from foreword.memory import local, sources, store
from foreword.memory.local import MemoryWriter
from foreword.memory.memserv import redacted
from foreword.memory.operations import Memories
from foreword.memory.records import (
    AUTOMATIC,
    MAX_TEXT_CHARS,
    Draft,
    Memory,
    Scope,
    Standing,
    fingerprint,
)
from foreword.storage.tables.history import messages, sessions
from foreword.storage.tables.memory import memories, memory_sources, memory_tombstones

BATCH_MEMORIES = 200

# Past the year 9999, a date cannot be shown.
Time = Annotated[float, Meta(ge=0, lt=253_402_000_000)]


class _Event(Struct):
    time: Time
    event: str
    old_text: str | None = None
    new_text: str | None = None
    note: str = ""


class _Source(Struct):
    host: str
    session: str
    key: str
    outdated: bool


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
    standing: Standing | None = None  # older exports have none
    reviewed_at: Time | None = None
    sources: list[_Source] = []

    def __post_init__(self) -> None:
        if self.standing is None:
            # An agent or a server could write "approved" too, but only the user left an event.
            is_approved = self.review_status == "approved" and (
                self.origin in AUTOMATIC
                or any(event.note == "review_status=approved" for event in self.history)
            )
            is_rule = self.origin == "user" or self.pinned or is_approved
            self.standing = "rule" if is_rule else "note"


class _Tombstone(Struct, tag="tombstone"):
    memory: str
    fingerprint: str
    sketch: list[int]
    said_at: Time
    time: Time


# Where both sides have a memory, these come from the one that was changed last.
_DECIDED = ("standing", "pinned", "review_status", "reviewed_at", "expires_at", "superseded_by")
_SOURCES = (
    select(sessions.c.host, sessions.c.name, messages.c.key, memory_sources.c.outdated)
    .select_from(memory_sources.join(messages).join(sessions))
    .where(memory_sources.c.memory == bindparam("memory"))
)
_BURIED_LATER = select(memory_tombstones.c.project_id).where(
    (memory_tombstones.c.memory == bindparam("uuid"))
    | (memory_tombstones.c.fingerprint == bindparam("fingerprint")),
    memory_tombstones.c.time > bindparam("said_at"),
)


def exported(
    request: Request, connection: Connection, project_id: int | None
) -> Iterator[dict[str, Any]]:
    scope = Scope(project_id)
    buried = select(*memory_tombstones.c[_Tombstone.__struct_fields__])
    for row in connection.execute(buried.where(scope.owns(memory_tombstones))):
        yield msgspec.to_builtins(_Tombstone(*row))
    for memory in store.find(connection, scope.owns(memories)):
        source = select(sessions.c.host, sessions.c.name).filter_by(id=memory.session_id)
        session = connection.execute(source).first() if memory.session_id else None
        stating = connection.execute(_SOURCES, {"memory": memory.uuid})
        fields = msgspec.structs.asdict(memory) | {
            "session": session and tuple(session),
            "history": store.history(connection, memory.uuid),
            "sources": [_Source(*row) for row in stating],
        }
        yield msgspec.to_builtins(_cleaned(request, msgspec.convert(fields, _Memory)))


def restore(
    writer: MemoryWriter,
    request: Request,
    project_id: int | None,
    records: list[dict[str, Any]],
    by_agent: bool,
) -> int:
    """How many memories were new. An agent's import adds notes, and changes nothing else."""
    try:
        parsed = msgspec.convert(records, list[_Memory | _Tombstone])
    except msgspec.ValidationError as error:
        raise ForewordError(f"a memory in the export is damaged ({error})") from None
    arriving = [record for record in parsed if isinstance(record, _Memory)]
    living = {str(record.uuid) for record in arriving}
    with writer.begin(request) as change:
        scope = local.scope_with_id(change.connection, project_id)
        for record in parsed:
            if isinstance(record, _Tombstone) and not by_agent:
                _restore_tombstone(change, scope, record, living)
    writer.index.settle()
    added, local_uuids = 0, {}
    for start in range(0, len(arriving), BATCH_MEMORIES):
        batch = [_cleaned(request, record) for record in arriving[start : start + BATCH_MEMORIES]]
        with writer.begin(request) as change:  # a short one, so that hooks can write between
            connection = change.connection
            for record in batch:
                uuid = str(record.uuid)
                known = store.with_uuid(connection, uuid)
                known = known or store.with_text(connection, scope, record.text)
                if known and not by_agent:
                    _merge(change, known, record)
                    local_uuids[uuid] = known.uuid
                elif not known:
                    added += _add(connection, scope, _as_note(record) if by_agent else record)
    with writer.database.write() as connection:  # a successor may be known here under another uuid
        for uuid in local_uuids.keys() & {record.superseded_by for record in arriving}:
            replaced = update(memories).filter_by(superseded_by=uuid)
            connection.execute(replaced.values(superseded_by=local_uuids[uuid]))
    return added


def _cleaned(request: Request, record: _Memory) -> _Memory:
    """Without secrets, and with no date in the future."""
    now = time.time()
    history = redacted(msgspec.to_builtins(record.history), request.redact)
    return msgspec.structs.replace(
        record,
        text=request.redact(record.text),
        metadata=redacted(record.metadata, request.redact),
        history=msgspec.convert(history, list[_Event]),
        created_at=min(record.created_at, now),
        said_at=min(record.said_at, now),
        updated_at=min(record.updated_at, now),
    )


def _as_note(record: _Memory) -> _Memory:
    origin = "import" if record.origin == "user" else record.origin
    return msgspec.structs.replace(record, standing="note", pinned=False, origin=origin)


def _restore_tombstone(
    change: Memories, scope: Scope, record: _Tombstone, living: set[str]
) -> None:
    connection, table = change.connection, memory_tombstones
    same = select(table.c.id).filter_by(fingerprint=record.fingerprint, time=record.time)
    if connection.scalar(same.where(scope.owns(table))):
        return
    owner = {"user_id": scope.user_id, "project_id": scope.project_id}
    connection.execute(insert(table), msgspec.structs.asdict(record) | owner)
    is_buried = memories.c.fingerprint == record.fingerprint, memories.c.said_at <= record.time
    for memory in store.find(connection, scope.owns(memories), *is_buried):
        if memory.uuid not in living:  # or else it was edited, and its new text follows
            change.forget(memory)


def _merge(change: Memories, known: Memory, record: _Memory) -> None:
    # Capture may have just made its own copy from the export's messages, with no decision on it.
    is_own_copy = known.uuid != str(record.uuid) and known.origin in AUTOMATIC
    is_undecided = known.is_current and not known.is_protected
    # An agent may have imported this very record before, as a note.
    is_demoted = record.updated_at == known.updated_at and record.standing != known.standing
    if record.updated_at > known.updated_at or (is_own_copy and is_undecided) or is_demoted:
        if known.text != record.text:
            known = change.edit(known, record.text)
        decided = {name: getattr(record, name) for name in _DECIDED}
        decided |= {"standing": "rule"} if known.is_rule else {}
        decided |= {"origin": "user"} if record.origin == "user" else {}
        decided["strength"] = max(known.strength, record.strength)
        decided["said_at"] = max(known.said_at, record.said_at)
        store.change(change.connection, known, note="merged from an export", **decided)
    _link_sources(change.connection, known, record)


def _add(connection: Connection, scope: Scope, record: _Memory) -> bool:
    """False if it was forgotten here."""
    uuid = str(record.uuid)
    same = {"uuid": uuid, "fingerprint": fingerprint(record.text), "said_at": record.said_at}
    buried_in = set(connection.scalars(_BURIED_LATER, same))
    if buried_in & {None, *scope.project_ids}:
        return False
    session = named(connection, *record.session) if record.session else None
    draft = Draft(
        text=record.text,
        scope=scope,
        origin=record.origin,
        said_at=record.created_at,
        session_id=session.id if session else None,
        agent_id=record.agent_id,
        run_id=record.run_id,
        metadata=record.metadata,
    )
    columns = (*_DECIDED, "strength", "said_at", "updated_at")
    memory = store.add(connection, draft, uuid, **{name: getattr(record, name) for name in columns})
    if record.history:
        store.replace_history(connection, memory, map(msgspec.structs.asdict, record.history))
    _link_sources(connection, memory, record)
    return True


def _link_sources(connection: Connection, memory: Memory, record: _Memory) -> None:
    for source in record.sources:
        in_session = (sessions.c.host == source.host) & (sessions.c.name == source.session)
        found = select(messages.c.id).join(sessions).where(in_session, messages.c.key == source.key)
        sources.link(connection, memory, connection.scalar(found), source.outdated)
