"""What teammates have shared on the server about this repository."""

from urllib.parse import unquote

from sqlalchemy import Connection

from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history import projects
from foreword.memory import local, store
from foreword.memory.memserv import Item, is_current
from foreword.memory.records import Scope
from foreword.storage.database import Database
from foreword.team.client import importing, outbox, recall
from foreword.team.client.api import RemoteError, client_of


def shared(request: Request) -> list[Item]:
    """The current ones, less those that are also stored here."""
    project = projects.find(request)
    repository = project.key if project else request.workspace.remote
    if not (request.settings.remote.enabled and repository):
        return []
    found, scope = [], local.scope_of(request)
    for page in client_of(request).pages(repository=repository):
        # memserv ignores the filter.
        ours = [i for i in page if i.repository == repository and i.memory and is_current(i.tags)]
        with request.runtime.get(Database).read() as connection:
            found += [
                item
                for item in recall.from_elsewhere(connection, ours)
                if not store.with_text(connection, scope, item.memory)
            ]
    return found


def keep(request: Request, label: str) -> str:
    """Store the server's memory here as a note, for the user to decide on. Gives its uuid."""
    if not request.settings.remote.enabled:
        raise ForewordError(f"{label} is on a server; set remote.enabled to reach it")
    client, project = client_of(request), projects.of(request)
    try:
        item = client.get(unquote(label.removeprefix(recall.LABEL_PREFIX)))
    except RemoteError as error:
        if error.status == 404:
            raise ForewordError(f"the server has no memory {label}; check the id") from None
        raise
    if item.repository not in (None, project.key):
        raise ForewordError(f"{label} is about another repository; run this there")
    scope = Scope(project.id if item.repository else None)
    with request.runtime.get(Database).write() as connection:
        _keep(request, connection, item, scope, client.url)
    return item.id


def _keep(request: Request, connection: Connection, item: Item, scope: Scope, url: str) -> None:
    if importing.keep(connection, item, importing.draft_of(item, scope, request.redact)):
        # With no ids, nothing that is done to it here can delete the teammate's memory.
        outbox.note_copy(request, connection, item.id, url, [])
