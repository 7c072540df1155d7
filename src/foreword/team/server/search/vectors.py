"""Where the server keeps its vectors: in a file beside SQLite, or in `pgvectors`."""

from collections.abc import Callable, Collection
from typing import NamedTuple, Protocol

from sqlalchemy import Connection

from foreword.search import embedding
from foreword.search.index import Index
from foreword.search.source import Filter
from foreword.text.embeddings import Embedder, Vector


class VectorStore(Protocol):
    """The vectors of the passages, by their keys."""

    @property
    def embedder(self) -> Embedder: ...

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


class FileVectors(NamedTuple):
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
