"""Copying what can still be read of a damaged SQLite database into a new one."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Integer, Table, literal_column, select
from sqlalchemy.exc import DBAPIError

from foreword.errors import ForewordError
from foreword.storage import engines, migrations

BATCH_ROWS = 500
MAX_ROW_ID = 2**48
# Without these cursors, transcripts are read again and bring back what was lost.
LEFT_BEHIND = ("transcripts",)


def salvage(damaged: Path, target: Path) -> bool:
    """Whether `target` was made. The damaged file is only read."""
    old, new = engines.sqlite_read_only(damaged), engines.sqlite(target, durable=True)
    try:
        with old.connect() as source, new.connect() as copy:
            if migrations.revision(source) != migrations.REVISIONS[-1]:
                return False
            engines.set_up_file(copy)
            copy.exec_driver_sql("PRAGMA foreign_keys=OFF")
            copy.exec_driver_sql("BEGIN")
            migrations.create(copy)
            for table in migrations.schema().sorted_tables:
                if table.name not in LEFT_BEHIND:
                    for rows in _readable(source, table):
                        copy.execute(table.insert().prefix_with("OR IGNORE"), rows)
                    _drop_orphans(copy, table)
            _keep_counters(source, copy)
            copy.commit()
        return True
    except (DBAPIError, ForewordError):
        return False
    finally:
        old.dispose()
        new.dispose()


def _readable(source: Connection, table: Table) -> Iterator[list[dict[str, Any]]]:
    """Where a page cannot be read, it leaps ahead, twice as far each time."""
    row_id = literal_column("rowid", Integer)
    query = select(row_id.label("row_id"), table).order_by(row_id)
    after, leap, limit = 0, 1, BATCH_ROWS
    while after < MAX_ROW_ID:
        try:
            rows = source.execute(query.where(row_id > after).limit(limit)).all()
        except (DBAPIError, ValueError, TypeError):
            if limit == 1:
                after, leap = after + leap, leap * 2
            limit = max(1, limit // 2)
            continue
        if not rows:
            return
        yield [dict(zip(table.c.keys(), row[1:], strict=True)) for row in rows]
        after, leap, limit = max(after + 1, rows[-1][0]), 1, min(BATCH_ROWS, limit * 2)


def _drop_orphans(copy: Connection, table: Table) -> None:
    for key in table.foreign_keys:
        parents = select(key.column).correlate(None)
        is_orphan = key.parent.is_not(None) & key.parent.not_in(parents)
        if key.ondelete == "SET NULL":
            copy.execute(table.update().where(is_orphan).values({key.parent: None}))
        else:
            copy.execute(table.delete().where(is_orphan))


def _keep_counters(source: Connection, copy: Connection) -> None:
    """The ids of lost rows must not be given out again, since cursors have passed them."""
    with suppress(DBAPIError):
        for name, last in source.exec_driver_sql("SELECT name, seq FROM sqlite_sequence").all():
            copy.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (name,))
            copy.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", (name, last))
