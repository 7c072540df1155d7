"""Finding the user's own memories, by words and by meaning."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, null, select

from foreword.core.request import Request
from foreword.memory import store
from foreword.memory.change import Finder, Match
from foreword.memory.records import Memory, Scope
from foreword.search.index import Hit
from foreword.search.live import LiveIndex
from foreword.search.passages import row_of
from foreword.search.source import Filter, Passage, Source
from foreword.storage.tables.memory import memories
from foreword.text.embeddings import Embedder, Vector

NEIGHBOURS = 8
MAX_UNINDEXED = 50
# What any two sentences of a coding session have in common, to the model.
SHOP_TALK = "can you check why this fails, fix the code and commit the changes on this branch"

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

    def near(self, connection: Connection, text: str, scope: Scope) -> list[Memory]:
        """By words, among those that the last call of `words` took in."""
        keys = self.words(fresh=False).best(text, within(scope), NEIGHBOURS)
        return _with_keys(connection, keys)

    def shop_talk(self, request: Request, prompt: str, hits: list[Hit]) -> dict[int, float]:
        """How much of each hit's cosine has nothing to do with its topic, by passage key."""
        meaning = self.meaning(request, prompt) if hits else None
        if not (meaning and (embedder := self._model.loaded(request))):
            return {}
        vector, vectors = meaning
        talk = _shop_talk(embedder)
        cosines = vectors.cosines(talk, {hit.passage.key: hit.passage.row.scope for hit in hits})
        return {key: max(0.0, cosine * float(vector @ talk)) for key, cosine in cosines.items()}

    def finder(self, request: Request) -> Finder:
        def find(connection: Connection, scope: Scope, text: str) -> list[Match]:
            last_id = self.words().tail.last_id
            hits = self.search(text, self.meaning(request, text), within(scope), NEIGHBOURS)
            near = {m.id: Match(m, cosine) for m, _, cosine in self.found(connection, hits)}
            # The index cannot see what this very transaction has added.
            is_new = memories.c.revision > last_id
            newest = select(memories).where(is_new).order_by(memories.c.revision.desc())
            for memory in store.fetch(connection, newest.limit(MAX_UNINDEXED)):
                near.setdefault(memory.id, Match(memory))
            return list(near.values())

        return find


def _with_keys(connection: Connection, keys: Iterable[int]) -> list[Memory]:
    revisions = list(map(row_of, keys))
    return store.fetch(connection, _BY_REVISION, revisions=revisions) if revisions else []


@lru_cache(maxsize=1)
def _shop_talk(embedder: Embedder) -> Vector:
    vector: Vector = embedder.encode([SHOP_TALK])[0]
    return vector


def within(scope: Scope) -> Filter:
    return Filter(scopes=[*scope.project_ids, None])
