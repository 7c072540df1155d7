"""`project split`: a checkout's sessions and memories become a project of their own."""

from collections.abc import Sequence
from typing import TypedDict

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history import projects, splitting
from foreword.history.projects import Projects
from foreword.history.splitting import Split
from foreword.memory import sources, store
from foreword.memory.records import Draft, Memory, Scope
from foreword.search import upkeep
from foreword.search.live import LiveIndex
from foreword.storage.tables.history import messages, sessions
from foreword.storage.tables.memory import (
    memories,
    memory_conflicts,
    memory_sources,
    memory_tombstones,
)
from foreword.text.frames import one_line

SHOWN_CHARS = 80
_COPIED = (
    "origin",
    "standing",
    "pinned",
    "review_status",
    "reviewed_at",
    "expires_at",
    "superseded_by",
    "metadata",
)


class Outcome(TypedDict):
    name: str
    sessions: int
    left: list[tuple[str, str]]  # the label and text of each memory that stayed behind


def split(
    known: Projects, indexes: list[LiveIndex], request: Request, labels: Sequence[str]
) -> Outcome:
    project = known.of(request)
    with known.database.write() as connection:
        done = splitting.split(connection, request, project)
        if not (done.was_shared or done.moved or labels):
            raise ForewordError("this checkout is a project of its own already")
        _move_memories(connection, done, labels)
        _copy_tombstones(connection, done)
        for index in indexes:  # they store each row's project
            upkeep.mark_deleted(index)
        is_unclaimed = memories.c.project_id.in_(done.others) & memories.c.session_id.is_(None)
        left = store.find(connection, is_unclaimed, store.IS_CURRENT)
        own_sessions = select(func.count()).where(sessions.c.project_id == done.id)
        answer: Outcome = {
            "name": projects.get(connection, done.id).name,
            "sessions": connection.scalars(own_sessions).one(),
            "left": [(memory.label, one_line(memory.text)[:SHOWN_CHARS]) for memory in left],
        }
    known.clear_cache()
    for index in indexes:
        index.settle()
        index.keep_up(request, delay=0)
    return answer


def _move_memories(connection: Connection, done: Split, labels: Sequence[str]) -> None:
    involved = memories.c.project_id.in_([done.id, *done.others])
    for session, project in done.moved.items():
        made_from = update(memories).where(involved, memories.c.session_id == session)
        connection.execute(made_from.values(project_id=project))
    if done.moved:
        _copy_stated_on_both_sides(connection, done)
    for label in labels:
        named = update(memories).where(involved, memories.c.label.in_([label, f"m-{label}"]))
        if not connection.execute(named.values(project_id=done.id)).rowcount:
            raise ForewordError(f"there is no memory {label[:50]!r} here; nothing was changed")
    _untangle(connection, done)


def _untangle(connection: Connection, done: Split) -> None:
    """One project's memory no longer replaces or contradicts one of the other."""
    involved = memories.c.project_id.in_([done.id, *done.others])
    every = store.find(connection, involved)
    is_ours = {memory.uuid: memory.project_id == done.id for memory in every}
    for memory in store.find(connection, involved, memories.c.superseded_by.in_(is_ours)):
        if is_ours[memory.uuid] != is_ours[memory.superseded_by or ""]:
            store.change(connection, memory, "RESTORE", "its project was split", superseded_by=None)
    ours = {memory.id for memory in every if is_ours[memory.uuid]}
    theirs = {memory.id for memory in every} - ours
    for older, newer in connection.execute(select(memory_conflicts)).all():
        if {older, newer} & ours and {older, newer} & theirs:
            connection.execute(delete(memory_conflicts).filter_by(memory_id=older, newer_id=newer))


def _copy_stated_on_both_sides(connection: Connection, done: Split) -> None:
    """A rule that was said in both checkouts is one memory, and each must keep it."""
    for these, those in [({done.id}, done.others), (done.others, {done.id})]:
        there = select(sessions.c.id).where(sessions.c.project_id.in_(those))
        said_there = messages.c.session_id.in_(there)
        for memory in sources.stated_in(connection, said_there):
            if memory.project_id in these:
                _copy(connection, memory, said_there)
                sources.detach(connection, memory, said_there)


def _copy(connection: Connection, memory: Memory, said_there: ColumnElement[bool]) -> None:
    """Into the project of those messages, with them as its sources."""
    columns = select(*messages.c["id", "session_id", "time"], sessions.c.project_id)
    linked = (
        columns.join_from(messages, sessions).join(memory_sources).filter_by(memory=memory.uuid)
    )
    said = connection.execute(linked.where(said_there).order_by(messages.c.time)).all()
    draft = Draft(
        text=memory.text,
        scope=Scope(said[0].project_id),
        said_at=said[-1].time,
        session_id=said[0].session_id,
        message_id=said[0].id,
    )
    copied = {name: getattr(memory, name) for name in _COPIED}
    copy = store.add(connection, draft, created_at=said[0].time, strength=len(said), **copied)
    for message in said:
        sources.link(connection, copy, message.id)


def _copy_tombstones(connection: Connection, done: Split) -> None:
    """What was forgotten stays forgotten on both sides."""
    involved = {done.id, *done.others}
    table = memory_tombstones
    rows = connection.execute(select(table).where(table.c.project_id.in_(involved))).all()
    known = {(row.memory, row.fingerprint, row.project_id) for row in rows}
    for row in rows:
        for project in involved:
            if (key := (row.memory, row.fingerprint, project)) not in known:
                known.add(key)
                connection.execute(
                    insert(table), row._asdict() | {"id": None, "project_id": project}
                )
