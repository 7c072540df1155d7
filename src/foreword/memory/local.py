"""Changes to the user's own store: redacted first, then indexed and told to the remote store."""

import time
from typing import Protocol

import msgspec
from sqlalchemy import ColumnElement, Connection, select

from foreword.core.request import Request
from foreword.history import projects
from foreword.history.projects import Project
from foreword.memory import change, conflicts, sources, store
from foreword.memory.change import Learned
from foreword.memory.index import MemoryIndex
from foreword.memory.records import Draft, Memory, Scope
from foreword.search import upkeep
from foreword.storage.tables.history import messages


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
        self._outbox = outbox
        self.database = index.store

    def learn(
        self, request: Request, connection: Connection, draft: Draft, replaces: Memory | None = None
    ) -> Learned:
        scope = scope_with_id(connection, draft.scope.project_id)
        draft = msgspec.structs.replace(draft, text=request.redact(draft.text), scope=scope)
        learned = change.learn(connection, draft, replaces)
        is_news = learned.outcome == "added" or learned.superseded or draft.origin == "user"
        if learned.memory and is_news and not _is_imported(connection, draft):
            self._outbox.publish(request, connection, learned.memory)
        for memory in learned.superseded:
            self._outbox.publish(request, connection, memory)
        self.index.keep_up(request)
        return learned

    def edit(
        self,
        request: Request,
        connection: Connection,
        memory: Memory,
        text: str,
        by_agent: bool = False,
    ) -> Memory:
        """An agent that rewords its own note withdraws nothing that the user said."""
        bury = not (by_agent and memory.origin == "agent")
        memory = store.edit(connection, memory, request.redact(text), bury)
        if memory.is_rule and not memory.is_protected and memory.state == "current":
            memory = store.mark(
                connection, memory, review_status="approved"
            )  # no model may undo it
        conflicts.dismiss(connection, memory)
        upkeep.mark_deleted(self.index)
        self._outbox.publish(request, connection, memory)
        return memory

    def approve(self, request: Request, connection: Connection, before: Memory) -> Memory:
        """It becomes a rule, and holds even if it was rejected, replaced or in doubt."""
        columns = {"review_status": "approved", "standing": "rule", "reviewed_at": time.time()}
        memory = store.mark(connection, before, "MARK", "approved", **columns)
        memory = store.mark(connection, memory, "RESTORE", "approved", superseded_by=None)
        conflicts.dismiss(connection, memory)
        if memory.state != before.state:
            self._outbox.publish(request, connection, memory)
        return memory

    def reject(self, request: Request, connection: Connection, memory: Memory) -> list[Memory]:
        """Gives it back, followed by those that it had replaced, which hold again."""
        columns = {"review_status": "rejected", "reviewed_at": time.time()}
        memory = store.mark(connection, memory, "MARK", "rejected", **columns)
        self._outbox.withdraw(request, connection, memory.uuid)
        return [memory, *self._restore_predecessors(request, connection, memory)]

    def forget(
        self, request: Request, connection: Connection, memory: Memory, bury: bool = True
    ) -> list[Memory]:
        """Gives those that it had replaced, which hold again."""
        store.forget(connection, memory, bury)
        upkeep.mark_deleted(self.index)
        self._outbox.withdraw(request, connection, memory.uuid)
        return self._restore_predecessors(request, connection, memory)

    def _restore_predecessors(
        self, request: Request, connection: Connection, memory: Memory
    ) -> list[Memory]:
        restored = [
            m for m in change.restore_predecessors(connection, memory) if m.state == "current"
        ]
        for old in restored:
            self._outbox.publish(request, connection, old)
        return restored

    def forget_captured(
        self,
        request: Request,
        connection: Connection,
        which: ColumnElement[bool],
        bury: bool = True,
    ) -> None:
        """Forget the memories that only these messages state, which are about to be deleted.

        What the user has saved, pinned or approved stays. `bury=False` is for messages that they
        never meant, such as rewound ones: the same words can then be captured again.
        """
        for memory in sources.stated_in(connection, which):
            if sources.detach(connection, memory, which) or memory.is_protected:
                store.erase_earlier_wordings(connection, memory)
            else:
                self.forget(request, connection, memory, bury)
        self.index.keep_up(request)


def _is_imported(connection: Connection, draft: Draft) -> bool:
    if draft.origin not in change.AUTOMATIC:
        return draft.origin == "import"
    is_live = messages.c.from_hook & (messages.c.session_id == draft.session_id)
    earlier = select(messages.c.id).where(is_live, messages.c.time <= draft.said_at)
    return connection.scalar(earlier.limit(1)) is None
