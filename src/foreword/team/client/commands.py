"""What the user can do with a team's server, and how it is doing."""

from contextlib import suppress
from typing import TypedDict
from urllib.parse import unquote, urlsplit

from sqlalchemy import Text, func, select, update

from foreword.core.events import Event, Kind
from foreword.core.health import Check, Status
from foreword.core.http import is_loopback
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler
from foreword.errors import ForewordError
from foreword.history import projects
from foreword.history.projects import Projects
from foreword.memory import local, store, views
from foreword.memory.memserv import LABEL_PREFIX
from foreword.memory.records import Scope
from foreword.memory.views import View
from foreword.storage.tables.memory import memories
from foreword.storage.tables.remote import remote_copies as copies
from foreword.team.client import importing, outbox, recall
from foreword.team.client.api import Client, RemoteError, client_of, url_of
from foreword.team.client.outbox import Outbox
from foreword.team.client.sender import Sender
from foreword.text.plurals import counted

NAME = "remote store"


class Pushed(TypedDict):
    count: int
    url: str


class Team:
    def __init__(
        self, scheduler: Scheduler, projects: Projects, outbox: Outbox, sender: Sender
    ) -> None:
        self._scheduler = scheduler
        self._projects = projects
        self._outbox = outbox
        self._sender = sender
        self._database = projects.database

    def push(self, request: Request) -> Pushed:
        """Queue the current memories that the server lacks, and retry what it refused."""
        if not request.settings.remote.enabled:
            raise ForewordError(
                'the remote store is off; set "remote": {"enabled": true} in config.json first'
            )
        url, project = client_of(request).url, self._projects.of(request)
        has_copy = copies.c.body.is_not(None) | (copies.c.ids.cast(Text) != "[]")
        has_copy |= memories.c.origin == "import"  # a teammate's, which is theirs to share
        sent = select(copies.c.memory).where(copies.c.server == url, has_copy)
        is_ours = local.scope_of(project).sees(memories)
        with self._database.write() as connection:
            unsent = store.find(connection, is_ours, store.IS_CURRENT, memories.c.uuid.not_in(sent))
            retried = self._outbox.retry_refused(request, connection)
            for memory in unsent:
                connection.execute(update(copies).filter_by(memory=memory.uuid).values(server=url))
                self._outbox.publish(request, connection, memory)
        return {"count": len(unsent) + retried, "url": url}

    def pull(self, request: Request, url: str) -> dict[str, int]:
        """Keep a memserv store's memories here. Those that name no repository become global."""
        client = client_of(request, url)
        read = added = 0
        for page in importing.pages(client):
            read += len(page)
            with self._database.write() as connection:
                for item in recall.from_elsewhere(connection, page):
                    key = item.repository
                    scope = Scope(projects.by_key(connection, key) if key else None)
                    if importing.keep(connection, item, scope, request.redact):
                        outbox.note_copy(request, connection, item.id, client.url, [item.id])
                        added += 1
        return {"read": read, "added": added}

    def shared(self, request: Request) -> list[View]:
        """The current ones, less those that are also stored here."""
        project = self._projects.find(request)
        repository = project.key if project else request.workspace.remote
        if not (request.settings.remote.enabled and repository):
            return []
        found, scope = [], local.scope_of(project)
        for page in client_of(request).pages(repository=repository):
            # memserv ignores the filter.
            ours = [i for i in page if i.repository == repository and i.memory and i.is_current]
            with self._database.read() as connection:
                found += [
                    item
                    for item in recall.from_elsewhere(connection, ours)
                    if not store.with_text(connection, scope, item.memory)
                ]
        return [views.of_server(item, request.redact) for item in found]

    def keep(self, request: Request, label: str) -> str:
        """Store the server's memory here as a note, for the user to decide on. Gives its uuid."""
        client, project = _client_for(request, label), self._projects.of(request)
        try:
            item = client.get(unquote(label.removeprefix(LABEL_PREFIX)))
        except RemoteError as error:
            raise _no_such(label) if error.status == 404 else error from None
        if item.repository not in (None, project.key):
            raise ForewordError(f"{label} is about another repository; run this there")
        scope = Scope(project.id if item.repository else None)
        with self._database.write() as connection:
            if importing.keep(connection, item, scope, request.redact):
                # With no ids, nothing that is done to it here can delete the teammate's memory.
                outbox.note_copy(request, connection, item.id, client.url, [])
        return item.id

    def forget(self, request: Request, label: str) -> None:
        """Delete a memory that was recalled from the server, and is not stored here."""
        try:
            was_there = _client_for(request, label).delete(label.removeprefix(LABEL_PREFIX))
        except RemoteError as error:
            if error.status == 403:
                raise ForewordError(
                    f"{label} belongs to another user; ask them to forget it"
                ) from None
            raise
        if not was_there:
            raise _no_such(label)

    def on_event(self, request: Request, event: Event) -> None:
        if request.settings.remote.enabled:
            self._sender.on_hook(request)
            if event.kind is Kind.START:
                with suppress(RemoteError):
                    self._scheduler.soon("remote warm-up", client_of(request).warm_up)

    def status(self, request: Request) -> Status:
        waiting, refused = self._counts()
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
        summary += f"; {counted(waiting, 'change')} waiting to be sent" if waiting else ""
        summary += (
            f"; the server refused {counted(refused, 'change')}" if refused and summary else ""
        )
        return {
            "summary": summary,
            "enabled": is_on,
            "url": url,
            "waiting": waiting,
            "refused": refused,
        }

    def checks(self, request: Request) -> list[Check]:
        if not request.settings.remote.enabled:
            return [Check(NAME, "ok", "off; nothing is sent")]
        try:
            client = client_of(request)
            client.search({"query": "foreword doctor", "limit": 1}, recall.SEARCH_SECONDS)
        except RemoteError as error:
            return [Check.fault(NAME, error)]
        found = [Check(NAME, "ok", f"{client.url} answers; redacted prompts and memories go there")]
        if _is_in_the_clear(client.url):
            cause = "the key and the text travel unencrypted"
            found.append(Check(NAME, "note", cause, "use an https address for the server"))
        if refused := self._counts()[1]:
            cure = "look in the server's log for the cause, then run `foreword memory push`"
            found.append(
                Check(NAME, "fault", f"the server refused {counted(refused, 'change')}", cure)
            )
        return found

    def _counts(self) -> tuple[int, int]:
        counts = select(func.count(copies.c.due_at), func.count(copies.c.refusal))
        with self._database.read() as connection:
            waiting, refused = connection.execute(counts).one()
        return waiting, refused


def _is_in_the_clear(url: str) -> bool:
    return url.startswith("http:") and not is_loopback(urlsplit(url).hostname or "")


def _client_for(request: Request, label: str) -> Client:
    if not request.settings.remote.enabled:
        raise ForewordError(f"{label} is on a server; set remote.enabled to reach it")
    return client_of(request)


def _no_such(label: str) -> ForewordError:
    return ForewordError(f"the server has no memory {label}; check the id")
