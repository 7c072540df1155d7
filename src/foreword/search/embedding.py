"""The one loop that makes missing vectors, for code, history and memories."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Protocol

import numpy as np

from foreword.core.processes import cores, workers
from foreword.search.source import Passage, Rows
from foreword.text.embeddings import Embedder, Vector

# The rest of a very long row is found by its words.
MAX_PASSAGES_PER_ROW = 8
BATCH_ROWS = 256
# More passages than this are embedded in low-priority workers, one for each `WORKER_ROWS`.
THREAD_PASSAGES = 64
WORKER_ROWS = 2000
MAX_WORKERS = 2
TASK_TEXTS = 16


class VectorStore(Protocol):
    embedder: Embedder

    def missing(self, after: int) -> list[int]:
        """The ids above `after` of the rows that lack vectors, in order."""

    def passages(self, ids: Sequence[int]) -> list[Passage]:
        """What is to be embedded for those rows."""

    def add(self, passages: Sequence[Passage], vectors: Vector) -> None: ...


def fill(store: VectorStore, pause: Callable[[], object], in_workers: bool = True) -> None:
    """Return when every row has its vectors. The newest come first, also while more arrive."""
    backlog, pool = store.missing(0), None
    newest = max(backlog, default=0)
    with ExitStack() as stack:
        while backlog:
            pause()
            passages = store.passages(backlog[-BATCH_ROWS:])
            texts = [passage.text for passage in passages]
            if in_workers and pool is None and len(texts) > THREAD_PASSAGES:
                count = min(cores(), MAX_WORKERS, 1 + len(backlog) // WORKER_ROWS)
                pool = stack.enter_context(workers(count))
            if pool:
                tasks = [texts[at : at + TASK_TEXTS] for at in range(0, len(texts), TASK_TEXTS)]
                encode = partial(_encode_in_worker, store.embedder.folder, store.embedder.file)
                vectors = list(pool.map(encode, tasks))
            else:
                vectors = [_encode_here(store.embedder, pause, text) for text in texts]
            if passages:
                store.add(passages, np.concatenate(vectors))
            del backlog[-BATCH_ROWS:]
            backlog += store.missing(newest)
            newest = max([newest, *backlog[-1:]])


def passages_of(rows: Rows, ids: Iterable[int]) -> list[Passage]:
    return [passage for row in rows.get(ids) for passage in row.passages()[:MAX_PASSAGES_PER_ROW]]


def _encode_here(embedder: Embedder, pause: Callable[[], object], text: str) -> Vector:
    pause()
    return embedder.encode([text])


def _encode_in_worker(folder: Path, file: str, texts: list[str]) -> Vector:
    return _embedder(folder, file).encode(texts)


_embedder = cache(Embedder)
