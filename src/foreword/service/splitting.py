"""`project split`: a checkout's sessions and memories become a project of their own."""

from typing import Any

from sqlalchemy import Connection, insert, select, update

from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history import projects, splitting
from foreword.history.index import HistoryIndex
from foreword.history.splitting import Split
from foreword.memory import store
from foreword.memory.index import MemoryIndex
from foreword.search import upkeep
from foreword.service.operations import operation
from foreword.storage.database import Database
from foreword.storage.tables.history import sessions
from foreword.storage.tables.memory import memories, memory_tombstones
from foreword.text.frames import one_line

SHOWN_CHARS = 80


@operation
def split(request: Request, labels: list[str]) -> dict[str, Any]:
    project = projects.of(request)
    indexes = [request.runtime.get(HistoryIndex), request.runtime.get(MemoryIndex)]
    with request.runtime.get(Database).write() as connection:
        done = splitting.split(connection, request, project)
        if not (done.was_shared or done.moved or labels):
            raise ForewordError("this checkout is a project of its own already")
        _move_memories(connection, done, labels)
        _copy_tombstones(connection, done)
        for index in indexes:  # they hold each row's project
            upkeep.mark_deleted(index)
        is_unclaimed = memories.c.project_id.in_(done.others) & memories.c.session_id.is_(None)
        left = store.find(connection, is_unclaimed, store.is_current())
        answer = {
            "name": projects.get(connection, done.id).name,
            "sessions": len(
                connection.execute(select(sessions).filter_by(project_id=done.id)).all()
            ),
            "left": [(memory.label, one_line(memory.text)[:SHOWN_CHARS]) for memory in left],
        }
    projects.clear_cache(request.runtime)
    for index in indexes:
        index.settle()
        index.keep_up(request, delay=0)
    return answer


def _move_memories(connection: Connection, done: Split, labels: list[str]) -> None:
    involved = memories.c.project_id.in_([done.id, *done.others])
    for session, project in done.moved.items():
        made_from = update(memories).where(involved, memories.c.session_id == session)
        connection.execute(made_from.values(project_id=project))
    for label in labels:
        named = update(memories).where(involved, memories.c.label.in_([label, f"m-{label}"]))
        if not connection.execute(named.values(project_id=done.id)).rowcount:
            raise ForewordError(f"there is no memory {label[:50]!r} here; nothing was changed")
    # What one project decided no longer replaces a memory of the other.
    is_ours = {m.uuid: m.project_id == done.id for m in store.find(connection, involved)}
    for memory in store.find(connection, involved, memories.c.superseded_by.in_(is_ours)):
        if is_ours[memory.uuid] != is_ours[memory.superseded_by or ""]:
            store.mark(connection, memory, "RESTORE", "its project was split", superseded_by=None)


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
