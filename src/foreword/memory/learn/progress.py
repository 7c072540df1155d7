"""The rows that say what the model has yet to read, and what it has cost today."""

import time
from typing import NamedTuple

from sqlalchemy import Connection, case, func, literal, select
from sqlalchemy.dialects.sqlite import insert

from foreword.core.events import Event, Kind
from foreword.storage.tables.history import messages, projects, sessions
from foreword.storage.tables.llm import llm_progress, llm_usage

QUIET_SECONDS = 600


class Usage(NamedTuple):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Session(NamedTuple):
    """A session in which the user has said something that the model has not read."""

    id: int
    project_id: int
    host: str
    folder: str
    project_folder: str
    read_to: int  # the id of the last message that was read
    failures: int
    due_at: float  # when the background job is to read it


def enrol(connection: Connection, event: Event) -> None:
    """The result does not depend on the order in which a session's events arrive."""
    session = select(sessions.c.id).filter_by(host=event.host, name=event.session)
    if id := connection.scalar(session):
        ended_at = event.time if event.kind in (Kind.END, Kind.COMPACTING) else 0
        row = insert(llm_progress).values(session_id=id, due_at=ended_at)
        latest = {"due_at": func.max(llm_progress.c.due_at, ended_at)}
        connection.execute(row.on_conflict_do_update(["session_id"], set_=latest))


def unread_sessions(connection: Connection, enrolled_only: bool = False) -> list[Session]:
    """Oldest first, but those that keep failing last, where they delay no other."""
    row = llm_progress.c
    read_to, failures = func.coalesce(row.message_id, 0), func.coalesce(row.failures, 0)
    first_unread = (
        select(func.min(messages.c.time))
        .where(messages.c.session_id == sessions.c.id, messages.c.id > read_to)
        .where(messages.c.role == "user")
        .scalar_subquery()
    )
    # What was said before an end or a compaction is due at once, and the rest after a pause.
    due_at = case(
        (first_unread <= row.due_at, row.due_at), else_=sessions.c.last_at + QUIET_SECONDS
    )
    query = (
        select(*sessions.c["id", "project_id", "host", "folder"], projects.c.folder)
        .add_columns(read_to, failures, func.max(due_at, func.coalesce(row.retry_at, 0)))
        .join_from(sessions, projects)
        .join_from(sessions, llm_progress, isouter=not enrolled_only)
        .where(first_unread.is_not(None))
        .order_by(failures, sessions.c.started_at)
    )
    return [Session(*found) for found in connection.execute(query)]


def note(connection: Connection, session_id: int, **values: float) -> None:
    """A session that has been forgotten meanwhile is passed over."""
    new = select(sessions.c.id, literal(0), *map(literal, values.values()))
    new = new.where(sessions.c.id == session_id)
    rows = insert(llm_progress).from_select(["session_id", "due_at", *values], new)
    connection.execute(rows.on_conflict_do_update(["session_id"], set_=values))


def usage_today(connection: Connection) -> Usage:
    counts = select(*(llm_usage.c[name] for name in Usage._fields))
    return Usage(*connection.execute(counts.where(llm_usage.c.day == _today())).first() or ())


def spend(connection: Connection, usage: Usage) -> None:
    sums = {name: llm_usage.c[name] + count for name, count in usage._asdict().items()}
    row = insert(llm_usage).values(day=_today(), **usage._asdict())
    connection.execute(row.on_conflict_do_update(["day"], set_=sums))


def _today() -> str:
    return time.strftime("%Y-%m-%d", time.gmtime())
