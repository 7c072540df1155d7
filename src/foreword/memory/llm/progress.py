"""The rows that say what the model has yet to read, and what it has cost today."""

import time
from typing import NamedTuple

from sqlalchemy import Connection, case, func, select, update
from sqlalchemy.dialects.sqlite import insert

from foreword.core.events import Event, Kind
from foreword.memory.llm.extraction import Message
from foreword.storage.tables.history import messages, sessions
from foreword.storage.tables.llm import llm_progress, llm_usage

MAX_PART_MESSAGES = 100
QUIET_SECONDS = 600

_IS_PROSE = messages.c.role.in_(("user", "assistant"))


class Usage(NamedTuple):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Pending(NamedTuple):
    """A session in which the user has said something that the model has not read."""

    session_id: int
    project_id: int
    message_id: int
    failures: int
    next_at: float  # when it is to be read


def enrol(connection: Connection, event: Event) -> None:
    """The result does not depend on the order in which a session's events arrive."""
    session = select(sessions.c.id).filter_by(host=event.host, name=event.session)
    if id := connection.scalar(session):
        ended_at = event.time if event.kind in (Kind.END, Kind.COMPACTING) else 0
        row = insert(llm_progress).values(session_id=id, due_at=ended_at)
        latest = {"due_at": func.max(llm_progress.c.due_at, ended_at)}
        connection.execute(row.on_conflict_do_update(["session_id"], set_=latest))


def pending(connection: Connection) -> list[Pending]:
    """What was said before an end or a compaction is due at once, and the rest after a pause."""
    row = llm_progress.c
    first_unread = (
        select(func.min(messages.c.time))
        .where(messages.c.session_id == row.session_id, messages.c.id > row.message_id)
        .where(messages.c.role == "user")
        .scalar_subquery()
    )
    due_at = case(
        (first_unread <= row.due_at, row.due_at), else_=sessions.c.last_at + QUIET_SECONDS
    )
    next_at = func.max(due_at, row.retry_at)
    query = select(row.session_id, sessions.c.project_id, row.message_id, row.failures, next_at)
    query = query.join_from(llm_progress, sessions).where(first_unread.is_not(None))
    return [Pending(*found) for found in connection.execute(query.order_by(next_at))]


def unread(connection: Connection, session: Pending) -> list[Message]:
    query = select(messages.c.id, messages.c.role, messages.c.text, messages.c.time).where(
        messages.c.session_id == session.session_id, messages.c.id > session.message_id, _IS_PROSE
    )
    rows = connection.execute(query.order_by(messages.c.id).limit(MAX_PART_MESSAGES))
    return [Message(*row) for row in rows]


def note(connection: Connection, session: Pending, **values: float) -> bool:
    """False if the session has been forgotten meanwhile."""
    change = update(llm_progress).filter_by(session_id=session.session_id).values(values)
    return bool(connection.execute(change).rowcount)


def usage_today(connection: Connection) -> Usage:
    counts = select(*(llm_usage.c[name] for name in Usage._fields))
    return Usage(*connection.execute(counts.where(llm_usage.c.day == _today())).first() or ())


def spend(connection: Connection, usage: Usage) -> None:
    sums = {name: llm_usage.c[name] + count for name, count in usage._asdict().items()}
    row = insert(llm_usage).values(day=_today(), **usage._asdict())
    connection.execute(row.on_conflict_do_update(["day"], set_=sums))


def _today() -> str:
    return time.strftime("%Y-%m-%d", time.gmtime())
