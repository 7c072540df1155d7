"""Finding the user's own memories, by words and by meaning."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, null, select

from foreword.core.request import Request
from foreword.memory import store
from foreword.memory.change import Finder, Match
from foreword.memory.records import Memory, Scope
from foreword.search.index import Hit
from foreword.search.live import LiveIndex
from foreword.search.source import Filter, Source
from foreword.storage.tables.memory import memories

NEIGHBOURS = 8
MAX_UNINDEXED = 50

_BY_REVISION = select(memories).where(
    memories.c.revision.in_(bindparam("revisions", expanding=True))
)


class Found(NamedTuple):
    memory: Memory
    passage: str  # all of its text, unless that is long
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
        if not hits:
            return []
        revisions = [hit.passage.row.id for hit in hits]
        known = {m.revision: m for m in store.fetch(connection, _BY_REVISION, revisions=revisions)}
        return [
            Found(known[hit.passage.row.id], hit.passage.text, hit.cosine)
            for hit in hits
            if hit.passage.row.id in known
        ]

    def by_words(self, query: str, scope: Scope, limit: int = NEIGHBOURS) -> list[Hit]:
        return self.search(query, None, None, within(scope), limit)

    def finder(self, request: Request) -> Finder:
        def find(connection: Connection, scope: Scope, text: str) -> list[Match]:
            hits = self.look_up(request, text, within(scope), NEIGHBOURS)
            near = {m.id: Match(m, cosine) for m, _, cosine in self.found(connection, hits)}
            # The index cannot see what this very transaction has added.
            is_new = memories.c.revision > self.words(fresh=False).tail.last_id
            newest = select(memories).where(is_new).order_by(memories.c.revision.desc())
            for memory in store.fetch(connection, newest.limit(MAX_UNINDEXED)):
                near.setdefault(memory.id, Match(memory))
            return list(near.values())

        return find


def within(scope: Scope) -> Filter:
    return Filter(scopes=[*scope.project_ids, None])
