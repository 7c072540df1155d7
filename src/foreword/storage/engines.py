"""How connections to SQLite and PostgreSQL are set up."""

import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, StaticPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from foreword.core.paths import private_folder
from foreword.errors import ForewordError

WAIT_SECONDS = 10
REPAIR_WAIT_SECONDS = 300  # for another process that is upgrading or salvaging the file
MAX_WAL_BYTES = 8_000_000
CONNECT_SECONDS = 10

_PRAGMAS = (
    "foreign_keys=ON",
    "fullfsync=ON",  # on macOS a plain fsync leaves the data in the drive's cache
    "secure_delete=ON",
    f"journal_size_limit={MAX_WAL_BYTES}",
)


def sqlite(path: Path, durable: bool) -> Engine:
    """Any commit survives a crash of the process; a `durable` one survives a power cut too."""
    private_folder(path.parent)
    if not path.exists():
        path.touch(mode=0o600)  # SQLite gives its other files the mode of this one
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": WAIT_SECONDS, "isolation_level": None},
        hide_parameters=True,
        max_overflow=-1,
        pool_use_lifo=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        for pragma in (*_PRAGMAS, f"synchronous={'FULL' if durable else 'NORMAL'}"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def set_up_file(connection: Connection) -> None:
    """What a new file keeps for good. The first of these must come before anything is written."""
    connection.exec_driver_sql("PRAGMA auto_vacuum=INCREMENTAL")
    connection.exec_driver_sql("PRAGMA journal_mode=WAL").all()


def sqlite_read_only(path: Path) -> Engine:
    """Creates no file. Where there is no database yet, it reads an empty one in memory."""

    def connect() -> sqlite3.Connection:
        has_log = Path(f"{path}-wal").exists()
        is_shared = has_log and Path(f"{path}-shm").exists()
        if not path.exists() or not path.stat().st_size:
            address = ":memory:"
        elif is_shared:
            address = f"{path.as_uri()}?mode=ro"
        else:  # no one has it open, and SQLite would create files to coordinate with them
            address = f"{path.as_uri()}?mode=ro&{'vfs=unix-none' if has_log else 'immutable=1'}"
        connection = sqlite3.connect(
            address, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        if not is_shared:
            connection.execute("PRAGMA locking_mode=EXCLUSIVE")  # the log's index stays in memory
        return connection

    return create_engine("sqlite://", creator=connect, poolclass=StaticPool, hide_parameters=True)


def postgresql(url: URL) -> Engine:
    defaults = {} if "connect_timeout" in url.query else {"connect_timeout": CONNECT_SECONDS}
    return create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args=defaults,
        hide_parameters=True,
        pool_pre_ping=True,
        pool_size=10,
        pool_timeout=WAIT_SECONDS,
    )


def driver(connection: Connection) -> sqlite3.Connection:
    found = connection.connection.driver_connection
    assert isinstance(found, sqlite3.Connection)
    return found


def file_in(url: str) -> Path | None:
    """The file that a `sqlite:` URL names; None for PostgreSQL."""
    with suppress(ArgumentError, ValueError):
        parts = make_url(url)
        if parts.get_backend_name() in ("postgresql", "postgres"):
            return None
        if parts.get_backend_name() == "sqlite" and parts.database not in (None, "", ":memory:"):
            return Path(str(parts.database)).expanduser().absolute()
    raise ForewordError(
        "the database URL is not understood; use sqlite:///FILE or postgresql://USER@HOST/NAME"
    )
