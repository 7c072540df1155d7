"""Keeping an index level with its database. Any process may, under the index's lock."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from foreword.core.paths import private_folder
from foreword.core.workers import workers
from foreword.search import records, segments
from foreword.search.index import TAIL_PASSAGES, Index
from foreword.search.segments import Unreadable
from foreword.search.source import Source
from foreword.storage.database import Store
from foreword.storage.locks import file_lock

# More rows than this are indexed in a worker, away from the daemon's interpreter lock.
THREAD_ROWS = 3000
LOCK_SECONDS = 600

Pause = Callable[[], object]


def catch_up(index: Index, pause: Pause | None = None) -> None:
    """Return when every row is searchable by words, and nothing is left of deleted ones.

    The daemon passes its `checkpoint` as `pause`; without one, all work is done in this process.
    """
    words = index.words(limit=TAIL_PASSAGES)
    is_outdated = words.segments is None and (index.folder / segments.STATE_FILE).exists()
    if words.tail.size < TAIL_PASSAGES and not is_outdated and not _mark(index).exists():
        return
    start = 0 if words.segments is None or _mark(index).exists() else words.segments.state.last_id
    if pause and index.store.path and len(index.rows.ids_after(start, THREAD_ROWS)) == THREAD_ROWS:
        with workers() as pool:
            home = index.folder.parents[1]
            pool.submit(
                _write_apart, home, index.store.path, index.source, index.is_damaged
            ).result()
    else:
        _write(index, pause or (lambda: None))
    index.is_damaged = False
    index.words()


def mark_deleted(index: Index) -> None:
    """Call this in the transaction that deletes rows: the next `catch_up` removes their bytes."""
    private_folder(index.folder)
    _mark(index).touch()


def verify(index: Index) -> None:
    """Read every file, and mark the index for a rebuild if one is damaged."""
    found = index.words(fresh=False).segments
    if found and not segments.is_intact(index.folder / found.state.folder):
        index.distrust()


def _mark(index: Index) -> Path:
    return index.folder / "stale"


def _write_apart(home: Path, database: Path, source: Source, is_damaged: bool) -> None:
    index = Index(home, Store(database), source)
    index.is_damaged = is_damaged
    _write(index, lambda: None)
    index.store.close()


def _write(index: Index, pause: Pause) -> None:
    with file_lock(index.folder / "words.lock", LOCK_SECONDS):
        state = segments.read_state(index.folder, index.rows)
        if state and not index.is_damaged and not _mark(index).exists():
            with suppress(Unreadable), segments.Guard(index.distrust):
                segments.extend(index.folder, state, index.rows, pause)
                return
        _rebuild(index, pause)


def _rebuild(index: Index, pause: Pause) -> None:
    """Tantivy keeps a deleted passage's terms until it happens to merge, so all is made anew."""
    mark_deleted(index)
    # No deletion is half done while this holds, and one that comes later leaves a later mark.
    with index.store.write():
        marked = _mark(index).stat().st_mtime_ns
    segments.build(index.folder, index.rows, pause)
    with file_lock(index.folder / records.LOCK_FILE, LOCK_SECONDS):
        (index.folder / records.PROGRESS_FILE).unlink(missing_ok=True)
        for path in records.files_in(index.folder):
            records.prune(path, lambda keys: _checksums(index, keys, pause))
    if _mark(index).stat().st_mtime_ns == marked:
        _mark(index).unlink()


def _checksums(index: Index, keys: list[int], pause: Pause) -> dict[int, int]:
    pause()
    return {key: records.text_checksum(found) for key, found in index.passages(keys).items()}
