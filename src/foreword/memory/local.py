"""Changes to the user's own memories: redacted first, then indexed and sent to a team's server."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

import msgspec
from sqlalchemy import ColumnElement, Connection, select

from foreword.core.request import Request
from foreword.history import projects
from foreword.history.projects import Project
from foreword.memory import store
from foreword.memory.index import MemoryIndex
from foreword.memory.operations import Learned, Memories
from foreword.memory.records import Draft, Memory, Scope
from foreword.search import upkeep
from foreword.storage.engines import WAIT_SECONDS
from foreword.storage.locks import Busy
from foreword.storage.tables.history import messages

HOOK_WAIT_SECONDS = 0.2


def scope_of(project: Project | None) -> Scope:
    """What a caller in that project may read. Every read path takes it from here."""
    return Scope(project.id, joined=project.scope) if project else Scope()


def scope_with_id(connection: Connection, project_id: int | None) -> Scope:
    """With the projects that were joined to it."""
    return scope_of(None if project_id is None else projects.get(connection, project_id))


class Outbox(Protocol):
    """Where changes wait for a team's server. Each is noted in the transaction that makes it."""

    def publish(self, request: Request, connection: Connection, memory: Memory) -> None: ...
    def withdraw(self, request: Request, connection: Connection, uid: str) -> None: ...


class MemoryWriter:
    def __init__(self, index: MemoryIndex, outbox: Outbox) -> None:
        self.index = index
        self.outbox = outbox
        self.database = index.store

    @contextmanager
    def begin(self, request: Request, wait: float = WAIT_SECONDS) -> Iterator["LocalMemories"]:
        with self.database.write(wait) as connection:
            yield LocalMemories(connection, self, request)

    def restore_after_expiry(self, request: Request) -> None:
        """What an expired memory had replaced holds again. Time alone writes nothing, so call this
        before showing or giving rules."""
        with self.database.read() as connection:
            if self.database.read_only or not store.expired_successors(connection):
                return
        with suppress(Busy), self.begin(request, HOOK_WAIT_SECONDS) as change:
            # One at a time, since what comes back may have expired too.
            while expired := store.expired_successors(change.connection):
                change.restore_predecessors(expired[0], "expired")

    def forget_captured(
        self,
        request: Request,
        connection: Connection,
        which: ColumnElement[bool],
        bury: bool = True,
    ) -> None:
        """Call this in the transaction that deletes these messages.

        `bury=False` is for those that the user never meant, such as rewound ones: the same words
        can then be captured again.
        """
        LocalMemories(connection, self, request).forget_stated_in(which, bury)
        self.index.keep_up(request)


class LocalMemories(Memories):
    def __init__(self, connection: Connection, writer: MemoryWriter, request: Request) -> None:
        super().__init__(connection)
        self._writer, self._request = writer, request

    def on_change(self, memory: Memory) -> None:
        self._writer.outbox.publish(self._request, self.connection, memory)

    def on_erase(self, memory: Memory) -> None:
        upkeep.mark_deleted(self._writer.index, [memory.revision])
        self._writer.outbox.withdraw(self._request, self.connection, memory.uuid)

    def learn(self, draft: Draft, replaces: Memory | None = None) -> Learned:
        scope = scope_with_id(self.connection, draft.scope.project_id)
        draft = msgspec.structs.replace(draft, text=self._request.redact(draft.text), scope=scope)
        learned = super().learn(draft, replaces)
        is_news = learned.outcome == "added" or learned.replaced or draft.origin == "user"
        if learned.memory and is_news and not self._is_imported(draft):
            self.on_change(learned.memory)
        self._writer.index.keep_up(self._request)
        return learned

    def edit(self, before: Memory, text: str, by_agent: bool = False) -> Memory:
        return super().edit(before, self._request.redact(text), by_agent)

    def _is_imported(self, draft: Draft) -> bool:
        if not draft.is_automatic:
            return draft.origin == "import"
        is_live = messages.c.from_hook & (messages.c.session_id == draft.session_id)
        earlier = select(messages.c.id).where(is_live, messages.c.time <= draft.said_at)
        return self.connection.scalar(earlier.limit(1)) is None
