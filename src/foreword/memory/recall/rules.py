"""The rules that an agent gets whatever it is asked."""

from sqlalchemy import Connection, bindparam, func, select

from foreword.memory import lookup, store
from foreword.memory.records import Memory, Scope
from foreword.storage.tables.memory import memories, memory_events

# More than the largest budget can hold.
MAX_RULES = 500

_LAST_CHANGE = select(func.coalesce(func.max(memory_events.c.id), 0))
_REWORDED = (
    select(memories)
    .join(memory_events, memory_events.c.memory == memories.c.uuid)
    .where(memory_events.c.id > bindparam("after"))
    .where(memory_events.c.event.in_(["UPDATE", "SUPERSEDE", "RESTORE"]))
)


def in_order(connection: Connection, scope: Scope) -> list[Memory]:
    """Pinned first, then those said most often, then the latest."""
    column = memories.c
    order = column.pinned.desc(), column.strength.desc(), column.said_at.desc()
    rules = select(column.id).where(scope.sees(memories), lookup.in_state("rules"))
    first = rules.order_by(*order).limit(MAX_RULES).correlate(None)  # ids sort faster than rows
    return store.fetch(connection, select(memories).where(column.id.in_(first)).order_by(*order))


def last_change(connection: Connection) -> int:
    """A number that grows with every change to any memory."""
    return int(connection.execute(_LAST_CHANGE).scalar_one())


def changed(connection: Connection, scope: Scope, after: int) -> list[Memory]:
    """The rules that were edited, or took another's place, since that `last_change`."""
    touched = store.fetch(connection, _REWORDED, after=after)
    visible = (memory for memory in touched if memory.project_id in (None, *scope.project_ids))
    in_force = (store.current_form(connection, memory) for memory in visible)
    return list({rule.id: rule for rule in in_force if rule and rule.is_rule}.values())
