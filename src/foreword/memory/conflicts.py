"""Pairs of memories that may contradict each other. Both hold until the user decides."""

from sqlalchemy import ColumnElement, Connection, delete, insert, or_, select

from foreword.memory import store
from foreword.memory.records import Memory
from foreword.storage.tables.memory import memories
from foreword.storage.tables.memory import memory_conflicts as table


def add(connection: Connection, memory: Memory, newer: Memory) -> None:
    pair = {"memory_id": memory.id, "newer_id": newer.id}
    if connection.scalar(select(table.c.memory_id).filter_by(**pair)) is None:
        connection.execute(insert(table), pair)


def unresolved(connection: Connection, visible: ColumnElement[bool]) -> list[tuple[Memory, Memory]]:
    """The pairs of which both are still in force."""
    paired = select(table.c.memory_id).union(select(table.c.newer_id))
    found = store.find(connection, memories.c.id.in_(paired), visible, store.is_current())
    by_id = {memory.id: memory for memory in found}
    pairs = connection.execute(select(table).order_by(table.c.newer_id.desc()))
    return [(by_id[old], by_id[new]) for old, new in pairs if old in by_id and new in by_id]


def dismiss(connection: Connection, memory: Memory) -> None:
    is_in_pair = or_(table.c.memory_id == memory.id, table.c.newer_id == memory.id)
    connection.execute(delete(table).where(is_in_pair))
