"""Where the server keeps its data: never in the user's own database."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, event, func, select
from sqlalchemy.exc import DBAPIError

from foreword.errors import ForewordError
from foreword.storage import database
from foreword.storage.database import Store

WRITER_LOCK = 0x666F7265_77726974  # any number that no other program on the database uses
# A replica that freezes while it holds the lock is cut off, so that the others can write.
_BEGIN_WRITING = select(
    func.set_config("lock_timeout", "30s", True),
    func.set_config("idle_in_transaction_session_timeout", "20s", True),
    func.pg_advisory_xact_lock(WRITER_LOCK),
)
_SET_UP = (
    # Without this, the graph is searched first and filtered afterwards, which can leave nothing.
    "SET hnsw.iterative_scan = relaxed_order;"
    # Whether the graph pays depends on how many memories this very user has.
    "SET plan_cache_mode = force_custom_plan"
)


def open_store(home: Path, env: Mapping[str, str]) -> Store:
    try:
        store = Store(
            env.get("FOREWORD_DATABASE_URL") or home / "server" / "server.db", durable=True
        )
    except DBAPIError as error:
        raise ForewordError(
            f"the database cannot be opened ({cause_of(error)}); check FOREWORD_DATABASE_URL"
        ) from None
    if store.path and store.path.resolve() == (home / database.FILE_NAME).resolve():
        store.close()
        raise ForewordError("FOREWORD_DATABASE_URL names your own database; name another file")
    if store.path is None:
        event.listen(store.engine, "connect", _set_up)
        store.engine.dispose()  # the connection that checked the schema
    return store


def _set_up(connection: Any, _: object) -> None:
    connection.execute(_SET_UP)
    connection.commit()


def cause_of(error: DBAPIError) -> str:
    return str(error.orig).strip().partition("\n")[0]


@contextmanager
def writing(store: Store) -> Iterator[Connection]:
    """One writer at a time on either database, across replicas.

    So an add that arrives twice is stored once, and ids commit in the order that indexes need.
    """
    with store.write() as connection:
        if store.path is None:
            connection.execute(_BEGIN_WRITING)
        yield connection
