"""The links from a memory to the messages that state it."""

from sqlalchemy import Connection, insert, select, update

from foreword.memory.records import Memory
from foreword.storage.tables.memory import memory_sources as table


def link(connection: Connection, memory: Memory, message_id: int | None) -> bool:
    """Whether the link is new."""
    row = {"memory": memory.uuid, "message_id": message_id}
    if message_id is None or connection.scalar(select(table.c.memory).filter_by(**row)):
        return False
    connection.execute(insert(table), row | {"outdated": False})
    return True


def outdate(connection: Connection, memory: Memory) -> None:
    """Its messages state a wording that has been edited away or forgotten."""
    connection.execute(update(table).filter_by(memory=memory.uuid).values(outdated=True))
