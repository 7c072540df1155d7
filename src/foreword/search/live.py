"""An index of the user's own database, kept up by the daemon's background jobs."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from foreword.core.request import Request
from foreword.core.runtime import Runtime
from foreword.search import embedding, upkeep
from foreword.search.index import Hit, Index
from foreword.search.model import Model, embed_query
from foreword.search.segments import Unreadable
from foreword.search.source import Filter, Source
from foreword.storage.database import Database

T = TypeVar("T")

# Events come in bursts, and a burst is indexed at once.
GATHER_SECONDS = 0.3


class LiveIndex(Index):
    """A runtime part. A subclass names its source."""

    SOURCE: Source
    store: Database

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime.home, runtime.get(Database), self.SOURCE)
        self._background = runtime.background
        self._pause = runtime.background.checkpoint if runtime.is_daemon else None
        self._model = runtime.get(Model)
        self._model.when_loaded(self.source.name, self.keep_up)
        self._is_verified = False

    def look_up(
        self,
        request: Request,
        query: str,
        where: Filter,
        limit: int,
        *,
        fresh: bool = True,
        wait: bool = False,
    ) -> list[Hit]:
        """`Index.search` with the request's model. A command passes `wait`; a hook never does."""
        vector = embed_query(request, query, wait)
        search = partial(self.search, query, vector, self._model.get(request), where, limit, fresh)
        try:
            return self.patiently(search) if wait else search()
        except Unreadable:
            self.keep_up(request, delay=0)
            raise

    def patiently(self, search: Callable[[], T]) -> T:
        """Run a command's search on every row. If it meets damage, rebuild and run it again."""
        with suppress(Unreadable):
            self.settle()
            return search()
        self.settle()
        return search()

    def settle(self) -> None:
        """Return when every row is searchable by words, in a sandbox too."""
        if self.store.read_only:
            self.words(limit=float("inf"))
        else:
            upkeep.catch_up(self, self._pause)

    def keep_up(self, request: Request, delay: float = GATHER_SECONDS) -> None:
        """Schedule the words, and then the vectors, of whatever is new. Costs microseconds."""
        self._background.submit(
            f"{self.source.name} index", lambda: self._words_job(request), delay
        )

    def embed(self, request: Request) -> None:
        """Return when every row has its vectors, if the model is loaded."""
        if embedder := self._model.get(request):
            embedding.embed_missing(self, embedder, self._background.checkpoint)

    def _words_job(self, request: Request) -> None:
        if not self._is_verified:
            self._is_verified = True
            upkeep.verify(self)
        self.settle()
        if self._model.get(request):
            self._background.submit(f"{self.source.name} vectors", lambda: self.embed(request))
