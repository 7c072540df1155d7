"""What ranking knows of each work tree besides its index: its commits and its vectors.

Both are made in the background. A prompt takes what is ready, and a command loads what is on disk.
"""

import weakref
from contextlib import suppress
from pathlib import Path

from foreword.code.index.snapshot import Snapshot
from foreword.code.ranking import episodes
from foreword.code.ranking.embedding import Store
from foreword.code.ranking.episodes import Episodes
from foreword.code.ranking.evidence import Sources
from foreword.code.ranking.vectors import Vectors
from foreword.core.request import Request
from foreword.core.runtime import Runtime
from foreword.core.workspace import git
from foreword.errors import ForewordError
from foreword.search.model import Model

# Long enough to keep out of the way of the prompt that follows an edit.
DELAY_SECONDS = 0.6
FIRST_DELAY_SECONDS = 0.1


class Shelf:
    def __init__(self, snapshot: Snapshot) -> None:
        self.latest = weakref.ref(snapshot)  # it goes when its tree is unloaded
        self.head: bytes | None = None
        self.commits = Episodes()
        self.store: Store | None = None
        self.vectors: Vectors | None = None


class Library:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._shelves: dict[Path, Shelf] = {}
        runtime.get(Model).when_loaded("code", self._embed_all)

    def keep_up(self, request: Request, snapshot: Snapshot) -> None:
        shelf = self._shelf(snapshot)
        shelf.latest = weakref.ref(snapshot)
        delay = 0 if shelf.head is None else DELAY_SECONDS
        job = f"commits of {snapshot.root}"
        self._runtime.background.submit(job, lambda: _read_commits(shelf), delay)
        self._embed_soon(request, snapshot.root, shelf)

    def sources(self, request: Request, snapshot: Snapshot, wait: bool = False) -> Sources:
        shelf, model = self._shelf(snapshot), self._runtime.get(Model)
        if wait and shelf.head is None:
            _read_commits(shelf)
        # Loading the model takes a while, and is of no use until there are vectors.
        embedder = model.get(request, wait and any(snapshot.folder.glob("vectors-*")))
        vectors = shelf.vectors
        if embedder and not (vectors and vectors.identity == embedder.identity):
            vectors = Store(snapshot.folder, embedder).vectors(snapshot) if wait else None
        return Sources(snapshot, shelf.commits, vectors if embedder else None)

    def has_vectors(self, root: Path) -> bool:
        return bool((shelf := self._shelves.get(root)) and shelf.vectors)

    def tend(self) -> None:
        for root, shelf in list(self._shelves.items()):
            if shelf.latest() is None:
                del self._shelves[root]

    def _shelf(self, snapshot: Snapshot) -> Shelf:
        shelf = self._shelves.get(snapshot.root)
        if shelf is None or shelf.latest() is None:
            shelf = self._shelves.setdefault(snapshot.root, Shelf(snapshot))
            shelf.latest = weakref.ref(snapshot)
        return shelf

    def _embed_all(self, request: Request) -> None:
        for root, shelf in list(self._shelves.items()):
            self._embed_soon(request, root, shelf)

    def _embed_soon(self, request: Request, root: Path, shelf: Shelf) -> None:
        if request.settings.embedding.enabled:
            delay = DELAY_SECONDS if shelf.vectors else FIRST_DELAY_SECONDS
            self._runtime.background.submit(
                f"vectors of {root}", lambda: self._embed(request, shelf), delay
            )

    def _embed(self, request: Request, shelf: Shelf) -> None:
        pause = self._runtime.background.checkpoint
        pause()
        embedder, snapshot = self._runtime.get(Model).get(request), shelf.latest()
        if embedder is None or snapshot is None or not snapshot.files:
            return
        # After a failure the store is opened afresh, which finds any damage.
        store, shelf.store = shelf.store, None
        if store is None or store.embedder.identity != embedder.identity:
            store = Store(snapshot.folder, embedder)
            shelf.vectors = store.vectors(snapshot)
        store.update(snapshot, pause)
        pause()
        shelf.store, shelf.vectors = store, store.vectors(snapshot)


def _read_commits(shelf: Shelf) -> None:
    if snapshot := shelf.latest():
        head = b""
        with suppress(ForewordError):  # outside git there are none, which is no fault
            head = git(snapshot.root, "rev-parse", "--quiet", "--verify", "HEAD")
            if head and head != shelf.head:
                shelf.commits = Episodes(episodes.commits(snapshot.root))
        shelf.head = head
