"""Finding the memories nearest to a text. What it finds is checked against the database."""

import hashlib
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from sqlalchemy import Connection, Select, case, func, null, select

from foreword.search import embedding
from foreword.search.index import PROMPT_POSTINGS, PROMPT_TERMS, Index
from foreword.search.source import Filter, Source
from foreword.storage.database import Store
from foreword.storage.tables.memory import memories
from foreword.storage.tables.server import served_memories
from foreword.text import tokens
from foreword.text.embeddings import Embedder, Vector

TEAM = None  # the scope of shared memories; any other scope is one user's private ones
# New rows that are searched in memory while the index on disk is being rebuilt.
MAX_TAIL = 20_000

_LATEST = select(func.max(memories.c.revision))


def _rows() -> Select[Any, Any, Any, Any, Any, Any]:
    row = memories.c
    scope = case((served_memories.c.shared, null()), else_=row.user_id)
    columns = select(row.revision, row.text, scope, row.project_id, row.user_id, row.said_at)
    return columns.join_from(memories, served_memories)


class Meanings(Protocol):
    """The vectors of the passages, by their keys."""

    def fill(self, pause: Callable[[], object]) -> None: ...
    def search(
        self,
        connection: Connection,
        vector: Vector,
        where: Filter,
        limit: int,
        also: Collection[int],
    ) -> dict[int, float]:
        """The cosines of the nearest `limit`, and of the keys in `also`."""


class FileMeanings(NamedTuple):
    """Beside a SQLite database, the vectors are in the index's own file."""

    source: Index
    embedder: Embedder

    def fill(self, pause: Callable[[], object]) -> None:
        embedding.embed_missing(self.source, self.embedder, pause)

    def search(
        self,
        connection: Connection,
        vector: Vector,
        where: Filter,
        limit: int,
        also: Collection[int],
    ) -> dict[int, float]:
        if (vectors := self.source.vectors(self.embedder)) is None:
            return {}
        cosines = vectors.search(vector, where, limit)
        for scope in where.scopes or ():
            cosines |= vectors.cosines(vector, {key: scope for key in also if key not in cosines})
        return cosines


def open_index(home: Path, store: Store) -> Index:
    """Its files are a cache: each replica makes its own from the database."""
    name = hashlib.sha256(str(store.engine.url).encode(errors="replace")).hexdigest()[:16]
    return Index(home / "server", store, Source(name, _rows))


def by_words(
    index: Index, connection: Connection, text: str, where: Filter, limit: int
) -> dict[int, float]:
    """BM25 by passage key. It includes what any replica has committed."""
    words = index.words(fresh=False)
    if (connection.scalar(_LATEST) or 0) > words.tail.last_id:
        words = index.words(limit=MAX_TAIL)
    weights = words.weigh(tokens.query_terms(text)[:PROMPT_TERMS])
    return words.search(words.affordable(weights, PROMPT_POSTINGS) or weights, where, limit)
