"""Pairs of memories that may contradict each other. Both hold until the user decides."""

from sqlalchemy import Connection, delete, insert, or_, select

from foreword.memory.records import Memory
from foreword.storage.tables.memory import memory_conflicts as table


def add(connection: Connection, memory: Memory, newer: Memory) -> None:
    pair = {"memory_id": memory.id, "newer_id": newer.id}
    if connection.scalar(select(table.c.memory_id).filter_by(**pair)) is None:
        connection.execute(insert(table), pair)


def dismiss(connection: Connection, memory: Memory) -> None:
    is_in_pair = or_(table.c.memory_id == memory.id, table.c.newer_id == memory.id)
    connection.execute(delete(table).where(is_in_pair))
