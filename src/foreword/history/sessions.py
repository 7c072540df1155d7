"""Finding sessions, and reading what they hold."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, and_, bindparam, func, or_, select

from foreword.core.events import Event
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history import pauses
from foreword.storage.database import Database
from foreword.storage.tables.history import messages, sessions

MIN_PREFIX_CHARS = 4
MAX_ANCESTORS = 50

IN_ORDER = (messages.c.time, messages.c.position, messages.c.id)
NEWEST_FIRST = tuple(column.desc() for column in IN_ORDER)

_NAMED = select(sessions).where(
    sessions.c.name == bindparam("name"), sessions.c.host == bindparam("host")
)


def named(connection: Connection, host: str, name: str) -> Row[Any] | None:
    return connection.execute(_NAMED, {"name": name, "host": host}).first()


def recorded_id(database: Database, request: Request, event: Event) -> int | None:
    """The `sessions.id` of this event's session; None if it is not being recorded."""
    if not request.settings.recording or pauses.paused_since(request.home):
        return None
    with database.read() as connection:
        session = named(connection, event.host, event.session)
    return session.id if session else None


def resolve(connection: Connection, name: str, among: ColumnElement[bool]) -> Row[Any] | None:
    """The session that a user means by its id, by HOST:ID, or by the start of its id."""
    exact = or_(sessions.c.name == name, sessions.c.host + ":" + sessions.c.name == name)
    rows = connection.execute(select(sessions).where(among, exact).limit(2)).all()
    if not rows and len(name) >= MIN_PREFIX_CHARS:
        starts = func.substr(sessions.c.name, 1, len(name)) == name
        rows = connection.execute(select(sessions).where(among, starts).limit(2)).all()
    if len(rows) > 1:
        both = " and ".join(f"{row.host}:{row.name}" for row in rows)
        raise ForewordError(
            f"{name} matches several sessions, such as {both}; give one of them in full"
        )
    return rows[0] if rows else None


def conversation(connection: Connection, session: Row[Any]) -> ColumnElement[bool]:
    """Selects the session's messages, and those that it took over when it was forked."""
    conditions: list[ColumnElement[bool]] = [messages.c.session_id == session.id]
    seen, until = {session.id}, session.forked_at
    while session.parent_id not in (None, *seen) and len(seen) < MAX_ANCESTORS:
        until = min(until, session.forked_at)
        session = connection.execute(select(sessions).filter_by(id=session.parent_id)).one()
        conditions.append(and_(messages.c.session_id == session.id, messages.c.time <= until))
        seen.add(session.id)
    return or_(*conditions)


def has_other_messages(connection: Connection, host: str, name: str, ids: set[str]) -> bool:
    """Whether the session has messages that come from events with other ids."""
    query = select(messages.c.key).join(sessions).where(messages.c.role != "event")
    keys = connection.scalars(query.where(sessions.c.host == host, sessions.c.name == name))
    return any(key.partition(":")[2] not in ids for key in keys)
