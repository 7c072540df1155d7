"""What ranking draws on: a work tree's index, its commits and its vectors.

The last two are loaded in the background. A hook takes what is ready, and a command waits.
"""

import weakref
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from foreword.code.index.snapshot import Snapshot
from foreword.code.ranking.meaning.store import SummaryStore, open_file
from foreword.code.ranking.meaning.vectors import CodeVectors
from foreword.code.ranking.signals import history
from foreword.code.ranking.signals.history import History
from foreword.core.git import git
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler
from foreword.errors import ForewordError
from foreword.search.model import Model
from foreword.search.vectors.file import VectorFile

# Long enough to keep out of the way of the prompt that follows an edit.
DELAY_SECONDS = 0.6
FIRST_DELAY_SECONDS = 0.1


@dataclass(frozen=True)
class Sources:
    snapshot: Snapshot
    commits: History = field(default_factory=History)
    vectors: CodeVectors | None = None
    changed: frozenset[str] = frozenset()  # on this branch, committed or not


class _Tree:
    def __init__(self, snapshot: Snapshot) -> None:
        self.latest = weakref.ref(snapshot)  # it goes when its tree is unloaded
        self.head: bytes | None = None
        self.commits = History()
        self.changed: frozenset[str] = frozenset()
        self.file: VectorFile | None = None
        self.vectors: CodeVectors | None = None


class SourceLoader:
    def __init__(self, scheduler: Scheduler, model: Model) -> None:
        self.model = model
        self._scheduler = scheduler
        self._trees: dict[Path, _Tree] = {}
        model.when_loaded("code", self._embed_all)

    def refresh(self, request: Request, snapshot: Snapshot) -> None:
        tree = self._tree(snapshot)
        tree.latest = weakref.ref(snapshot)
        delay = 0 if tree.head is None else DELAY_SECONDS
        job = f"commits of {snapshot.root}"
        self._scheduler.soon(job, lambda: _read_commits(tree), delay)
        self._embed_soon(request, snapshot.root, tree)

    def sources(self, request: Request, snapshot: Snapshot, wait: bool = False) -> Sources:
        tree, model = self._tree(snapshot), self.model
        if wait and tree.head is None:
            _read_commits(tree)
        # Loading the model takes a while, and is of no use until there are vectors.
        is_of_use = not wait or any(snapshot.folder.glob("vectors-*"))
        embedder = model.get(request, wait) if is_of_use else model.loaded(request)
        vectors = tree.vectors
        if embedder and not (vectors and vectors.identity == embedder.identity):
            file = open_file(snapshot.folder, embedder)
            vectors = SummaryStore(file, embedder, snapshot).vectors() if wait else None
        return Sources(snapshot, tree.commits, vectors if embedder else None, tree.changed)

    def latest(self, root: Path) -> Snapshot | None:
        return tree.latest() if (tree := self._trees.get(root)) else None

    def has_vectors(self, root: Path) -> bool:
        return bool((tree := self._trees.get(root)) and tree.vectors)

    def maintain(self) -> None:
        for root, tree in list(self._trees.items()):
            if tree.latest() is None:
                del self._trees[root]

    def _tree(self, snapshot: Snapshot) -> _Tree:
        tree = self._trees.get(snapshot.root)
        if tree is None or tree.latest() is None:
            tree = self._trees.setdefault(snapshot.root, _Tree(snapshot))
            tree.latest = weakref.ref(snapshot)
        return tree

    def _embed_all(self, request: Request) -> None:
        for root, tree in list(self._trees.items()):
            self._embed_soon(request, root, tree)

    def _embed_soon(self, request: Request, root: Path, tree: _Tree) -> None:
        if request.settings.embedding.enabled:
            delay = DELAY_SECONDS if tree.vectors else FIRST_DELAY_SECONDS
            self._scheduler.soon(f"vectors of {root}", lambda: self._embed(request, tree), delay)

    def _embed(self, request: Request, tree: _Tree) -> None:
        pause = self._scheduler.checkpoint
        pause()
        embedder, snapshot = self.model.get(request), tree.latest()
        if embedder is None or snapshot is None or not snapshot.files:
            return
        file = open_file(snapshot.folder, embedder)
        if tree.file is None or tree.file.path != file.path:
            tree.file, tree.vectors = file, None
        store = SummaryStore(tree.file, embedder, snapshot)
        tree.vectors = tree.vectors or store.vectors()
        store.update(pause)
        pause()
        tree.vectors = store.vectors()


def _read_commits(tree: _Tree) -> None:
    if snapshot := tree.latest():
        head = b""
        with suppress(ForewordError):  # outside git there are none, which is no fault
            head = git(snapshot.root, "rev-parse", "--quiet", "--verify", "HEAD")
            if head and head != tree.head:
                tree.commits = History(history.commits(snapshot.root))
            if head:
                tree.changed = history.changes(snapshot.root)
        tree.head = head
