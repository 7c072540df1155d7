"""Emptying the outbox, in the background."""

import time
from contextlib import suppress
from typing import Any

from sqlalchemy import Row, Select, select, update

from foreword.core.request import Request
from foreword.core.runtime import Runtime
from foreword.memory.remote.client import REFUSALS, Api, RemoteError
from foreword.memory.remote.items import Item, is_current
from foreword.memory.remote.servers import Server, server_of
from foreword.storage.database import Database
from foreword.storage.tables.remote import remote_copies as copies

OWN_ID = "foreword_id"  # the tag by which a client knows its own copies
AREA = "remote outbox"
# An outage may last for days, but a memory that the server crashes on is given up.
MAX_CRASHES = 8
CRASH_RETRY_SECONDS = 10.0
NO_SUCH_ROUTE = (404, 405, 501)


def project_of(request: Request) -> str:
    return (
        str(request.workspace.git_folder or request.workspace.root)
        .encode(errors="replace")
        .decode()
    )


class Sender:
    """A key is never stored, so what waits goes out only once a caller has brought one."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._database = runtime.get(Database)
        self._callers: dict[tuple[Server, str], Request] = {}

    def meet(self, request: Request) -> None:
        """Take up what waits for this caller's key, the first time that it is seen."""
        with suppress(RemoteError):
            if (server_of(request), project_of(request)) not in self._callers:
                self.wake(request)

    def wake(self, request: Request) -> None:
        with suppress(RemoteError):  # a request with no key relies on an earlier caller's
            server, project = server_of(request), project_of(request)
            # A key that has been replaced is not used again.
            others = self._callers.copy().items()
            kept = {k: v for k, v in others if (k[0].api.url, k[1]) != (server.api.url, project)}
            self._callers = kept | {(server, project): request}
        self._runtime.background.submit("sending to the remote store", self._deliver_all)

    def tend(self) -> None:
        with self._database.read() as connection:
            due = [
                request
                for (server, project), request in self._callers.items()
                if server.rest_from_sending.is_over and connection.scalar(_next(server, project))
            ]
        if due:
            self.wake(due[0])

    def _deliver_all(self) -> None:
        for (server, project), caller in self._callers.items():
            while server.rest_from_sending.is_over and _still_wants(caller, server):
                self._runtime.background.checkpoint()
                if not self._deliver_next(server, project):
                    break

    def _deliver_next(self, server: Server, project: str) -> bool:
        # Taking the write lock also waits for the transaction that woke us.
        with self._database.write() as connection:
            if (row := connection.execute(_next(server, project)).first()) is None:
                return False
            this = update(copies).where(copies.c.memory == row.memory)
            in_doubt = row.in_doubt or row.body is not None
            connection.execute(this.values(server=server.api.url, in_doubt=in_doubt))
        found: dict[str, Any] = {}
        try:
            found = {"ids": _replace(server.api, row), "in_doubt": False}
            outcome: dict[str, Any] = {"body": None, "due_at": None}
            server.rest_from_sending.end()
            self._runtime.log.clear(AREA)
        except RemoteError as error:
            self._runtime.log.fault(AREA, error)
            outcome = _after_failure(server, row, error)
        with self._database.write() as connection:
            if found:
                connection.execute(this.values(found))
            # A memory that changed meanwhile stays due, and what was just added is replaced.
            connection.execute(this.where(copies.c.version == row.version).values(outcome))
        return True


def _still_wants(caller: Request, server: Server) -> bool:
    now = caller.at(caller.folder)
    with suppress(RemoteError):
        return now.settings.remote.enabled and server_of(now) is server
    return False


def _next(server: Server, project: str) -> Select[Any]:
    """A removal sends no text, so any project's caller may carry it."""
    return (
        select(copies)
        .where(copies.c.due_at <= time.time(), copies.c.server.in_((server.api.url, "")))
        .where((copies.c.project == project) | copies.c.body.is_(None))
        .order_by(copies.c.attempts, copies.c.due_at)
        .limit(1)
    )


def _after_failure(server: Server, row: Row[Any], error: RemoteError) -> dict[str, Any]:
    attempts = row.attempts + 1
    if error.status in REFUSALS or (error.status == 500 and attempts >= MAX_CRASHES):
        return {"attempts": attempts, "due_at": None, "refusal": str(error)}
    if error.status == 500:
        return {"attempts": attempts, "due_at": time.time() + CRASH_RETRY_SECONDS * 2**row.attempts}
    server.rest_from_sending.begin()
    return {"due_at": time.time()}  # to the back of the queue


def _replace(api: Api, row: Row[Any]) -> list[str]:
    """An edit is a removal and an add, since memserv's PUT would erase the repository's tag."""
    for id in {*row.ids, *(_unacknowledged(api, row) if row.in_doubt else ())}:
        try:
            api.delete(id)
        except RemoteError as error:
            if not (error.status == 403 and id == row.memory):  # a teammate's, which was pulled
                raise
    if row.body is None:
        return []
    body = {**row.body, "run_id": row.run}
    added = api.add(body)
    if added.memory_id is not None:
        if _stands_for(api.get(added.memory_id), body):
            return [added.memory_id]
        added = api.add({**body, "dedup": False})
    return [item.id for item in added.results]


def _unacknowledged(api: Api, row: Row[Any]) -> list[str]:
    """A server that cannot list is left to its own de-duplication."""
    try:
        items = [item for page in api.pages(run_id=row.run) for item in page]
    except RemoteError as error:
        if error.status not in NO_SUCH_ROUTE:
            raise
        return []
    return [item.id for item in items if item.tags.get(OWN_ID) == row.memory]


def _stands_for(earlier: Item, body: dict[str, Any]) -> bool:
    """memserv calls a text a repeat whatever repository the earlier one was about."""
    is_alike = all(earlier.tags.get(k) == body["metadata"].get(k) for k in ("repository", "shared"))
    return is_alike and is_current(earlier.tags)
