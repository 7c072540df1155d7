"""The database: short transactions, one writer at a time, and every wait bounded."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, make_url
from sqlalchemy.exc import DBAPIError

from foreword.core.log import Log
from foreword.errors import ForewordError
from foreword.storage import damage, engines, migrations
from foreword.storage.engines import WAIT_SECONDS
from foreword.storage.locks import Busy, file_lock

FILE_NAME = "foreword.db"


class Store:
    """A SQLite file or a PostgreSQL database, at this release's schema."""

    def __init__(
        self, place: Path | str, *, read_only: bool = False, durable: bool = False
    ) -> None:
        """`place` is a file, or a `sqlite:` or `postgresql:` URL."""
        self.read_only = read_only
        self.path = place if isinstance(place, Path) else engines.file_in(place)
        self._writing = threading.Lock()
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

    def open(self) -> None:
        """Called before each use. This class is open from the start."""

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Never waits for a writer. Each statement sees what is committed when it starts."""
        self.open()
        with self._connect() as connection:
            if self.path is None:  # a transaction costs two round trips, and prepared statements
                connection.execution_options(isolation_level="AUTOCOMMIT")
            yield connection

    @contextmanager
    def write(self, wait: float = WAIT_SECONDS) -> Iterator[Connection]:
        """One transaction. Raises `Busy` if it cannot begin within `wait` seconds."""
        with self.writer(wait) as connection, connection.begin():
            if self.path:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def writer(self, wait: float = WAIT_SECONDS) -> Iterator[Connection]:
        """A connection outside any transaction, while no other thread or process writes."""
        if self.read_only:
            raise ForewordError("the database is read-only here; run this outside the sandbox")
        self.open()
        if self.path is None:
            with self._connect() as connection:
                yield connection
            return
        # Threads queue here, since SQLite's own waiting sleeps and polls.
        deadline = time.monotonic() + wait
        if not self._writing.acquire(timeout=max(wait, 0)):
            raise Busy("the database is busy with another write; try again")
        try:
            # Before 3.51.3, SQLite could lose a commit that met another process's checkpoint.
            others = file_lock(Path(f"{self.path}.writer"), deadline - time.monotonic())
            with others, self._connect() as connection:
                driver = engines.driver(connection)
                driver.execute(f"PRAGMA busy_timeout={(deadline - time.monotonic()) * 1000:.0f}")
                try:
                    yield connection
                finally:
                    if not connection.invalidated:
                        driver.execute(f"PRAGMA busy_timeout={WAIT_SECONDS * 1000}")
        finally:
            self._writing.release()

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            self._explain(error)
            raise

    def _explain(self, error: DBAPIError) -> None:
        code = damage.code_of(error)
        if code == sqlite3.SQLITE_BUSY:
            raise Busy(f"{self.path} is locked by another process; try again") from None
        if code == sqlite3.SQLITE_FULL:
            raise ForewordError(
                f"the disk that holds {self.path} is full; free some space"
            ) from None
        if code in damage.CODES:
            raise damage.Damaged(f"{self.path} is damaged; run `foreword doctor`") from None

    def _prepare(self) -> None:
        with self._connect() as connection:
            found = migrations.revision(connection)
            if self.read_only:
                migrations.stand_in(connection, found)
            elif self.path:
                migrations.upgrade_file(connection, self.path, found)
        if self.path is None and found != migrations.REVISIONS[-1]:
            migrations.upgrade(self.engine)


class Database(Store):
    """The user's own database. When it is damaged, it is set aside and a new one takes over."""

    path: Path

    def __init__(
        self,
        home: Path,
        log: Log,
        read_only: bool = False,
        on_replaced: Callable[[], object] = lambda: None,
    ) -> None:
        """It is opened on first use, so that what can do without it works while it is broken."""
        self.path, self.read_only = home / FILE_NAME, read_only
        self._log = log
        self._on_replaced = on_replaced
        self._opening = threading.Lock()
        self._is_open = self._is_abandoned = False
        self._inode: int | None = None

    def open(self) -> None:
        if self._is_open:
            return
        with self._opening:
            if not self._is_open:
                self._open_or_replace()
                self._inode, self._is_open = damage.inode_of(self.path), True

    def close(self) -> None:
        if self._is_open:
            super().close()

    def _open_or_replace(self) -> None:
        if not self.read_only:
            damage.finish_setting_aside(self.path, self._log)
        inode = damage.inode_of(self.path)
        try:
            super().__init__(self.path, read_only=self.read_only)
        except damage.Damaged:
            if self.read_only:
                raise
            damage.set_aside(self.path, inode, self._log)
            super().__init__(self.path)

    def verify(self) -> None:
        """Read every page. Damage is dealt with as if a query had met it."""
        with self.read() as connection:
            if connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                self._abandon()

    @contextmanager
    def writer(self, wait: float = WAIT_SECONDS) -> Iterator[Connection]:
        with super().writer(wait) as connection:
            if self._is_abandoned:
                raise damage.Damaged("the database is damaged and is being replaced; try again")
            if damage.inode_of(self.path) != self._inode:
                self._on_replaced()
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
        damage.set_aside(self.path, self._inode, self._log)
        self._on_replaced()
        raise damage.Damaged(
            f"the database was damaged and is kept in {damage.folder(self.path)}; try again"
        )
