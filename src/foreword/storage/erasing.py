"""Removing what is left of deleted rows from a SQLite file, and giving their space back.

SQLite zeroes a deleted row, but not the copies that it left behind when it moved the row between
pages. Only writing the table anew removes those.
"""

import sqlite3
from collections.abc import Callable
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from foreword.errors import ForewordError
from foreword.storage import engines, migrations
from foreword.storage.database import Database
from foreword.storage.locks import Busy

MEMORY_TABLES = ("memories", "memory_events", "remote_copies")
SHRINK_PAGES = 2000  # in one transaction


def note_deleted_history(database: Database) -> None:
    """Call this in the transaction that deletes, so that a crash cannot skip `finish`."""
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
    _rewrite(database, _memory_note(database), _rewrite_memory_tables)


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


def _rewrite_memory_tables(connection: Connection) -> None:
    """Emptying a table zeroes all of its pages."""
    copies = (
        f"CREATE TEMP TABLE kept AS SELECT * FROM {table}; DELETE FROM {table};"
        f"INSERT INTO {table} SELECT * FROM kept; DROP TABLE kept;"
        for table in MEMORY_TABLES
    )
    try:
        # Or else emptying a table would empty those that refer to it.
        _run_script(connection, f"PRAGMA foreign_keys=OFF; BEGIN IMMEDIATE; {''.join(copies)} END")
    finally:
        engines.driver(connection).rollback()
        connection.exec_driver_sql("PRAGMA foreign_keys=ON")


def _drop_copies(connection: Connection, path: Path) -> None:
    for backup in migrations.backups(path):
        backup.unlink()
    if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
        raise Busy(f"a long read keeps deleted text in {path}-wal; try again")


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
