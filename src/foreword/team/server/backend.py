"""The server's long-lived parts: the database, its indexes and the model, kept up to date."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from sqlalchemy import Connection, func, select

from foreword.core.log import describe
from foreword.core.request import Request
from foreword.core.scheduler import Stopped
from foreword.search import download, upkeep
from foreword.search.model import RETRY_SECONDS
from foreword.storage.database import Store
from foreword.storage.tables.memory import memory_tombstones
from foreword.team.server.database import writing
from foreword.team.server.search import pgvectors
from foreword.team.server.search.index import open_index
from foreword.team.server.search.trigrams import TrigramIndex
from foreword.team.server.search.vectors import FileVectors, VectorStore
from foreword.text.embeddings import Embedder, Vector

POLL_SECONDS = 0.5
RECOVER_SECONDS = 5
# Taking deleted words off the disk rebuilds the index, so deletions are gathered this long.
PURGE_SECONDS = 60
FILLING_SECONDS = 0.25
QUERY_TOKENS = 64

logger = logging.getLogger(__name__)


class Backend:
    def __init__(self, request: Request, store: Store) -> None:
        self.store = store
        self.redact = request.redact
        self.index = open_index(request.home, store)
        self.trigrams = TrigramIndex(self.index.rows)
        self.vectors: VectorStore | None = None  # until the model has arrived
        self._request = request
        self._embedder: Embedder | None = None
        self._stopping = threading.Event()
        self._filling = threading.Lock()
        self._is_filled = False
        if store.path is None and request.settings.embedding.enabled:
            pgvectors.install(store)

    @property
    def search_state(self) -> str:
        return "words and meaning" if self._is_filled else "words"

    def start(self) -> None:
        """Returns when everything is searchable by words. A download is not waited for."""
        settings, env = self._request.settings.embedding, self._request.env
        upkeep.verify(self.index)
        self._purge_deleted()
        self._update_text_indexes()
        self._repeat(self._purge_deleted, PURGE_SECONDS)
        self._repeat(self._update_text_indexes, POLL_SECONDS)
        if settings.enabled:
            if download.find(settings, env):
                with self._logged():
                    self._load_model()
            self._repeat(self._update_vectors, POLL_SECONDS)

    def close(self) -> None:
        self._stopping.set()

    def embed(self, text: str) -> Vector | None:
        return self._embedder.encode([text], QUERY_TOKENS)[0] if self._embedder else None

    def write(self) -> AbstractContextManager[Connection]:
        return writing(self.store)

    def embed_new(self) -> None:
        """So that what was just written is found by meaning, unless a backlog is ahead of it."""
        if self.vectors and self._is_filled and self._filling.acquire(timeout=FILLING_SECONDS):
            with self._logged():  # the write itself has succeeded
                self.vectors.fill(self._pause)
            self._filling.release()

    def _update_text_indexes(self) -> None:
        upkeep.catch_up(self.index, self._pause)
        self.trigrams.catch_up()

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

    def _update_vectors(self) -> None:
        if self.vectors is None:
            with self._logged():
                self._load_model()
        if self.vectors is None:
            self._stopping.wait(RETRY_SECONDS)
            return
        with self._filling:
            self.vectors.fill(self._pause)
        self._is_filled = True

    def _load_model(self) -> None:
        settings, env = self._request.settings.embedding, self._request.env
        if not download.find(settings, env):
            if download.is_offline(env):
                raise download.Unavailable("search is by words alone, as HF_HUB_OFFLINE is set")
            logger.warning("Downloading %s; until then search is by words.", settings.model)
        embedder = Embedder(download.obtain(settings, env), settings.file)
        kind = FileVectors if self.store.path else pgvectors.PgVectors
        self.vectors, self._embedder = kind(self.index, embedder), embedder

    def _repeat(self, step: Callable[[], None], seconds: float) -> None:
        def loop() -> None:
            delay = seconds
            while not self._stopping.wait(delay):
                delay = max(seconds, RECOVER_SECONDS)
                with self._logged():
                    step()
                    delay = seconds

        threading.Thread(target=loop, daemon=True).start()

    def _pause(self) -> None:
        if self._stopping.is_set():
            raise Stopped

    @contextmanager
    def _logged(self) -> Iterator[None]:
        with suppress(Stopped):
            try:
                yield
            except Exception as error:
                logger.warning("%s", self.redact(describe(error)))
