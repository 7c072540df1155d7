"""Reading a host's own SQLite database, which holds all of its sessions."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec

from foreword.core.events import Batch
from foreword.errors import ForewordError
from foreword.hosts import jsonl


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            yield database
    except sqlite3.Error as error:
        raise ForewordError(f"{path} cannot be read ({error}); close its host and retry") from None


def is_database(path: Path) -> bool:
    return jsonl.opening(path).startswith(b"SQLite format 3\0")


def has_tables(path: Path, *names: str) -> bool:
    with suppress(ForewordError), opened(path) as database:
        return set(names) <= {
            name for (name,) in database.execute("SELECT name FROM sqlite_master")
        }
    return False


def batches(
    path: Path,
    cursor: str,
    version: int,
    marks_of: Callable[[sqlite3.Connection], Iterable[tuple[str, int]]],
    read_since: Callable[[sqlite3.Connection, str, int, Batch], None],
) -> Iterator[Batch]:
    """Each session has a mark that rises as it grows. The cursor is the marks last seen."""
    seen: dict[str, int] = {}
    with suppress(msgspec.DecodeError):
        its_version, its_marks = msgspec.json.decode(cursor, type=tuple[int, dict[str, int]])
        seen = its_marks if its_version == version else {}
    with opened(path) as database:
        changed = [(key, mark) for key, mark in marks_of(database) if seen.get(key) != mark]
        batch = Batch([], "", 0)
        for session, mark in changed:
            since = seen.get(session, 0)
            read_since(database, session, since if since < mark else 0, batch)
            seen[session] = mark
            if batch.bytes_read >= jsonl.BATCH_BYTES or session == changed[-1][0]:
                batch.cursor = json.dumps([version, seen])
                yield batch
                batch = Batch([], "", 0)


def marks(
    table: str, column: str, session: str | None
) -> Callable[[sqlite3.Connection], Iterable[tuple[str, int]]]:
    """The highest `column` of one session, or of each."""
    only, values = ("WHERE session_id = ?", [session]) if session else ("", [])
    query = f"SELECT session_id, coalesce(max({column}), 0) FROM {table} {only} GROUP BY session_id"
    return lambda database: database.execute(query, values)
