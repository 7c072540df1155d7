"""Capture in the background: it follows the recorded messages, live and imported alike."""

import threading
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import Row, bindparam, func, insert, select

from foreword.core.events import Event
from foreword.core.request import Request
from foreword.core.runtime import Runtime
from foreword.history.index import HistoryIndex
from foreword.memory import local
from foreword.memory.capture.statements import possible_amendments, statements
from foreword.memory.index import NEIGHBOURS, MemoryIndex
from foreword.memory.language.relations import relation
from foreword.memory.records import Draft, Scope
from foreword.search.source import Filter
from foreword.storage.database import Database
from foreword.storage.tables.history import messages, sessions
from foreword.storage.tables.memory import capture_progress

JOB = "memory capture"
# A batch takes a few milliseconds, after which the job gives way to any hook.
BATCH_MESSAGES = 40
MAX_LIVE_SESSIONS = 200

_PROGRESS = select(capture_progress.c.message_id)
_NEWEST = select(func.max(messages.c.id))
_ADVANCE = insert(capture_progress).prefix_with("OR REPLACE").values(id=1)
_PROMPTS = (
    select(*messages.c["id", "text", "time", "session_id"])
    .add_columns(*sessions.c["project_id", "host", "name", "folder"])
    .join_from(messages, sessions)
    .where(messages.c.role == "user")
)
_PROMPT = _PROMPTS.where(messages.c.id == bindparam("id"))
_UNREAD = (
    _PROMPTS.where(messages.c.id > bindparam("after"), messages.c.id <= bindparam("last"))
    .order_by(messages.c.id)
    .limit(BATCH_MESSAGES)
)


class CaptureWorker:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        # Two terminals may differ in their settings, so each session is read under its own.
        self._live: dict[tuple[str, str], Request] = {}
        self._lock = threading.Lock()

    def meet(self, request: Request, event: Event) -> None:
        with self._lock:
            self._live.pop((event.host, event.session), None)
            self._live[event.host, event.session] = request
            if len(self._live) > MAX_LIVE_SESSIONS:
                del self._live[next(iter(self._live))]

    def wake(self, request: Request) -> None:
        self._runtime.background.submit(JOB, lambda: self._catch_up(request))

    def _catch_up(self, request: Request) -> None:
        database = self._runtime.get(Database)
        with database.read() as connection:
            # Chasing a running import would slow it down. It wakes this again when it is over.
            last = connection.scalar(_NEWEST)
        while True:
            self._runtime.background.checkpoint()
            with database.read() as connection:
                after = connection.scalar(_PROGRESS) or 0
                batch = connection.execute(_UNREAD, {"after": after, "last": last}).all()
            if not batch:
                return
            scopes = cache(self._scope)
            for message in batch:
                scope = scopes(message.project_id)
                for rule in self._capture(request, message, scope):
                    for later in self._later_amendments(rule, message, scope):
                        self._capture(request, later, scope)
            with database.write() as connection:
                connection.execute(_ADVANCE, {"message_id": batch[-1].id})

    def _scope(self, project_id: int) -> Scope:
        with self._runtime.get(Database).read() as connection:
            return local.scope_with_id(connection, project_id)

    def _capture(self, request: Request, message: Row[Any], scope: Scope) -> list[str]:
        """Gives what it kept. Reading a message again adds no second copy of that."""
        if not (found := self._worth_keeping(message, scope)):
            return []
        request = self._live.get((message.host, message.name)) or request.at(Path(message.folder))
        if not (request.settings.enabled and request.settings.capture):
            return []
        self._runtime.background.checkpoint()
        with self._runtime.get(Database).write() as connection:
            if not connection.execute(_PROMPT, {"id": message.id}).first():
                return []  # forgotten meanwhile
            for statement in found:
                draft = Draft(
                    text=statement,
                    scope=scope,
                    origin="capture",
                    said_at=message.time,
                    session_id=message.session_id,
                    message_id=message.id,
                )
                local.learn(request, connection, draft)
        self._runtime.get(MemoryIndex).keep_up(request)
        return found

    def _worth_keeping(self, message: Row[Any], scope: Scope) -> list[str]:
        rules = [statement.text for statement in statements([("user", message.text)])]
        others = [s for s in possible_amendments(message.text) if not any(s in r for r in rules)]
        return rules + [other for other in others if self._overrules(other, message.time, scope)]

    def _overrules(self, sentence: str, said_at: float, scope: Scope) -> bool:
        index = self._runtime.get(MemoryIndex)
        if not index.words().size:
            return False
        with self._runtime.get(Database).read() as connection:
            near = index.near(connection, sentence, scope)
        return any(
            memory.belongs_to(scope)
            and memory.state == "current"
            and memory.said_at < said_at
            and relation(memory.text, sentence) == "supersedes"
            for memory in near
        )

    def _later_amendments(self, rule: str, message: Row[Any], scope: Scope) -> list[Row[Any]]:
        """Messages said after a rule but stored before it, which then had nothing to overrule."""
        history = self._runtime.get(HistoryIndex)
        where = Filter(scope.project_ids, kinds=["user"], since=message.time)
        hits = history.patiently(lambda: history.search(rule, None, where, NEIGHBOURS))
        ids = [
            row.id
            for hit in hits
            if (row := hit.passage.row).id < message.id
            and any(relation(rule, s) == "supersedes" for s in possible_amendments(row.text))
        ]
        with self._runtime.get(Database).read() as connection:
            return [row for id in ids for row in connection.execute(_PROMPT, {"id": id})]
