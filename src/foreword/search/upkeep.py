"""Keeping an index level with its database. Any process may, under the index's lock."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from foreword.core.paths import private_folder
from foreword.core.workers import workers
from foreword.errors import ForewordError
from foreword.search.index import TAIL_PASSAGES, Index
from foreword.search.source import Source
from foreword.search.vectors import vector_file
from foreword.search.words import files
from foreword.storage.database import Store
from foreword.storage.locks import file_lock

# More rows than this are indexed in a worker, away from the daemon's interpreter lock.
THREAD_ROWS = 3000
LOCK_SECONDS = 1800

Pause = Callable[[], object]


def catch_up(index: Index, pause: Pause | None = None, wait: float = LOCK_SECONDS) -> None:
    """Return when every row is searchable by words, and nothing is left of deleted ones.

    The daemon passes its `checkpoint` as `pause`; without one, all work is done in this process.
    Raises `Busy` if another is at it for longer than `wait` seconds.
    """
    if not index.is_verified:
        verify(index)
    if _first_to_write(index) is None:
        return
    with file_lock(index.folder / "words.lock", wait):
        if (after := _first_to_write(index)) is None:
            return
        place = index.store.path
        if pause and place and len(index.rows.ids_after(after, THREAD_ROWS)) == THREAD_ROWS:
            with workers() as pool:
                pool.submit(_write_apart, index.home, place, index.source, after).result()
        else:
            _write(index, after, pause or (lambda: None))
        if after == 0:
            index.is_damaged = False
    index.words()


def mark_deleted(index: Index) -> None:
    """Call this in the transaction that deletes rows: the next `catch_up` removes their bytes."""
    private_folder(index.folder)
    with _mark(index).open("ab") as file:
        file.write(b".")


def verify(index: Index) -> None:
    """Read the files, and have the index rebuilt if one is damaged or is of another database."""
    found = index.words(fresh=False).segments
    if found and not files.is_intact(index.folder / found.state.folder):
        index.distrust()
    for path in vector_file.files_in(index.folder):
        last = vector_file.last_checksum(path)
        if not index.store.read_only and last != _checksums(index, list(last)):
            mark_deleted(index)
    index.is_verified = True


def _mark(index: Index) -> Path:
    return index.folder / "stale"


def _deletions(index: Index) -> int:
    try:
        return _mark(index).stat().st_size
    except FileNotFoundError:
        return 0


def _first_to_write(index: Index) -> int | None:
    """The id after which rows are due on disk: 0 for a rebuild, None for nothing to do."""
    words = index.words(limit=TAIL_PASSAGES)
    is_outdated = words.segments is None and (index.folder / files.STATE_FILE).exists()
    if is_outdated or _deletions(index):
        return 0
    if words.tail.size < TAIL_PASSAGES:
        return None
    return words.segments.state.last_id if words.segments else 0


def _write_apart(home: Path, database: Path, source: Source, after: int) -> None:
    with closing(Store(database)) as store:
        _write(Index(home, store, source), after, lambda: None)


def _write(index: Index, after: int, pause: Pause) -> None:
    try:
        if after and (state := files.read_state(index.folder, index.rows)):
            files.extend(index.folder, state, index.rows, pause)
        else:
            _rebuild(index, pause)
    except (OSError, ValueError) as error:  # tantivy raises the second for any failure
        index.is_verified = False
        raise ForewordError(
            f"{index.folder} cannot be written ({error}); check the disk's space and permissions"
        ) from None


def _rebuild(index: Index, pause: Pause) -> None:
    """Tantivy keeps a deleted passage's terms until it happens to merge, so all is made anew."""
    if deletions := _deletions(index):
        with index.store.write():  # which waits until the deletions that were marked are committed
            pass
    with file_lock(index.folder / vector_file.LOCK_FILE, LOCK_SECONDS):
        (index.folder / vector_file.PROGRESS_FILE).unlink(missing_ok=True)
        for path in vector_file.files_in(index.folder):
            vector_file.prune(path, lambda keys: _checksums(index, keys), pause)
    files.build(index.folder, index.rows, pause)
    if deletions:
        with index.store.write():
            if _deletions(index) == deletions:
                _mark(index).unlink()


def _checksums(index: Index, keys: list[int]) -> dict[int, int]:
    return {key: found.checksum for key, found in index.passages(keys).items()}
