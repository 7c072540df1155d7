"""On PostgreSQL the vectors are in the database, made once for all replicas.

The table's name and width depend on the model, so no migration makes it, and its SQL is plain.
"""

from collections.abc import Collection, Sequence

import msgspec
import numpy as np
from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DBAPIError

from foreword.errors import ForewordError
from foreword.search import embedding
from foreword.search.index import Index
from foreword.search.passages import key_of
from foreword.search.source import Filter, Passage, number
from foreword.storage.database import Store
from foreword.storage.tables.memory import memories
from foreword.team.server.database import cause_of, writing
from foreword.text.embeddings import Embedder, Vector

DECIMALS = 5  # enough for 16-bit floats
# Earlier ones filter after searching, so that a user with few memories would find none.
OLDEST_VERSION = (0, 8)

GRAPH = "CREATE INDEX {table}_graph ON {table} USING hnsw (vector halfvec_ip_ops)"
_CREATE = f"""
    CREATE TABLE {{table}} (
        key bigint PRIMARY KEY, memory_id integer REFERENCES memories ON DELETE CASCADE,
        scope bigint, "group" bigint, kind bigint, vector halfvec({{dimension}}) NOT NULL
    );
    CREATE INDEX ON {{table}} (memory_id); CREATE INDEX ON {{table}} (scope);
    CREATE INDEX ON {{table}} ("group"); CREATE INDEX ON {{table}} (kind); {GRAPH}"""
_FIRST_KEY = f"revision::bigint * {key_of(1)}"


def install(store: Store) -> None:
    try:
        with writing(store) as connection:
            connection.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS vector")
            query = "SELECT extversion FROM pg_extension WHERE extname = 'vector'"
            version = connection.exec_driver_sql(query).scalar_one()
    except DBAPIError as error:
        cure = "install it, and run CREATE EXTENSION vector as a superuser"
        raise ForewordError(f"pgvector is unusable ({cause_of(error)})", cure) from None
    if tuple(map(int, version.split(".")[:2])) < OLDEST_VERSION:
        cure = "upgrade it, and run ALTER EXTENSION vector UPDATE"
        raise ForewordError(f"pgvector {version} is too old", cure)


class PgVectors:
    """An `embedding.VectorStore`."""

    def __init__(self, index: Index, embedder: Embedder) -> None:
        self.embedder = embedder
        self.table = f"memory_vectors_{embedder.identity.replace('-', '_')}"
        self._index = index
        self._complete = 0  # no revision up to this one lacks its vectors
        with writing(index.store) as connection:
            if connection.scalar(select(func.to_regclass(self.table))) is None:
                create = _CREATE.format(table=self.table, dimension=embedder.dimension)
                connection.exec_driver_sql(create)

    def missing(self, after: int) -> list[int]:
        """One statement, so that the latest revision and the missing ones are of one moment."""
        statement = f"""
            SELECT max(revision), ARRAY(
                SELECT revision FROM memories WHERE revision > %s
                AND NOT EXISTS (SELECT FROM {self.table} WHERE key = {_FIRST_KEY}) ORDER BY revision
            ) FROM memories"""
        with self._index.store.read() as connection:
            latest, ids = connection.exec_driver_sql(statement, (max(after, self._complete),)).one()
        if not after:
            self._complete = ids[0] - 1 if ids else latest or 0
        return list(ids)

    def passages(self, ids: Sequence[int]) -> list[Passage]:
        return embedding.passages_of(self._index.rows, ids)

    def add(self, passages: Sequence[Passage], vectors: Vector) -> None:
        current = select(memories.c.revision, memories.c.id).order_by(memories.c.id)
        current = current.where(memories.c.revision.in_({passage.row.id for passage in passages}))
        with self._index.store.write() as connection:
            # The lock keeps a memory from being edited or deleted until its vectors are in.
            if not (ids := dict(connection.execute(current.with_for_update(read=True)).all())):
                return
            connection.exec_driver_sql(
                f"DELETE FROM {self.table} USING memories"
                f" WHERE id = ANY(%s) AND memory_id = id AND key < {_FIRST_KEY}",
                (list(ids.values()),),
            )
            rows = [
                (key, ids[row.id], *map(number, (row.scope, row.group, row.kind)), _literal(vector))
                for (key, row, _, _), vector in zip(passages, vectors, strict=True)
                if row.id in ids
            ]
            insert = f"INSERT INTO {self.table} VALUES (%s, %s, %s, %s, %s, %s::halfvec)"
            connection.exec_driver_sql(f"{insert} ON CONFLICT DO NOTHING", rows)

    def search(
        self,
        connection: Connection,
        vector: Vector,
        where: Filter,
        limit: int,
        also: Collection[int],
    ) -> dict[int, float]:
        narrowed = {"scope": where.scopes, "group": where.groups, "kind": where.kinds}
        labels = {name: [*map(number, some)] for name, some in narrowed.items() if some is not None}
        allowed = " AND ".join(f'"{name}" = ANY(%({name})s::bigint[])' for name in labels)
        rows = f"SELECT key, vector <#> %(vector)s::halfvec AS distance FROM {self.table}"
        statement = (
            f"({rows} WHERE {allowed or 'true'} ORDER BY distance LIMIT %(limit)s)"
            f" UNION ALL {rows} WHERE key = ANY(%(also)s::bigint[])"
        )
        values = {**labels, "vector": _literal(vector), "limit": limit, "also": list(also)}
        found = connection.exec_driver_sql(statement, values).all()
        return {key: -distance for key, distance in found}


def _literal(vector: Vector) -> str:
    return msgspec.json.encode(vector.astype(np.float64).round(DECIMALS).tolist()).decode()
