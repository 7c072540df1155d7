"""On PostgreSQL the vectors are in the database, made once for all replicas."""

from collections.abc import Callable, Collection

import msgspec
import numpy as np
from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    ForeignKey,
    MetaData,
    Table,
    delete,
    func,
    select,
    text,
)
from sqlalchemy import Index as SqlIndex
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import DBAPIError

from foreword.errors import ForewordError
from foreword.search.embedding import MAX_PASSAGES_PER_ROW
from foreword.search.index import Index
from foreword.search.passages import key_of
from foreword.search.source import Filter, number
from foreword.storage.database import Store
from foreword.storage.tables.memory import memories
from foreword.team.server.database import cause_of, writing
from foreword.text.embeddings import Embedder, Vector

BATCH_ROWS = 32
DECIMALS = 5  # of a query, which is compared with 16-bit floats
# Earlier ones filter after searching, so that a user with few memories would find none.
OLDEST_VERSION = (0, 8)

_VERSION = text("SELECT extversion FROM pg_extension WHERE extname = 'vector'")


def install(store: Store) -> None:
    try:
        with writing(store) as connection:
            connection.execute(text("CREATE EXTENSION IF NOT EXISTS vector"))
            version = connection.scalars(_VERSION).one()
    except DBAPIError as error:
        cure = "install it, and run CREATE EXTENSION vector as a superuser"
        raise ForewordError(f"pgvector is unusable ({cause_of(error)}); {cure}") from None
    if tuple(map(int, version.split(".")[:2])) < OLDEST_VERSION:
        raise ForewordError(
            f"pgvector {version} is too old; upgrade it, and run ALTER EXTENSION vector UPDATE"
        )


class PgVectors:
    def __init__(self, index: Index, embedder: Embedder) -> None:
        self._index = index
        self.embedder = embedder
        self._filled_to = 0
        # Its name and width depend on the model, so no migration can make it.
        self.table = Table(
            f"memory_vectors_{embedder.identity.replace('-', '_')}",
            MetaData(),
            Column("key", BigInteger, primary_key=True, autoincrement=False),
            Column("memory_id", ForeignKey(memories.c.id, ondelete="CASCADE"), index=True),
            *(Column(name, BigInteger, index=True) for name in ("scope", "group", "kind")),
            Column("vector", HALFVEC(embedder.dimension), nullable=False),
        )
        self.graph = SqlIndex(
            f"{self.table.name}_graph",
            self.table.c.vector,
            postgresql_using="hnsw",
            postgresql_ops={"vector": "halfvec_ip_ops"},
        )
        with writing(index.store) as connection:
            self.table.create(connection, checkfirst=True)

    def fill(self, pause: Callable[[], object]) -> None:
        revision = memories.c.revision
        first_key = revision.cast(BigInteger) * key_of(1)
        is_made = select(self.table.c.key).where(self.table.c.key == first_key).exists()
        with self._index.store.read() as connection:
            last = connection.scalar(select(func.max(revision))) or 0
            missing = select(revision).where(revision > self._filled_to, ~is_made)
            backlog = connection.scalars(missing.order_by(revision.desc())).all()
        for start in range(0, len(backlog), BATCH_ROWS):
            pause()
            self._embed(list(backlog[start : start + BATCH_ROWS]))
        self._filled_to = last

    def search(
        self,
        connection: Connection,
        vector: Vector,
        where: Filter,
        limit: int,
        also: Collection[int],
    ) -> dict[int, float]:
        """One statement, in plain SQL: building it anew would cost more than running it."""
        narrowed = {"scope": where.scopes, "group": where.groups, "kind": where.kinds}
        labels = {name: [*map(number, some)] for name, some in narrowed.items() if some is not None}
        allowed = " AND ".join(f'"{name}" = ANY(%({name})s::bigint[])' for name in labels)
        rows = f"SELECT key, vector <#> %(vector)s::halfvec AS distance FROM {self.table.name}"
        statement = (
            f"({rows} WHERE {allowed or 'true'} ORDER BY distance LIMIT %(limit)s)"
            f" UNION ALL {rows} WHERE key = ANY(%(also)s::bigint[])"
        )
        literal = msgspec.json.encode(vector.astype(np.float64).round(DECIMALS).tolist()).decode()
        values = {**labels, "vector": literal, "limit": limit, "also": list(also)}
        return {
            key: -negated for key, negated in connection.exec_driver_sql(statement, values).all()
        }

    def _embed(self, revisions: list[int]) -> None:
        rows = self._index.rows.get(revisions)
        passages = [passage for row in rows for passage in row.passages()[:MAX_PASSAGES_PER_ROW]]
        vectors = self.embedder.encode([passage.text for passage in passages])
        current = select(memories.c.revision, memories.c.id).where(
            memories.c.revision.in_(revisions)
        )
        with self._index.store.write() as connection:
            # The lock keeps a memory from being edited or deleted until its vectors are in.
            locked = current.order_by(memories.c.id).with_for_update(read=True)
            ids = dict(connection.execute(locked).all())
            outdated = self.table.c.key < key_of(1) * memories.c.revision.cast(BigInteger)
            its_own = (self.table.c.memory_id == memories.c.id) & memories.c.id.in_(ids.values())
            connection.execute(delete(self.table).where(its_own, outdated))
            made = [
                {"key": key, "memory_id": ids[row.id], "vector": vector}
                | {name: number(getattr(row, name)) for name in ("scope", "group", "kind")}
                for (key, row, _, _), vector in zip(passages, vectors, strict=True)
                if row.id in ids
            ]
            if made:
                connection.execute(insert(self.table).on_conflict_do_nothing(), made)
