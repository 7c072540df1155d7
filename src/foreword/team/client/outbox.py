"""Queueing changes for the server, in the same transaction that changes a memory."""

import time
from contextlib import suppress

from sqlalchemy import Connection, Update, insert, select, update

from foreword.core.request import Request
from foreword.history import projects
from foreword.history.projects import Projects
from foreword.memory.memserv import OWN_ID
from foreword.memory.records import Memory
from foreword.storage.tables.history import sessions
from foreword.storage.tables.remote import remote_copies as copies
from foreword.team.client.api import RemoteError, url_of
from foreword.team.client.sender import Sender, project_of
from foreword.text.dates import format_time


class Outbox:
    def __init__(self, projects: Projects, sender: Sender) -> None:
        self._projects = projects
        self._sender = sender

    def publish(self, request: Request, connection: Connection, memory: Memory) -> None:
        """Queue whatever brings the server's copy level with a memory that has changed."""
        repository = projects.get(connection, memory.project_id).key if memory.project_id else None
        may_send = request.settings.remote.enabled and self._is_own_project(request, repository)
        if not (may_send and memory.is_current):  # either way, the server's copy is out of date
            self.withdraw(request, connection, memory.uuid)
            return
        session = connection.execute(select(sessions).filter_by(id=memory.session_id)).first()
        if connection.scalar(select(copies.c.memory).filter_by(memory=memory.uuid)) is None:
            run = session.name if session else ""
            note_copy(request, connection, memory.uuid, _url_if_known(request), [], run)
        body = {
            "content": request.redact(memory.text),
            "agent_id": f"{session.host}:hook" if session else "foreword",
            "metadata": _tags(request, memory, repository),
        }
        self._queue(request, connection, memory.uuid, body=body, project=project_of(request))

    def withdraw(self, request: Request, connection: Connection, uid: str) -> None:
        """Queue the removal of a memory's copy, if it has one. Unsent text is never sent."""
        self._queue(request, connection, uid, body=None)

    def retry_refused(self, request: Request, connection: Connection) -> int:
        self._sender.wake(request)
        return connection.execute(_due_now().where(copies.c.refusal.is_not(None))).rowcount

    def _queue(self, request: Request, connection: Connection, uid: str, **columns: object) -> None:
        change = _due_now().filter_by(memory=uid).values(**columns, version=copies.c.version + 1)
        queued = connection.execute(change)
        if queued.rowcount and request.settings.remote.enabled:
            self._sender.wake(request)

    def _is_own_project(self, request: Request, repository: str | None) -> bool:
        """One project's switch must not send the memories of another, which the page can edit."""
        if repository is None:
            return True
        project = self._projects.find(request)
        without_compartment = repository.partition("#")[0]
        return project is not None and project.key.partition("#")[0] == without_compartment


def note_copy(
    request: Request, connection: Connection, uid: str, url: str, ids: list[str], run: str = ""
) -> None:
    """Record that the server at `url` knows a memory by these ids."""
    row = {"memory": uid, "server": url, "project": project_of(request), "run": run or uid}
    connection.execute(insert(copies).values(**row, ids=ids, in_doubt=False, version=0, attempts=0))


def _due_now() -> Update:
    return update(copies).values(due_at=time.time(), attempts=0, refusal=None)


def _tags(request: Request, memory: Memory, repository: str | None) -> dict[str, object]:
    is_users = memory.origin == "user"
    tags: dict[str, object] = {
        "source": "user" if is_users else "agent",
        "confidence": "high" if is_users else "medium",
        "review_status": memory.review_status or ("approved" if is_users else "unreviewed"),
        "created_at": format_time(memory.created_at),
        OWN_ID: memory.uuid,
    }
    if memory.expires_at is not None:
        tags["expires_at"] = format_time(memory.expires_at)
    if repository:
        # Only a repository that others can clone has a team.
        is_shared = repository == request.workspace.remote and not repository.startswith("/")
        tags |= {"repository": repository, "shared": is_shared}
    return tags


def _url_if_known(request: Request) -> str:
    with suppress(RemoteError):
        return url_of(request)
    return ""
