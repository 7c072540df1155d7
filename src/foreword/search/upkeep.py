"""Keeping an index level with its database. Any process may, under the index's lock."""

from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from foreword.core.processes import workers
from foreword.errors import ForewordError
from foreword.search import deletions
from foreword.search.deletions import Deletions
from foreword.search.index import TAIL_PASSAGES, Index
from foreword.search.source import Source
from foreword.search.words import shards
from foreword.search.words.shards import Shard, Shards
from foreword.storage.database import Store
from foreword.storage.locks import LONG_WAIT_SECONDS, file_lock

# More work than this is done in a worker, away from the daemon's interpreter lock.
THREAD_ROWS = 3000
THREAD_SHARDS = 2

Pause = Callable[[], object]


def catch_up(index: Index, pause: Pause | None = None, wait: float = LONG_WAIT_SECONDS) -> None:
    """Return when every row is searchable by words, and nothing is left of deleted ones.

    The daemon passes its `checkpoint` as `pause`; without one, all work is done in this process.
    Raises `Busy` if another is at it for longer than `wait` seconds.
    """
    if not index.is_verified:
        verify(index)
    if not _is_due(index):
        return
    with file_lock(index.folder / "words.lock", wait):
        if not _is_due(index):
            return
        try:
            _update(index, pause)
        except (OSError, ValueError) as error:  # tantivy raises the second for any failure
            index.is_verified = False
            cure = "check the disk's space and permissions"
            raise ForewordError(f"{index.folder} cannot be written ({error}); {cure}") from None
    index.words()


def mark_deleted(index: Index, ids: Iterable[int] | None = None) -> None:
    """Call this in the transaction that deletes rows: the next `catch_up` removes their bytes.

    Without `ids`, as when rows have moved to another scope, it goes through the whole index.
    """
    deletions.note(index.folder, ids)


def verify(index: Index) -> None:
    """Read the files, and have the index rebuilt if one is damaged or is of another database."""
    on_disk = index.words(fresh=False).segments
    if on_disk and not on_disk.version.is_intact():
        index.distrust(on_disk.version)
    for file in index.vector_files():
        last = file.last_checksum()
        if not index.store.read_only and last != index.checksums(last):
            mark_deleted(index)
    index.is_verified = True


def _is_due(index: Index) -> bool:
    words = index.words(limit=TAIL_PASSAGES)
    is_unusable = words.segments is None and (index.is_damaged or index.versions.stamp())
    return bool(
        is_unusable or words.tail.size >= TAIL_PASSAGES or deletions.read(index.folder).size
    )


def _update(index: Index, pause: Pause | None) -> None:
    if (deleted := deletions.read(index.folder)).size:
        with index.store.write():  # which waits until the deletions that were noted are committed
            pass
        gone = set(deleted.ids) - {row.id for row in index.rows.get(deleted.ids)}
        for file in index.vector_files():
            file.erase(gone)
    words = index.words(fresh=False)
    base = words.segments.version if words.segments else None
    after = words.segments.last_id if words.segments else 0
    is_much = (
        len(_outdated(base, deleted)) > THREAD_SHARDS
        or len(index.rows.ids_after(after, THREAD_ROWS)) == THREAD_ROWS
    )
    if pause and is_much and (database := index.store.path):
        with workers() as pool:
            pool.submit(
                _write_in_worker, index.home, database, index.source, base, deleted
            ).result()
    else:
        _write(index, base, deleted, pause or (lambda: None))
    if base is None:
        index.is_damaged = False
    if deleted.size:
        with index.store.write():
            deletions.clear(index.folder, deleted)


def _write_in_worker(
    home: Path, database: Path, source: Source, base: Shards | None, deleted: Deletions
) -> None:
    with closing(Store(database)) as store:
        _write(Index(home, store, source), base, deleted, lambda: None)


def _write(index: Index, base: Shards | None, deleted: Deletions, pause: Pause) -> None:
    if base is None or deleted.any_row:
        for file in index.vector_files():
            file.prune(index.checksums, pause)
    shards.write(index.versions, base, _outdated(base, deleted), index.rows, pause)


def _outdated(base: Shards | None, deleted: Deletions) -> list[Shard]:
    found = base.manifest if base else []
    starts = [0, *(shard.last_id for shard in found)]
    return [s for after, s in zip(starts, found, strict=False) if deleted.reach(after, s.last_id)]
