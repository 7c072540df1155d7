"""Making the vectors that an index lacks, newest rows first."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial

import msgspec
import numpy as np

from foreword.core.paths import write_atomically
from foreword.core.workers import cores, workers
from foreword.search import passages
from foreword.search.encoding import Encode, encode_here, encode_in
from foreword.search.index import Index
from foreword.search.upkeep import LOCK_SECONDS
from foreword.search.vectors import vector_file
from foreword.storage.locks import file_lock
from foreword.text.embeddings import Embedder

# The rest of a very long row is found by its words.
MAX_PASSAGES_PER_ROW = 8
BATCH_ROWS = 256
# More rows than this are embedded in low-priority workers, one for each `WORKER_ROWS`.
THREAD_ROWS = 64
WORKER_ROWS = 2000
MAX_WORKERS = 2
PAGE_ROWS = 5000


class Progress(msgspec.Struct):
    """Every row up to `last_id` has its vectors, as long as none of `size` has been lost."""

    model: str
    last_id: int = 0
    size: int = 0


def embed_missing(
    index: Index, embedder: Embedder, pause: Callable[[], object] = lambda: None
) -> None:
    """Return when every row has its vectors. Call it after `upkeep.catch_up`."""
    progress = _progress(index, embedder)
    backlog, last_id = _missing(index, embedder, progress.last_id)
    if last_id == progress.last_id:
        return
    with ExitStack() as stack:
        encode: Encode = partial(encode_here, embedder, pause)
        is_apart = False
        while backlog:
            pause()
            index.unembedded = len(backlog)
            if len(backlog) > THREAD_ROWS and not is_apart:
                count = min(cores(), MAX_WORKERS, 1 + len(backlog) // WORKER_ROWS)
                pool = stack.enter_context(workers(count))
                encode, is_apart = partial(encode_in, pool, embedder), True
            _embed(index, embedder, backlog[-BATCH_ROWS:], encode)
            del backlog[-BATCH_ROWS:]
            newer, last_id = _missing(index, embedder, last_id)
            backlog += newer
    index.unembedded = 0
    if last_id - progress.last_id > THREAD_ROWS:
        done = Progress(embedder.identity, last_id, _size(index, embedder))
        write_atomically(index.folder / vector_file.PROGRESS_FILE, msgspec.json.encode(done))


def _progress(index: Index, embedder: Embedder) -> Progress:
    try:
        data = (index.folder / vector_file.PROGRESS_FILE).read_bytes()
        progress = msgspec.json.decode(data, type=Progress)
    except (OSError, ValueError, msgspec.DecodeError):
        return Progress(embedder.identity)
    is_true = progress.model == embedder.identity and progress.size <= _size(index, embedder)
    return progress if is_true else Progress(embedder.identity)


def _size(index: Index, embedder: Embedder) -> int:
    vectors = index.vectors(embedder)
    return vectors.size if vectors else 0


def _missing(index: Index, embedder: Embedder, after: int) -> tuple[list[int], int]:
    """The ids after `after` that have no vector, oldest first, and the last id that was seen."""
    ids: list[int] = []
    while page := index.rows.ids_after(ids[-1] if ids else after, PAGE_ROWS, embedded=True):
        ids += page
    vectors = index.vectors(embedder)
    if not ids or vectors is None:
        return ids, ids[-1] if ids else after
    present = vectors.keys(passages.key_of(after + 1)) >> passages.PART_BITS
    return np.setdiff1d(ids, present).tolist(), ids[-1]


def _embed(index: Index, embedder: Embedder, ids: Sequence[int], encode: Encode) -> None:
    found = [part for row in index.rows.get(ids) for part in row.passages()[:MAX_PASSAGES_PER_ROW]]
    if not found:
        return
    vectors = encode([passage.text for passage in found])
    path = vector_file.file_for(index.folder, embedder.identity)
    with file_lock(index.folder / vector_file.LOCK_FILE, LOCK_SECONDS):
        for other in set(vector_file.files_in(index.folder)) - {path}:
            other.unlink()
        # A row that was forgotten meanwhile must not come back as a vector.
        alive = {row.id for row in index.rows.get(ids)}
        kept = [at for at, passage in enumerate(found) if passage.row.id in alive]
        vector_file.append(path, [found[at] for at in kept], vectors[kept])
    index.vectors(embedder)  # so that no prompt has to take them in
