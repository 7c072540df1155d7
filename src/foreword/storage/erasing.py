"""Removing what is left of deleted rows from a SQLite file, and giving their space back.

SQLite zeroes a deleted row, but not the copies that it left behind when it moved the row between
neighbouring pages. Those go when their page is freed, and so when its rows are written anew.
"""

import sqlite3
import sys
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from sqlalchemy import Connection, select
from sqlalchemy.exc import DBAPIError

from foreword.errors import ForewordError
from foreword.storage import engines, migrations
from foreword.storage.database import Database
from foreword.storage.locks import Busy
from foreword.storage.tables.context import injected_quotes
from foreword.storage.tables.history import messages

MEMORY_TABLES = ("memories", "memory_events", "remote_copies")
SHRINK_PAGES = 2000  # in one transaction
# On either side of a deleted message. Even the shortest messages fill several pages with so many.
NEIGHBOURS = 300
# Up to this size, or with so many messages deleted, the whole file is written anew at once.
SMALL_FILE_BYTES = 16_000_000
MANY_MESSAGES = 20_000

_REINSERT = """
    CREATE TEMP TABLE kept AS SELECT * FROM {table} {where};
    DELETE FROM {table} {where};
    INSERT INTO {table} SELECT * FROM kept;
    DROP TABLE kept;
"""
# That moves rows, and those beside them, and would leave new copies far from their rows. So their
# text is zeroed meanwhile, and their detail, which quotes questions and lists of tasks. A value of
# the same size is overwritten where it lies.
_WITHOUT_TEXT = """
    CREATE TEMP TABLE texts (id INTEGER PRIMARY KEY, text, detail);
    INSERT INTO texts SELECT id, text, detail FROM messages {where};
    UPDATE messages SET
        text = zeroblob(length(CAST(text AS BLOB))),
        detail = zeroblob(length(CAST(detail AS BLOB)))
        {where};
    {script}
    UPDATE messages SET
        (text, detail) = (SELECT text, detail FROM texts WHERE texts.id = messages.id)
        {where};
    DROP TABLE texts;
"""


def note_deleted_history(database: Database) -> None:
    """Call this in the transaction that deletes, so that a crash cannot skip the erasing."""
    _history_note(database).touch(mode=0o600)


def note_deleted_memory(database: Database) -> None:
    """The same, where only the few small tables of memories need to be written anew."""
    _memory_note(database).touch(mode=0o600)


def is_unfinished(database: Database) -> bool:
    return _history_note(database).exists() or _memory_note(database).exists()


def finish(database: Database) -> None:
    """Return when no byte of the noted deletions is left in the file, its log or its backup."""
    try:
        _rewrite(database, _history_note(database), _vacuum)
    except ForewordError:
        shrink(database)  # a disk too full for a second copy needs the space most
        raise
    erase_memories(database)


def erase_memories(database: Database) -> None:
    script = "".join(_REINSERT.format(table=table, where="") for table in MEMORY_TABLES)
    _rewrite(database, _memory_note(database), lambda connection: _transact(connection, script))


def erase_messages(database: Database, ids: list[int]) -> None:
    """Like `finish` for the text of these deleted messages, at a cost that grows only with them.

    In a large file, copies of other columns, such as paths, are left to the next daemon's `finish`.
    """
    if database.path.stat().st_size <= SMALL_FILE_BYTES or len(ids) > MANY_MESSAGES:
        finish(database)
        return
    with database.writer() as connection:
        near = _near(connection, ids, NEIGHBOURS)
        wider = _near(connection, ids, 2 * NEIGHBOURS)
        script = _REINSERT.format(table=messages.name, where=near)
        _transact(connection, _WITHOUT_TEXT.format(script=script, where=wider))
        _transact(connection, _REINSERT.format(table=injected_quotes.name, where=""))
    erase_memories(database)
    shrink(database)


def shrink(database: Database, pause: Callable[[], object] = lambda: None) -> None:
    """Give free pages back, a few at a time, so that other writers get their turns."""
    with database.read() as connection:
        free = connection.exec_driver_sql("PRAGMA freelist_count").scalar_one()
    for _ in range(0, free, SHRINK_PAGES):
        pause()
        with database.writer() as connection:
            _run_script(connection, f"PRAGMA incremental_vacuum({SHRINK_PAGES})")
    with database.writer() as connection:
        _drop_copies(connection, database.path)


def _rewrite(database: Database, note: Path, how: Callable[[Connection], None]) -> None:
    if note.exists():
        with database.writer() as connection:
            how(connection)
            _drop_copies(connection, database.path)
            note.unlink(missing_ok=True)


def _vacuum(connection: Connection) -> None:
    connection.exec_driver_sql("VACUUM")


def _near(connection: Connection, ids: list[int], count: int) -> str:
    """A WHERE clause for the messages that lie within `count` others of some of `ids`."""
    id = messages.c.id
    spans: list[tuple[int, int]] = []
    for _, run in groupby(sorted(ids), key=lambda deleted: deleted // count):
        near = list(run)
        before = select(id).where(id < near[0]).order_by(id.desc()).offset(count)
        after = select(id).where(id > near[-1]).order_by(id).offset(count)
        first = connection.scalar(before.limit(1)) or 0
        if spans and first <= spans[-1][1]:
            first = spans.pop()[0]
        spans.append((first, connection.scalar(after.limit(1)) or sys.maxsize))
    runs = ", ".join(map(str, spans or [(0, 0)]))
    inside = f"(VALUES {runs}) CROSS JOIN messages ON id BETWEEN column1 AND column2"
    return f"WHERE id IN (SELECT id FROM {inside})"


def _transact(connection: Connection, script: str) -> None:
    try:
        # Or else emptying a table would empty those that refer to it.
        _run_script(connection, f"PRAGMA foreign_keys=OFF; BEGIN IMMEDIATE; {script} END")
    finally:
        engines.driver(connection).rollback()
        connection.exec_driver_sql("PRAGMA foreign_keys=ON")


def _drop_copies(connection: Connection, path: Path) -> None:
    for backup in migrations.backups(path):
        backup.unlink()
    if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
        raise Busy(
            f"deleted text is still in {path}-wal, since another process is reading it; try again"
        )


def _run_script(connection: Connection, script: str) -> None:
    """Unlike `execute`, it runs a statement that returns no columns to its end."""
    try:
        engines.driver(connection).executescript(script)
    except sqlite3.Error as error:
        raise DBAPIError(script, None, error) from None


def _history_note(database: Database) -> Path:
    return Path(f"{database.path}.scrub")


def _memory_note(database: Database) -> Path:
    return Path(f"{database.path}.scrub-memories")
