"""Bringing a database to this release's schema. Alembic is imported only for an older one."""

import importlib
import pkgutil
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import Column, Connection, Engine, MetaData, String, Table, event, inspect, select

from foreword.core.paths import private_folder
from foreword.errors import ForewordError
from foreword.storage import engines, tables
from foreword.storage.locks import file_lock

# The scripts in `versions/`, oldest first. Each file's name starts with its revision.
REVISIONS = tuple(sorted(path.name[:4] for path in Path(__file__).parent.glob("versions/*_*.py")))
# Names the PostgreSQL lock under which replicas that start together take turns.
ADVISORY_LOCK = 0x666F7265

# The first schema's digests were taken before masking, and could confirm a guess at a secret.
_DROP_GUESSABLE = """
    PRAGMA secure_delete = ON;
    UPDATE messages SET digest = NULL WHERE instr(text, '[REDACTED]') OR instr(text, '[private]');
"""

_versions = Table(
    "alembic_version", MetaData(), Column("version_num", String(32), primary_key=True)
)


def schema() -> MetaData:
    for module in pkgutil.iter_modules(tables.__path__):
        importlib.import_module(f"{tables.__name__}.{module.name}")
    return tables.metadata


def revision(connection: Connection) -> str | None:
    """None for an empty database. A schema that this release does not know is refused."""
    if not inspect(connection).has_table(_versions.name):
        return None
    found: str | None = connection.scalar(select(_versions.c.version_num))
    if found is not None and found not in REVISIONS:
        raise ForewordError(
            f"the database was written by a newer Foreword (schema {found}) and is left as it is; "
            "upgrade Foreword"
        )
    return found


def create(connection: Connection) -> None:
    schema().create_all(connection)
    _versions.create(connection, checkfirst=True)
    connection.execute(_versions.insert().values(version_num=REVISIONS[-1]))


def stand_in(connection: Connection, found: str | None) -> None:
    """For a reader that cannot write. With nothing stored yet, an empty schema answers it."""
    if found == REVISIONS[-1]:
        return
    if found is not None or connection.exec_driver_sql("PRAGMA page_count").scalar():
        raise ForewordError("the database needs an upgrade; run this once outside the sandbox")
    create(connection)


def upgrade_file(connection: Connection, path: Path, found: str | None) -> None:
    if found is not None:
        # One that was restored from a dump has no write-ahead log.
        connection.exec_driver_sql("PRAGMA journal_mode=WAL").all()
    if found == REVISIONS[-1]:
        return
    with file_lock(Path(f"{path}.lock"), engines.REPAIR_WAIT_SECONDS):
        found = revision(connection)  # another process may have been first
        if found is None:
            engines.set_up_file(connection)
        elif found != REVISIONS[-1]:
            back_up(path, found)
        upgrade(connection.engine)


def upgrade(engine: Engine) -> None:
    """One transaction for each script, so that an interrupted upgrade goes on where it stopped."""
    with engine.connect() as connection:
        connection.detach()  # its settings and its lock must not reach the pool
        if engine.name == "sqlite":
            # A table is altered by copying and dropping it, which must not cascade.
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
            event.listen(connection, "begin", lambda it: it.exec_driver_sql("BEGIN IMMEDIATE"))
        else:
            connection.exec_driver_sql(f"SELECT pg_advisory_lock({ADVISORY_LOCK})")
        found = revision(connection)
        connection.commit()
        if found is None:
            with connection.begin():
                create(connection)
        elif found != REVISIONS[-1]:
            run_script(connection, REVISIONS[-1])


def run_script(connection: Connection, target: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, target)


def backups(path: Path) -> list[Path]:
    return sorted((path.parent / "backups").glob(f"{path.stem}-*.db"))


def back_up(path: Path, found: str) -> None:
    """Only the copy from before the latest upgrade is kept."""
    target = private_folder(path.parent / "backups") / f"{path.stem}-{found}.db"
    draft = target.with_name(f"{path.stem}-unfinished.db")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(draft)) as copy:
        source.backup(copy)
        if found == REVISIONS[0]:
            copy.executescript(_DROP_GUESSABLE)
    draft.replace(target)
    for older in set(backups(path)) - {target}:
        older.unlink()
