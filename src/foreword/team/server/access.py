"""Which memories a caller may see and change. Every route and tool takes its rows from here."""

from sqlalchemy import Connection, or_, select, true

from foreword.memory import store
from foreword.memory.records import Memory
from foreword.memory.store import Condition
from foreword.storage.tables.history import projects
from foreword.storage.tables.memory import memories
from foreword.storage.tables.server import served_memories
from foreword.team.server.keys import Caller
from foreword.team.server.schemas import Filters, Refused, Search

_ITS_ROW = served_memories.c.memory_id == memories.c.id
_IS_SHARED = select(served_memories.c.shared).where(_ITS_ROW).correlate(memories).scalar_subquery()


def owner(caller: Caller, user_id: str | None) -> str:
    """Whose memories a write is about."""
    if user_id and user_id != caller.user_id and not caller.is_admin:
        raise Refused(403, "This key may change only its own user's memories")
    return user_id or caller.user_id


def readable(caller: Caller, filters: Filters) -> list[Condition]:
    """The caller's own memories and the team's. Naming a user narrows that to theirs."""
    conditions = tagged(filters)
    if filters.user_id:
        conditions.append(memories.c.user_id == filters.user_id)
    if not (filters.user_id and caller.is_admin):
        conditions.append(_own_or_shared(caller))
    if filters.repository:
        conditions.append(or_(_about(filters.repository), memories.c.project_id.is_(None)))
    return conditions


def searchable(caller: Caller, body: Search) -> list[Condition]:
    """A keyword search finds superseded memories too, so that all can be found by their words."""
    conditions = readable(caller, body)
    conditions += [] if body.review_status else [store.UNSILENCED]
    conditions += [store.UNEXPIRED] if body.exclude_expired else []
    conditions += [memories.c.superseded_by.is_(None)] if body.mode == "semantic" else []
    return conditions


def deletable(caller: Caller, filters: Filters) -> list[Condition]:
    conditions = tagged(filters) + ([_about(filters.repository)] if filters.repository else [])
    if not conditions:
        raise Refused(422, "Give at least one filter besides user_id")
    return [memories.c.user_id == owner(caller, filters.user_id), *conditions]


def tagged(filters: Filters) -> list[Condition]:
    wanted = [
        (memories.c.agent_id, filters.agent_id),
        (memories.c.run_id, filters.run_id),
        (memories.c.review_status, filters.review_status),
        (memories.c.metadata["source"].as_string(), filters.source),
        (memories.c.metadata["confidence"].as_string(), filters.confidence),
    ]
    return [column == value for column, value in wanted if value]


def find(connection: Connection, caller: Caller, memory_id: str) -> Memory:
    """Another user's private memory looks exactly like one that does not exist."""
    may_see = true() if caller.is_admin else _own_or_shared(caller)
    if found := store.find(connection, memories.c.uuid == memory_id, may_see):
        return found[0]
    raise Refused(404, "Memory not found")


def find_to_change(connection: Connection, caller: Caller, memory_id: str) -> Memory:
    memory = find(connection, caller, memory_id)
    owner(caller, memory.user_id)
    return memory


def _own_or_shared(caller: Caller) -> Condition:
    return or_(memories.c.user_id == caller.user_id, _IS_SHARED)


def _about(repository: str) -> Condition:
    project = select(projects.c.id).where(projects.c.key == repository).scalar_subquery()
    return memories.c.project_id == project
