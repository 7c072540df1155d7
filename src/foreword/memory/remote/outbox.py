"""Noting what the server is owed, in the same transaction that changes a memory."""

import time
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, insert, select, update

from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history import projects
from foreword.memory.remote.client import RemoteError
from foreword.memory.remote.recall import LABEL_PREFIX
from foreword.memory.remote.sender import OWN_ID, Sender, project_of
from foreword.memory.remote.servers import server_of, url_of
from foreword.storage.tables.remote import remote_copies as copies
from foreword.text.dates import format_time


def send(
    request: Request,
    connection: Connection,
    uid: str,
    text: str,
    *,
    repository: str | None,
    created_at: float,
    source: str,
    session: str = "",
    host: str = "",
) -> None:
    """Queue a new or edited memory. `repository` is its project's key, or None if it is global."""
    if not (request.settings.remote.enabled and _speaks_for(request, repository)):
        withdraw(request, connection, uid)  # the server's copy is out of date all the same
        return
    if connection.scalar(select(copies.c.memory).where(copies.c.memory == uid)) is None:
        note_copy(request, connection, uid, _url_if_known(request), [], session)
    tags: dict[str, object] = {
        "source": source,
        "confidence": "high" if source == "user" else "medium",
        "review_status": "approved" if source == "user" else "unreviewed",
        "created_at": format_time(created_at),
        OWN_ID: uid,
    }
    if repository:
        # Only a repository that others can clone has a team.
        is_shared = repository == request.workspace.remote and not repository.startswith("/")
        tags |= {"repository": repository, "shared": is_shared}
    agent = f"{host}:hook" if host else "foreword"
    body = {"content": request.redact(text), "agent_id": agent, "metadata": tags}
    _queue(request, connection, uid, body)


def withdraw(request: Request, connection: Connection, uid: str) -> None:
    """Queue the removal of a memory's copy, if it has one. Text that was not sent never will be."""
    _queue(request, connection, uid, None)


def forget(request: Request, label: str) -> None:
    """Delete a memory that was recalled from the server, and is not stored here."""
    if not request.settings.remote.enabled:
        raise ForewordError(f"{label} is on a server; set remote.enabled to reach it")
    try:
        was_there = server_of(request).api.delete(label.removeprefix(LABEL_PREFIX))
    except RemoteError as error:
        if error.status == 403:
            raise ForewordError(f"{label} is another user's; ask them to forget it") from None
        raise
    if not was_there:
        raise ForewordError(f"the server has no memory {label}; check the id")


def retry_refused(request: Request, connection: Connection) -> int:
    again = update(copies).values(due_at=time.time(), attempts=0, refusal=None)
    request.runtime.get(Sender).wake(request)
    return connection.execute(again.where(copies.c.refusal.is_not(None))).rowcount


def note_copy(
    request: Request, connection: Connection, uid: str, url: str, ids: list[str], session: str = ""
) -> None:
    """Record that the server at `url` knows a memory by these ids."""
    row = {"memory": uid, "server": url, "project": project_of(request), "run": session or uid}
    connection.execute(insert(copies).values(**row, ids=ids, in_doubt=False, version=0, attempts=0))


def _queue(request: Request, connection: Connection, uid: str, body: dict[str, Any] | None) -> None:
    change = update(copies).where(copies.c.memory == uid)
    change = change.values(body=body, project=project_of(request), version=copies.c.version + 1)
    queued = connection.execute(change.values(due_at=time.time(), attempts=0, refusal=None))
    if queued.rowcount and request.settings.remote.enabled:
        request.runtime.get(Sender).wake(request)


def _speaks_for(request: Request, repository: str | None) -> bool:
    """One project's switch must not send the memories of another, as the page can edit those."""
    if repository is None:
        return True
    project = projects.find(request)
    without_compartment = repository.partition("#")[0]
    return project is not None and project.key.partition("#")[0] == without_compartment


def _url_if_known(request: Request) -> str:
    with suppress(RemoteError):
        return url_of(request)
    return ""
