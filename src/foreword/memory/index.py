"""Finding the user's own memories, by words and by meaning."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, null, select

from foreword.memory import store
from foreword.memory.records import Memory, Scope
from foreword.search.index import Hit
from foreword.search.live import LiveIndex
from foreword.search.passages import row_of
from foreword.search.source import Filter, Passage, Source
from foreword.storage.tables.memory import memories

_BY_REVISION = select(memories).where(
    memories.c.revision.in_(bindparam("revisions", expanding=True))
)


class Found(NamedTuple):
    memory: Memory
    passage: Passage  # all of its text, unless that is long
    cosine: float | None


def _rows() -> Select[*tuple[Any, ...]]:
    memory = memories.c
    return select(
        memory.revision, memory.text, memory.project_id, null(), null(), memory.created_at
    )


class MemoryIndex(LiveIndex):
    """Superseded memories stay in it, since their words lead to the memory that replaced them."""

    SOURCE = Source("memories", _rows)

    def found(self, connection: Connection, hits: list[Hit]) -> list[Found]:
        known = {m.revision: m for m in _with_keys(connection, [hit.passage.key for hit in hits])}
        return [
            Found(known[hit.passage.row.id], hit.passage, hit.cosine)
            for hit in hits
            if hit.passage.row.id in known
        ]


def _with_keys(connection: Connection, keys: Iterable[int]) -> list[Memory]:
    revisions = list(map(row_of, keys))
    return store.fetch(connection, _BY_REVISION, revisions=revisions) if revisions else []


def within(scope: Scope) -> Filter:
    return Filter(scopes=[*scope.project_ids, None])
