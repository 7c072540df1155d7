"""Reading a host's own SQLite database, which holds all of its sessions."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec

from foreword.core.events import Batch
from foreword.errors import ForewordError
from foreword.hosts.common import jsonl
from foreword.hosts.common.parser import BATCH_BYTES


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            yield database
    except sqlite3.Error as error:
        raise ForewordError(
            f"{path} cannot be read ({error}); close the program that uses it, and try again"
        ) from None


def is_database(path: Path) -> bool:
    return jsonl.opening(path).startswith(b"SQLite format 3\0")


def first_column(path: Path, query: str) -> set[str]:
    """Empty where the file or the table cannot be read."""
    with suppress(ForewordError), opened(path) as database:
        return {value for (value,) in database.execute(query)}
    return set()


def tables(path: Path) -> set[str]:
    return first_column(path, "SELECT name FROM sqlite_master")


def batches(
    path: Path,
    cursor: str,
    rising: tuple[str, str],
    only: str,
    read_since: Callable[[sqlite3.Connection, str, int, Batch], None],
) -> Iterator[Batch]:
    """Read what is new in each session, or in the `only` one.

    `rising` is a table and a column that rises as a session grows. The cursor holds the highest
    value seen for each session.
    """
    where, values = ("WHERE session_id = ?", [only]) if only else ("", [])
    query = f"SELECT session_id, coalesce(max({rising[1]}), 0) FROM {rising[0]} {where} GROUP BY 1"
    seen: dict[str, int] = {}
    with suppress(msgspec.DecodeError):
        seen = msgspec.json.decode(cursor, type=dict[str, int])
    with opened(path) as database:
        highest = database.execute(query, values)
        changed = [(session, latest) for session, latest in highest if seen.get(session) != latest]
        batch = Batch([], "", 0)
        for session, latest in changed:
            since = seen.get(session, 0)
            read_since(database, session, since if since < latest else 0, batch)
            seen[session] = latest
            if batch.bytes_read >= BATCH_BYTES or session == changed[-1][0]:
                batch.cursor = json.dumps(seen)
                yield batch
                batch = Batch([], "", 0)
