"""An index of the user's own database, kept up by the daemon's background jobs."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from foreword.core.log import Log
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler
from foreword.errors import ForewordError
from foreword.search import embedding, upkeep
from foreword.search.index import Hit, Index, Meaning
from foreword.search.model import Model
from foreword.search.source import Filter, Source
from foreword.search.words import Words
from foreword.search.words.segments import Unreadable
from foreword.storage.database import Database
from foreword.storage.locks import LONG_WAIT_SECONDS, Busy

T = TypeVar("T")

# Events come in bursts, and a burst is indexed at once.
GATHER_SECONDS = 0.3
IMPORT_WAIT_SECONDS = 5


class LiveIndex(Index):
    """A subclass names its source."""

    SOURCE: Source
    store: Database

    def __init__(self, database: Database, model: Model, log: Log, scheduler: Scheduler) -> None:
        super().__init__(database.path.parent, database, self.SOURCE)
        self._scheduler = scheduler
        self._pause = scheduler.checkpoint if scheduler.enabled else None
        self._model = model
        self._model.when_loaded(self.source.name, self.keep_up)
        self._log = log
        self._is_behind = False
        self._job = f"{self.source.name} index"

    def for_prompt(self, request: Request, prompt: str, where: Filter, limit: int) -> list[Hit]:
        """It waits for nothing, and leaves a damaged index to the background."""
        try:
            return self.search(prompt, self.meaning(request, prompt), where, limit, prune=True)
        except Unreadable:
            self.keep_up(request, delay=0)
            raise

    def latest_words(self) -> Words:
        """With every row that `keep_up` has been told of. Asking the database is slower."""
        is_behind, self._is_behind = self._is_behind, False
        return self.words(fresh=is_behind)

    def meaning(self, request: Request, query: str, wait: bool = False) -> Meaning | None:
        """None until the model is loaded and has made some vectors."""
        vector = self._model.embed_query(request, query, wait)
        embedder = self._model.loaded(request)
        vectors = self.vectors(embedder) if embedder else None
        return Meaning(vector, vectors) if vectors and vector is not None else None

    def with_repair(self, search: Callable[[], T]) -> T:
        """Run a command's search on every row. If it meets damage, rebuild and run it again."""
        with suppress(Unreadable):
            self._prepare()
            return search()
        self._prepare()
        return search()

    def settle(self, wait: float = LONG_WAIT_SECONDS) -> None:
        """Return when every row is searchable by words, in a sandbox too."""
        if self.store.read_only:
            self.words(limit=math.inf)
        else:
            upkeep.catch_up(self, self._pause, wait)

    def keep_up(self, request: Request, delay: float = GATHER_SECONDS) -> None:
        """Schedule the words, and then the vectors, of whatever is new. Costs microseconds."""
        self._is_behind = True
        self._scheduler.soon(self._job, lambda: self._words_then_vectors(request), delay)

    def keep_up_words(self) -> None:
        """While an import runs, vectors would only slow it down."""
        self._scheduler.soon(f"{self._job} of an import", self.settle)

    def _embed(self, request: Request) -> None:
        """Return when every row has its vectors, if the model is loaded."""
        if embedder := self._model.get(request):
            embedding.fill(self.vector_store(embedder), self._scheduler.checkpoint)

    def maintain(self) -> None:
        if self._words and (on_disk := self._words[1].segments):
            on_disk.searcher.close_if_idle()

    def _prepare(self) -> None:
        has_most = self.words(fresh=False).segments is not None
        try:
            self.settle(IMPORT_WAIT_SECONDS if has_most else LONG_WAIT_SECONDS)
        except Busy:
            pass  # a long import is still running, and what it has brought so far is searched
        except ForewordError as error:  # a full disk, say: memory stands in
            self._log.fault(self._job, error)
            self.words(limit=math.inf)

    def _words_then_vectors(self, request: Request) -> None:
        self.settle()
        if self._model.get(request):
            self._scheduler.soon(f"{self.source.name} vectors", lambda: self._embed(request))
