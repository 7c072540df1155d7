"""Sending what waits in the outbox, in the background."""

import time
from contextlib import suppress
from typing import Any, NamedTuple

from sqlalchemy import Row, Select, select, update

from foreword.core.http import Backoff
from foreword.core.log import Log
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler
from foreword.memory.memserv import OWN_ID, Item
from foreword.storage.database import Database
from foreword.storage.tables.remote import remote_copies as copies
from foreword.team.client.api import Client, RemoteError, client_of
from foreword.text.cutting import valid

AREA = "remote outbox"
# These are about the one request. Any other failure is about the server, and may pass.
REFUSALS = (400, 403, 409, 413, 422)
NO_SUCH_ROUTE = (404, 405, 501)
# An outage may last for days, but a memory that the server crashes on is given up.
MAX_CRASHES = 8
CRASH_BACKOFF = Backoff(first=10, factor=2, longest=3600)

_DECIDING_TAGS = ("repository", "shared", "expires_at")


class _Caller(NamedTuple):
    client: Client
    project: str
    request: Request


def project_of(request: Request) -> str:
    return valid(str(request.workspace.git_folder or request.workspace.root))


class Sender:
    """A key is never stored, so what waits goes out only once a caller has brought one."""

    def __init__(self, log: Log, scheduler: Scheduler, database: Database) -> None:
        self._log = log
        self._scheduler = scheduler
        self._database = database
        self._callers: dict[tuple[str, str], _Caller] = {}  # the latest, by URL and project

    def on_hook(self, request: Request) -> None:
        """Take up what waits for this caller's key, the first time that it is seen."""
        if self._register(request):
            self._submit()

    def wake(self, request: Request) -> None:
        self._register(request)  # a request with no key relies on an earlier caller's
        self._submit()

    def maintain(self) -> None:
        with self._database.read() as connection:
            for caller in list(self._callers.values()):
                if caller.client.send_cooldown.is_over and connection.scalar(_next(caller)):
                    self._submit()

    def _register(self, request: Request) -> bool:
        """Whether the request has brought a key that is new to its project."""
        try:
            caller = _Caller(client_of(request), project_of(request), request)
        except RemoteError:
            return False
        earlier = self._callers.get((caller.client.url, caller.project))
        self._callers[caller.client.url, caller.project] = caller
        return earlier is None or earlier.client is not caller.client

    def _submit(self) -> None:
        self._scheduler.soon("sending to the remote store", self._send_all)

    def _send_all(self) -> None:
        for caller in list(self._callers.values()):
            while caller.client.send_cooldown.is_over and (current := _refreshed(caller)):
                self._scheduler.checkpoint()
                if not self._send_next(current):
                    break

    def _send_next(self, caller: _Caller) -> bool:
        # Taking the write lock also waits for the transaction that woke us.
        with self._database.write() as connection:
            if (row := connection.execute(_next(caller)).first()) is None:
                return False
            this = update(copies).where(copies.c.memory == row.memory)
            in_doubt = row.in_doubt or row.body is not None
            connection.execute(this.values(server=caller.client.url, in_doubt=in_doubt))
        ids = None
        area = f"{AREA} of {caller.project}"  # projects may have different servers
        outcome: dict[str, Any] = {"body": None, "due_at": None}
        try:
            # An edit is a removal and an add, since memserv's PUT would erase the tags.
            if _remove(caller, row):
                ids = _add(caller, row) if row.body else []
            else:
                outcome = {"attempts": row.attempts + 1}
            caller.client.send_cooldown.reset()
            self._log.clear(area)
        except RemoteError as error:
            self._log.fault(area, error)
            outcome = _after_failure(caller.client, row, error)
        with self._database.write() as connection:
            if ids is not None:
                connection.execute(this.values(ids=ids, in_doubt=False))
            # A memory that changed meanwhile stays due, and what was just added is replaced.
            connection.execute(this.where(copies.c.version == row.version).values(outcome))
        return True


def _refreshed(caller: _Caller) -> _Caller | None:
    """With the settings as they are now, if those still name its server."""
    request = caller.request.at(caller.request.folder)
    with suppress(RemoteError):
        if request.settings.remote.enabled and client_of(request) is caller.client:
            return caller._replace(request=request)
    return None


def _next(caller: _Caller) -> Select[Any]:
    """A removal sends no text, so any project's caller may make the first try."""
    is_new_removal = copies.c.body.is_(None) & (copies.c.attempts == 0)
    return (
        select(copies)
        .where(copies.c.due_at <= time.time(), copies.c.server.in_((caller.client.url, "")))
        .where((copies.c.project == caller.project) | is_new_removal)
        .order_by(copies.c.attempts, copies.c.due_at)
        .limit(1)
    )


def _after_failure(client: Client, row: Row[Any], error: RemoteError) -> dict[str, Any]:
    attempts = row.attempts + 1
    if error.status in REFUSALS or (error.status == 500 and attempts >= MAX_CRASHES):
        return {"attempts": attempts, "due_at": None, "refusal": str(error)}
    if error.status == 500:
        return {"attempts": attempts, "due_at": time.time() + CRASH_BACKOFF.seconds(row.attempts)}
    client.send_cooldown.start()
    return {"due_at": time.time()}  # to the back of the queue


def _remove(caller: _Caller, row: Row[Any]) -> bool:
    """Whether the server's copies are known to be gone.

    Another project's key may be another user's, to whom a private copy looks as if it were gone.
    """
    is_own = row.project == caller.project
    ids = {*row.ids, *(_unacknowledged(caller.client, row) if row.in_doubt else ())}
    deleted_all = bool(ids) or not row.in_doubt
    for id in ids:
        try:
            deleted_all &= caller.client.delete(id)
        except RemoteError as error:
            was_imported = id == row.memory  # and so may be a teammate's
            if error.status != 403 or (is_own and not was_imported):
                raise
            deleted_all = False
    return is_own or deleted_all


def _add(caller: _Caller, row: Row[Any]) -> list[str]:
    """Redacted again, since the user may have added a pattern while it waited."""
    body = {**row.body, "content": caller.request.redact(row.body["content"]), "run_id": row.run}
    added = caller.client.add(body)
    if added.memory_id is not None:
        if _stands_for(caller.client.get(added.memory_id), body):
            return [added.memory_id]
        added = caller.client.add({**body, "dedup": False})
    return [item.id for item in added.results]


def _unacknowledged(client: Client, row: Row[Any]) -> list[str]:
    """A server that cannot list is left to its own de-duplication."""
    try:
        items = [item for page in client.pages(run_id=row.run) for item in page]
    except RemoteError as error:
        if error.status not in NO_SUCH_ROUTE:
            raise
        return []
    return [item.id for item in items if item.tags.get(OWN_ID) == row.memory]


def _stands_for(earlier: Item, body: dict[str, Any]) -> bool:
    """memserv calls a text a repeat whatever repository the earlier one was about."""
    is_alike = all(earlier.tags.get(k) == body["metadata"].get(k) for k in _DECIDING_TAGS)
    return is_alike and earlier.is_current
