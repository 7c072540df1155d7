"""Erasing history: its rows, its terms and its vectors."""

import time
from collections.abc import Callable, Collection

from sqlalchemy import ColumnElement, Connection, delete, func, select
from sqlalchemy.dialects.sqlite import insert

from foreword.core.request import Request
from foreword.history.index import HistoryIndex
from foreword.search import upkeep
from foreword.storage.database import Database
from foreword.storage.tables.history import forgotten_sessions, messages, sessions

Condition = ColumnElement[bool]


def forget(
    request: Request,
    session_ids: Collection[int],
    before_deleting: Callable[[Request, Connection, Condition], object] = lambda *_: None,
) -> int:
    """Return the number of messages, once no byte of them is left in the data folder.

    `before_deleting` is given a condition on `messages`, to delete what was made from them.
    """
    database = request.runtime.get(Database)
    count = 0
    for session_id in session_ids:  # a transaction each, so that recording gets its turns
        with database.write() as connection:
            database.owe_scrub()
            in_session = messages.c.session_id == session_id
            count += connection.scalar(select(func.count()).where(in_session)) or 0
            before_deleting(request, connection, in_session)
            delete_sessions(request, connection, sessions.c.id == session_id, time.time())
    if database.owes_scrub:
        request.runtime.get(HistoryIndex).settle()
        database.scrub()
    return count


def delete_sessions(
    request: Request, connection: Connection, which: Condition, until: float = 0
) -> None:
    """Leaves tombstones, so that nothing up to `until` or the session's end is recorded again."""
    ends = select(sessions.c.name, sessions.c.host, func.max(sessions.c.last_at, until))
    tombstones = insert(forgotten_sessions).from_select(
        ["name", "host", "until"], ends.where(which)
    )
    later = func.max(forgotten_sessions.c.until, tombstones.excluded.until)
    connection.execute(tombstones.on_conflict_do_update(["name", "host"], set_={"until": later}))
    connection.execute(delete(sessions).where(which))
    upkeep.mark_deleted(request.runtime.get(HistoryIndex))
