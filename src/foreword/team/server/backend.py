"""The server's long-lived services: the database, its indexes and the model, kept up to date."""

import logging
import threading
from collections.abc import Collection
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from sqlalchemy import Connection, func, select

from foreword.core.log import Log, describe
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler, Stopped
from foreword.search import embedding, upkeep
from foreword.search.model import Model
from foreword.search.source import Filter
from foreword.search.vectors.rows import RowVectors
from foreword.storage.database import Store
from foreword.storage.tables.memory import memory_tombstones
from foreword.team.server.database import writing
from foreword.team.server.search import pgvectors
from foreword.team.server.search.index import open_index
from foreword.team.server.search.pgvectors import PgVectors
from foreword.team.server.search.trigrams import TrigramIndex
from foreword.text.embeddings import Vector

POLL_SECONDS = 0.5
# Taking deleted words off the disk rebuilds the index, so deletions are gathered this long.
PURGE_SECONDS = 60
FILLING_SECONDS = 0.25
QUERY_TOKENS = 64
VECTORS_JOB = "the server's vectors"

logger = logging.getLogger(__name__)


class _ConsoleLog(Log):
    """A server reports on its standard error, and a lasting fault only once."""

    def __init__(self, request: Request) -> None:
        super().__init__(request.home / "server", read_only=True)
        self._redact = request.redact

    def write(self, stage: str, path: Path | None = None, **fields: object) -> None:
        if stage == "model":
            logger.warning("%s; search is by words alone for now", fields["message"])

    def fault(self, area: str, error: BaseException | str) -> None:
        if not self.standing(area):
            logger.warning("%s: %s", area, self._redact(describe(error)))
        super().fault(area, error)


class Backend:
    def __init__(self, request: Request, store: Store) -> None:
        self.store = store
        self.redact = request.redact
        self.index = open_index(request.home, store)
        self.trigrams = TrigramIndex(self.index.rows)
        self.has_all_vectors = False
        self._request = request
        self._log = _ConsoleLog(request)
        self._scheduler = Scheduler(self._log, enabled=True)
        self._model = Model(self._log, self._scheduler)
        self._vectors: RowVectors | PgVectors | None = None  # until the model has arrived
        self._filling = threading.Lock()
        if store.path is None and request.settings.embedding.enabled:
            pgvectors.install(store)

    def start(self) -> None:
        """Returns when everything is searchable by words. A download is not waited for."""
        self._purge_deleted()
        self._update_words()
        with self._log.guard(VECTORS_JOB):
            self._open_vectors(wait=True)
        self._scheduler.every(PURGE_SECONDS, "erasing deleted memories", self._purge_deleted)
        self._scheduler.every(POLL_SECONDS, "the server's index", self._update_words)
        self._scheduler.every(POLL_SECONDS, VECTORS_JOB, self._update_vectors)

    def close(self) -> None:
        self._scheduler.stop()

    def write(self) -> AbstractContextManager[Connection]:
        return writing(self.store)

    def embed(self, text: str) -> Vector | None:
        return self._vectors.embedder.encode([text], QUERY_TOKENS)[0] if self._vectors else None

    def cosines(
        self,
        connection: Connection,
        vector: Vector | None,
        where: Filter,
        limit: int,
        also: Collection[int],
    ) -> dict[int, float]:
        """Of the nearest `limit` passages, and of the keys in `also`."""
        if self._vectors is None or vector is None:
            return {}
        if isinstance(self._vectors, PgVectors):  # a second connection would cost a round trip
            return self._vectors.search(connection, vector, where, limit, also)
        return self._vectors.search(vector, where, limit, also)

    def embed_new(self) -> None:
        """So that what was just written is found by meaning, unless a backlog is ahead of it."""
        if self.has_all_vectors and self._filling.acquire(timeout=FILLING_SECONDS):
            with suppress(Stopped), self._log.guard(VECTORS_JOB):  # the write has succeeded
                self._fill()
            self._filling.release()

    def _update_words(self) -> None:
        upkeep.catch_up(self.index, self._scheduler.checkpoint)
        self.trigrams.catch_up()

    def _update_vectors(self) -> None:
        self._open_vectors()
        with self._filling:
            self._fill()

    def _open_vectors(self, wait: bool = False) -> None:
        if self._vectors is None and (embedder := self._model.get(self._request, wait)):
            if self.store.path:
                self._vectors = self.index.vector_store(embedder)
            else:
                self._vectors = PgVectors(self.index, embedder)

    def _fill(self) -> None:
        if self._vectors:
            embedding.fill(self._vectors, self._scheduler.checkpoint)
            self.has_all_vectors = True

    def _purge_deleted(self) -> None:
        """Take deleted texts off the disk. Any replica may delete, and leaves a tombstone."""
        with self.store.read() as connection:
            latest = connection.scalar(select(func.max(memory_tombstones.c.id)))
        seen = self.index.folder / "last-tombstone"
        if latest is None or (seen.exists() and seen.read_text() == str(latest)):
            return
        upkeep.mark_deleted(self.index)
        if self.store.path:
            with self.store.writer() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        seen.write_text(str(latest))
