"""The links from a memory to the messages that state it."""

from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, select

from foreword.memory import store
from foreword.memory.records import Memory
from foreword.storage.tables.history import messages
from foreword.storage.tables.memory import memories
from foreword.storage.tables.memory import memory_sources as table

_STATED_SINCE = (
    select(table.c.memory)
    .join(messages)
    .where(table.c.memory == bindparam("memory"), ~table.c.outdated)
    .where(messages.c.session_id == bindparam("session"), messages.c.time > bindparam("since"))
)


def link(
    connection: Connection, memory: Memory, message_id: int | None, outdated: bool = False
) -> bool:
    """Whether the link is new."""
    row = {"memory": memory.uuid, "message_id": message_id}
    if message_id is None or connection.scalar(select(table.c.memory).filter_by(**row)):
        return False
    connection.execute(insert(table), row | {"outdated": outdated})
    return True


def stated_in(connection: Connection, which: ColumnElement[bool]) -> list[Memory]:
    """`which` is a condition on `messages`."""
    linked = select(table.c.memory).join(messages).where(which)
    return store.find(connection, memories.c.uuid.in_(linked))


def is_stated_in(connection: Connection, memory: Memory, session_id: int, since: float) -> bool:
    """Whether the user said it in that session, and has not edited it."""
    place = {"memory": memory.uuid, "session": session_id, "since": since}
    return connection.scalar(_STATED_SINCE, place) is not None


def detach(connection: Connection, memory: Memory, which: ColumnElement[bool]) -> bool:
    """Unlink these messages. Whether others still state it; its source is then the first."""
    is_its = table.c.memory == memory.uuid
    leaving = table.c.message_id.in_(select(messages.c.id).where(which))
    unlinked = connection.execute(delete(table).where(is_its, leaving)).rowcount
    others = select(*messages.c["id", "session_id", "time"], table.c.outdated).join(table)
    rest = connection.execute(others.where(is_its).order_by(messages.c.time)).all()
    if not rest:
        return False
    is_latest_by_hand = memory.origin == "user" or rest[-1].outdated
    store.change(
        connection,
        memory,
        note="a message that stated it was deleted",
        session_id=rest[0].session_id,
        message_id=rest[0].id,
        created_at=rest[0].time,
        said_at=memory.said_at if is_latest_by_hand else rest[-1].time,
        strength=max(len(rest), memory.strength - unlinked),
    )
    return True
