"""The database: short transactions, one writer at a time, and every wait bounded."""

import os
import signal
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from foreword.core.runtime import Runtime
from foreword.errors import ForewordError
from foreword.storage import damage, engines, migrations
from foreword.storage.engines import REPAIR_WAIT_SECONDS, WAIT_SECONDS
from foreword.storage.locks import Busy, file_lock

FILE_NAME = "foreword.db"


class Store:
    """A SQLite file or a PostgreSQL database, at this release's schema."""

    def __init__(
        self, place: Path | str, *, read_only: bool = False, durable: bool = False
    ) -> None:
        """`place` is a file, or a `sqlite:` or `postgresql:` URL."""
        self.read_only = read_only
        self.path = place if isinstance(place, Path) else _file_in(place)
        self._writer = threading.Lock()
        if self.path is None:
            self.engine = engines.postgresql(make_url(str(place)))
        elif read_only:
            self.engine = engines.sqlite_read_only(self.path)
        else:
            self.engine = engines.sqlite(self.path, durable)
        try:
            self._prepare()
        except BaseException:
            self.engine.dispose()
            raise

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Never waits for a writer. Each statement sees what is committed when it starts."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            self._explain(error)
            raise

    @contextmanager
    def write(self, wait: float = WAIT_SECONDS) -> Iterator[Connection]:
        """One transaction. Raises `Busy` if it cannot begin within `wait` seconds."""
        with self._turn(wait) as connection, connection.begin():
            if self.path:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def shrink(self) -> None:
        """Give the space of deleted rows back, and empty the log, which has copies of them."""
        self._maintain("PRAGMA incremental_vacuum")

    def scrub(self) -> None:
        """Like `shrink`, but certain to leave no byte of a deleted row: it rewrites the file."""
        # Secure deletion zeroes a row, but not the copies left behind when pages were rebalanced.
        self._maintain("VACUUM")

    def owe_scrub(self) -> None:
        """Call this in a transaction that erases, so that a crash cannot skip the `scrub`."""
        self._debt.touch(mode=0o600)

    @property
    def owes_scrub(self) -> bool:
        return self._debt.exists()

    @property
    def _debt(self) -> Path:
        return Path(f"{self.path}.scrub")

    def close(self) -> None:
        self.engine.dispose()

    def _maintain(self, statement: str) -> None:
        if self.path is None:
            return
        with self._turn(WAIT_SECONDS) as connection:
            try:
                _driver(connection).executescript(statement)
            except sqlite3.Error as error:
                raise DBAPIError(statement, None, error) from None
            is_blocked = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            for backup in migrations.backups(self.path):
                backup.unlink()
            if is_blocked:
                raise Busy(f"a long read keeps deleted text in {self.path}-wal; try again")
            if statement == "VACUUM":
                self._debt.unlink(missing_ok=True)

    @contextmanager
    def _turn(self, wait: float) -> Iterator[Connection]:
        if self.read_only:
            raise ForewordError("the database is read-only here; run this outside the sandbox")
        if self.path is None:
            with self.read() as connection:
                yield connection
            return
        # Threads queue here, since SQLite's own waiting sleeps and polls.
        deadline = time.monotonic() + wait
        if not self._writer.acquire(timeout=max(wait, 0)):
            raise Busy("the database is busy with another write; try again")
        try:
            with self.read() as connection:
                driver = _driver(connection)
                driver.execute(f"PRAGMA busy_timeout={(deadline - time.monotonic()) * 1000:.0f}")
                try:
                    yield connection
                finally:
                    if not connection.invalidated:
                        driver.execute(f"PRAGMA busy_timeout={WAIT_SECONDS * 1000}")
        finally:
            self._writer.release()

    def _explain(self, error: DBAPIError) -> None:
        code = damage.code_of(error)
        if code == sqlite3.SQLITE_BUSY:
            raise Busy(f"{self.path} is locked by another process; try again") from None
        if code == sqlite3.SQLITE_FULL:
            raise ForewordError(f"the disk that holds {self.path} is full; free some") from None
        if code in damage.CODES:
            raise damage.Damaged(f"{self.path} is damaged; run `foreword doctor`") from None

    def _prepare(self) -> None:
        with self.read() as connection:
            found = migrations.revision(connection)
            if found == migrations.REVISIONS[-1]:
                if self.path and not self.read_only:  # one restored from a dump has no log
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL").all()
                return
            if self.read_only:
                self._stand_in(connection, found)
                return
        if self.path is None:
            migrations.upgrade(self.engine)
            return
        with file_lock(Path(f"{self.path}.lock"), REPAIR_WAIT_SECONDS), self.read() as connection:
            found = migrations.revision(connection)
            if found is None:
                engines.set_up_file(connection)
            elif found != migrations.REVISIONS[-1]:
                migrations.back_up(self.path, found)
            migrations.upgrade(self.engine)

    def _stand_in(self, connection: Connection, found: str | None) -> None:
        """Where nothing has been stored yet, an empty database in memory answers reads."""
        if found is not None or connection.exec_driver_sql("PRAGMA page_count").scalar():
            raise ForewordError("the database needs an upgrade; run this once outside the sandbox")
        migrations.create(connection)


class Database(Store):
    """The user's own database. When it is damaged, it is set aside and a new one takes over."""

    path: Path

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._inode: int | None = None
        self._is_abandoned = False
        path = runtime.home / FILE_NAME
        if not runtime.read_only:
            damage.finish_setting_aside(path, runtime.log)
        inode = damage.inode_of(path)
        try:
            super().__init__(path, read_only=runtime.read_only)
        except damage.Damaged:
            if runtime.read_only:
                raise
            damage.set_aside(path, inode, runtime.log)
            super().__init__(path)
        self._inode = damage.inode_of(path)

    def verify(self) -> None:
        """Read every page. Damage is dealt with as if a query had met it."""
        with self.read() as connection:
            if connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                self._abandon()

    @contextmanager
    def _turn(self, wait: float) -> Iterator[Connection]:
        with super()._turn(wait) as connection:
            if self._is_abandoned:
                raise damage.Damaged("the database is damaged and is being replaced; try again")
            if damage.inode_of(self.path) != self._inode:
                self._restart()
                raise ForewordError("the database was replaced while it was open; try again")
            yield connection

    def _explain(self, error: DBAPIError) -> None:
        if self._inode is not None and damage.code_of(error) in damage.CODES:
            self._abandon()
        super()._explain(error)

    def _abandon(self) -> None:
        if self.read_only:
            raise damage.Damaged(f"{self.path} is damaged; run `foreword doctor` outside a sandbox")
        self._is_abandoned = True
        damage.set_aside(self.path, self._inode, self._runtime.log)
        self._restart()
        raise damage.Damaged(
            f"the database was damaged and is kept in {damage.folder(self.path)}; try again"
        )

    def _restart(self) -> None:
        """Every part of a daemon may hold ids of the old database, so the next daemon goes on."""
        if self._runtime.is_daemon:
            os.kill(os.getpid(), signal.SIGTERM)


def _driver(connection: Connection) -> sqlite3.Connection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver


def _file_in(url: str) -> Path | None:
    try:
        parts = make_url(url)
    except (ArgumentError, ValueError):
        parts = None
    if parts and parts.get_backend_name() in ("postgresql", "postgres"):
        return None
    if (
        parts
        and parts.get_backend_name() == "sqlite"
        and parts.database not in (None, "", ":memory:")
    ):
        return Path(str(parts.database)).expanduser().absolute()
    raise ForewordError(
        "the database URL is not understood; use sqlite:///FILE or postgresql://USER@HOST/NAME"
    )
