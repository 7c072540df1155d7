"""Deleting sessions: those that the user names, and those older than `retentionDays`."""

import math
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, delete, func, select
from sqlalchemy.dialects.sqlite import insert

from foreword.core.request import Request
from foreword.history.checkouts import request_for_stored
from foreword.history.entries import withheld
from foreword.history.index import HistoryIndex
from foreword.history.recording.clock import HOST_TIME
from foreword.history.recording.corrections import FORMER_IDS_FOLDER
from foreword.search import deletions, upkeep
from foreword.storage import erasing
from foreword.storage.tables.context import injected_quotes
from foreword.storage.tables.history import forgotten_sessions, messages, projects, sessions

DAY_SECONDS = 86_400
# Each deletion costs work on the index, so sessions are left to expire together.
GRACE_SECONDS = DAY_SECONDS / 4

Condition = ColumnElement[bool]
_CHANGES = select(func.total_changes())


def forget(
    index: HistoryIndex,
    pause: Callable[[], object],
    session_ids: Collection[int],
    before_deleting: Callable[[Connection, Condition], object],
) -> None:
    """Return when no text of the sessions is left in the data folder.

    `before_deleting` is given a condition on `messages`, to delete what was made from them.
    """
    database, deleted = index.store, []
    for id in session_ids:  # a transaction each, so that recording gets its turns
        pause()
        with database.write() as connection:
            erasing.note_deleted_history(database)
            changes = connection.scalar(_CHANGES)
            before_deleting(connection, messages.c.session_id == id)
            if connection.scalar(_CHANGES) != changes:
                erasing.note_deleted_memory(database)
            deleted += _delete(index, connection, id, time.time())
    with database.write():
        former = _mark_former_ids(index)
        if former.size:  # what was captured from those messages went at that time
            erasing.note_deleted_history(database)
            erasing.note_deleted_memory(database)
    try:
        index.settle()
    finally:
        erasing.erase_messages(database, [*deleted, *former.ids])
    if former.size:
        with database.write(), suppress(FileNotFoundError):  # another forget may have cleared it
            deletions.clear(index.home / FORMER_IDS_FOLDER, former)


def expire(
    index: HistoryIndex,
    pause: Callable[[], object],
    request: Request,
    scope: Collection[int] | None = None,
) -> None:
    """Delete the sessions, of `scope` or of all, that are past their own `retentionDays`."""
    database = index.store
    idle = (
        select(sessions.c.id, sessions.c.last_at, sessions.c.folder, projects.c.folder)
        .join_from(sessions, projects)
        .where(sessions.c.last_at < time.time() - DAY_SECONDS)
    )
    if scope is not None:
        idle = idle.where(sessions.c.project_id.in_(scope))
    with database.read() as connection:
        rows = connection.execute(idle).all()

    @cache
    def cutoff(folder: str, project_folder: str) -> float:
        days = request_for_stored(request, folder, project_folder).settings.retention_days
        return time.time() - days * DAY_SECONDS if days else -math.inf

    overdue = {(id, last_at): cutoff(*folders) - last_at for id, last_at, *folders in rows}
    if max(overdue.values(), default=0) <= GRACE_SECONDS:
        return
    for id, last_at in (session for session, seconds in overdue.items() if seconds > 0):
        pause()
        with database.write() as connection:
            # It may have been resumed.
            if connection.scalar(select(sessions.c.id).filter_by(id=id, last_at=last_at)):
                _delete(index, connection, id)
    with database.write():
        _mark_former_ids(index)
    index.keep_up(request, delay=0)
    erasing.shrink(database, pause)


def _mark_former_ids(index: HistoryIndex) -> deletions.Deletions:
    """A message that was rewound or corrected is still indexed under the id that it had before."""
    former = deletions.read(index.home / FORMER_IDS_FOLDER)
    if former.ids:
        upkeep.mark_deleted(index, former.ids)
    return former


def _delete(index: HistoryIndex, connection: Connection, id: int, until: float = 0) -> list[int]:
    """Returns the ids of its messages. Nothing up to its end, or `until`, is recorded again."""
    names = select(sessions.c.name, sessions.c.host)
    # Its transcript has the host's times, which may run ahead of the stored ones.
    last = select(func.max(HOST_TIME)).where(messages.c.session_id == id)
    until = max(until, connection.scalar(last) or 0)
    _add_tombstones(
        connection, names.add_columns(func.max(sessions.c.last_at, until)).filter_by(id=id)
    )
    # A fork's transcript repeats its parent's, and must not bring that back.
    forks = select(sessions.c.id).filter_by(parent_id=id).cte(recursive=True, nesting=True)
    forks = forks.union(select(sessions.c.id).join(forks, sessions.c.parent_id == forks.c.id))
    inherited = names.add_columns(sessions.c.forked_at).where(sessions.c.id.in_(select(forks)))
    _add_tombstones(connection, inherited)
    # What was restored from a fork may quote its parent.
    quoting = injected_quotes.c.session_id.in_(select(forks))
    connection.execute(delete(injected_quotes).where(quoting))
    session = connection.execute(select(sessions).filter_by(id=id)).first()
    if session:
        withheld.erase_guessable(index.home, session.host, session.name)
    ids = list(connection.scalars(select(messages.c.id).filter_by(session_id=id)))
    connection.execute(delete(sessions).filter_by(id=id))
    upkeep.mark_deleted(index, ids)
    return ids


def _add_tombstones(connection: Connection, rows: Select[*tuple[Any, ...]]) -> None:
    new = insert(forgotten_sessions).from_select(["name", "host", "until"], rows)
    later = func.max(forgotten_sessions.c.until, new.excluded.until)
    connection.execute(new.on_conflict_do_update(["name", "host"], set_={"until": later}))
