"""The remote store: sending on request, importing a whole store, and how it is doing."""

from contextlib import suppress
from urllib.parse import urlsplit

from sqlalchemy import Text, func, select, update

from foreword.core.events import Event, Kind
from foreword.core.health import Check
from foreword.core.http import is_loopback
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history import projects
from foreword.memory import store
from foreword.memory.records import Scope
from foreword.service.operations import operation
from foreword.storage.database import Database
from foreword.storage.tables.memory import memories
from foreword.storage.tables.remote import remote_copies as copies
from foreword.team import client as remote
from foreword.team.client import importing, outbox, recall, sender
from foreword.team.client.api import RemoteError, client_of, url_of

NAME = "remote store"


@operation
def push(request: Request) -> dict[str, object]:
    """Queue the current memories that the server lacks, and retry what it refused."""
    if not request.settings.remote.enabled:
        raise ForewordError('the remote store is off; set "remote": {"enabled": true} first')
    url, project = client_of(request).url, projects.of(request)
    has_copy = copies.c.body.is_not(None) | (copies.c.ids.cast(Text) != "[]")
    has_copy |= memories.c.origin == "import"  # a teammate's, which is theirs to share
    is_sent = memories.c.uuid.in_(select(copies.c.memory).where(copies.c.server == url, has_copy))
    is_ours = Scope(project.id, joined=project.scope).sees(memories)
    with request.runtime.get(Database).write() as connection:
        unsent = store.find(connection, is_ours, store.is_current(), ~is_sent)
        retried = outbox.retry_refused(request, connection)
        for memory in unsent:
            connection.execute(update(copies).filter_by(memory=memory.uuid).values(server=url))
            remote.publish(request, connection, memory)
    return {"count": len(unsent) + retried, "url": url}


@operation
def pull(request: Request, url: str) -> dict[str, int]:
    """Keep a memserv store's memories here. Those that name no repository become global."""
    client = client_of(request, url)
    read = added = 0
    for page in importing.pages(client):
        read += len(page)
        with request.runtime.get(Database).write() as connection:
            for item in recall.from_elsewhere(connection, page):
                key = item.repository
                scope = Scope(projects.by_key(connection, key) if key else None)
                if importing.keep(
                    connection, item, importing.draft_of(item, scope, request.redact)
                ):
                    outbox.note_copy(request, connection, item.id, client.url, [item.id])
                    added += 1
    return {"read": read, "added": added}


def on_start(request: Request) -> None:
    """What waits in the outbox needs a key, which only a caller brings."""


def on_event(request: Request, event: Event) -> None:
    if request.settings.remote.enabled:
        request.runtime.get(sender.Sender).on_hook(request)
        if event.kind is Kind.START:
            with suppress(RemoteError):
                request.runtime.background.submit("remote warm-up", client_of(request).warm_up)


def status(request: Request) -> dict[str, object]:
    waiting, refused = _outbox(request)
    is_on, url = request.settings.remote.enabled, None
    if is_on:
        try:
            url = url_of(request)
            client_of(request)
            summary = f"on: text leaves this machine. Redacted prompts and memories go to {url}"
        except RemoteError as error:
            summary = f"on, but {error}"
    else:
        is_expected = waiting or request.env.get("MEM0_URL")
        summary = "off: nothing is sent until remote.enabled is set" if is_expected else ""
    summary += f"; {waiting} waiting" if waiting else ""
    summary += f"; {refused} refused" if refused and summary else ""
    return {
        "summary": summary,
        "enabled": is_on,
        "url": url,
        "waiting": waiting,
        "refused": refused,
    }


def checks(request: Request) -> list[Check]:
    if not request.settings.remote.enabled:
        return [Check(NAME, "ok", "off; nothing is sent")]
    try:
        client = client_of(request)
        client.search({"query": "foreword doctor", "limit": 1}, recall.SEARCH_SECONDS)
    except RemoteError as error:
        cause, _, cure = str(error).rpartition("; ")
        return [Check(NAME, "fault", cause, cure)]
    found = [Check(NAME, "ok", f"{client.url} answers; redacted prompts and memories go there")]
    if _is_in_the_clear(client.url):
        found.append(Check(NAME, "note", "the key and the text travel unencrypted", "use https"))
    if refused := _outbox(request)[1]:
        cure = "see the server's log, then run `foreword memory push`"
        found.append(Check(NAME, "fault", f"the server refused {refused} changes", cure))
    return found


def _outbox(request: Request) -> tuple[int, int]:
    counts = select(func.count(copies.c.due_at), func.count(copies.c.refusal))
    with request.runtime.get(Database).read() as connection:
        waiting, refused = connection.execute(counts).one()
    return waiting, refused


def _is_in_the_clear(url: str) -> bool:
    return url.startswith("http:") and not is_loopback(urlsplit(url).hostname or "")
