"""The rows that say what the model has yet to read, and what it has cost today."""

import time
from typing import NamedTuple

from sqlalchemy import Connection, exists, select, update
from sqlalchemy.dialects.sqlite import insert

from foreword.memory.llm.extraction import Message
from foreword.storage.tables.history import messages, sessions
from foreword.storage.tables.llm import llm_progress, llm_usage

MAX_PART_MESSAGES = 100

_IS_PROSE = messages.c.role.in_(("user", "assistant"))


class Usage(NamedTuple):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Behind(NamedTuple):
    session_id: int
    message_id: int
    due_at: float
    failures: int
    retry_at: float
    project_id: int

    @property
    def next_at(self) -> float:
        return max(self.due_at, self.retry_at)


def enrol(connection: Connection, host: str, name: str, due_at: float) -> None:
    if id := connection.scalar(select(sessions.c.id).filter_by(host=host, name=name)):
        row = insert(llm_progress).values(session_id=id, due_at=due_at)
        connection.execute(row.on_conflict_do_update(["session_id"], set_={"due_at": due_at}))


def behind(connection: Connection) -> list[Behind]:
    """The sessions in which the user has said something that the model has not read."""
    has_unread = exists().where(
        messages.c.session_id == llm_progress.c.session_id,
        messages.c.id > llm_progress.c.message_id,
        messages.c.role == "user",
    )
    query = select(llm_progress, sessions.c.project_id).join(sessions).where(has_unread)
    return [Behind(*row) for row in connection.execute(query.order_by(llm_progress.c.due_at))]


def unread(connection: Connection, session: Behind) -> list[Message]:
    query = select(messages.c.id, messages.c.role, messages.c.text, messages.c.time).where(
        messages.c.session_id == session.session_id, messages.c.id > session.message_id, _IS_PROSE
    )
    rows = connection.execute(query.order_by(messages.c.id).limit(MAX_PART_MESSAGES))
    return [Message(*row) for row in rows]


def note(connection: Connection, session: Behind, **values: float) -> bool:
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
