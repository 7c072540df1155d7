"""The server's full-text index. What it finds is checked against the database."""

import hashlib
from pathlib import Path

from sqlalchemy import ARRAY, Connection, Integer, any_, bindparam, case, func, null, select

from foreword.memory.store import Condition, Statement, unindexed
from foreword.search.index import Index
from foreword.search.source import Filter, Label, Source
from foreword.storage.database import Store
from foreword.storage.tables.memory import memories
from foreword.storage.tables.server import served_memories
from foreword.team.server.keys import Caller
from foreword.team.server.schemas import Search

TEAM = None  # the scope of shared memories; any other scope is one user's private ones
# New rows that are searched in memory while the index on disk is being rebuilt.
MAX_TAIL = 20_000

_LATEST = select(func.max(memories.c.revision))


def _rows() -> Statement:
    row = memories.c
    scope = case((served_memories.c.shared, null()), else_=row.user_id)
    columns = select(row.revision, row.text, scope, row.project_id, row.user_id, row.said_at)
    return columns.join_from(memories, served_memories)


def open_index(home: Path, store: Store) -> Index:
    """Its files are a cache: each replica makes its own from the database."""
    name = hashlib.sha256(str(store.engine.url).encode(errors="replace")).hexdigest()[:16]
    return Index(home / "server", store, Source(name, _rows))


def scopes(caller: Caller, body: Search) -> list[Label]:
    return [body.user_id if body.user_id and caller.is_admin else caller.user_id, TEAM]


def by_words(
    index: Index, connection: Connection, text: str, where: Filter, limit: int
) -> dict[int, float]:
    """BM25 by passage key. It includes what any replica has committed."""
    words = index.words(fresh=False)
    if (connection.scalar(_LATEST) or 0) > words.tail.last_id:
        words = index.words(limit=MAX_TAIL)
    return words.best(text, where, limit)


def of_revisions(store: Store, *conditions: Condition) -> Statement:
    """Selects the memories among the parameter `revisions` that meet the conditions."""
    is_wanted: Condition
    if store.path:
        is_wanted = memories.c.revision.in_(bindparam("revisions", expanding=True))
    else:  # the same text for any number of them, so that it stays prepared
        is_wanted = memories.c.revision == any_(bindparam("revisions", type_=ARRAY(Integer)))
    return select(memories).where(is_wanted, unindexed(*conditions))
