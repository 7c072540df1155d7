"""Capture with no model. It follows the recorded messages, live and imported alike."""

import threading
from collections import deque
from contextlib import suppress
from typing import Any

from cachetools import LRUCache
from sqlalchemy import Row, bindparam, func, insert, select

from foreword.core.events import Event, Kind
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler
from foreword.history.checkouts import request_for_stored
from foreword.memory.capture.plain import plain_rules
from foreword.memory.local import HOOK_WAIT_SECONDS, MemoryWriter
from foreword.memory.records import Draft, Memory, Scope
from foreword.storage.engines import WAIT_SECONDS
from foreword.storage.locks import Busy
from foreword.storage.tables.history import messages, projects, sessions
from foreword.storage.tables.memory import capture_progress

JOB = "memory capture"
# A batch takes a few milliseconds, after which the job gives way to any hook.
BATCH_MESSAGES = 40
MAX_LIVE_SESSIONS = 200
MAX_UNANNOUNCED = 100
MAX_HOOK_CHARS = 20_000  # a longer prompt is left to the job, and announced with the next

_PROGRESS = select(capture_progress.c.message_id)
_NEWEST = select(func.max(messages.c.id))
_ADVANCE = insert(capture_progress).prefix_with("OR REPLACE").values(id=1)
_PROMPTS = (
    select(*messages.c["id", "role", "text", "time", "session_id", "detail", "from_hook"])
    .add_columns(*sessions.c["project_id", "host", "name", "folder"])
    .add_columns(projects.c.folder.label("project_folder"))
    .join_from(messages, sessions)
    .join(projects)
    .where(messages.c.role.in_(("user", "guest")))
)
_PROMPT = _PROMPTS.where(messages.c.id == bindparam("id"))
_OF_HOOK = _PROMPTS.where(
    sessions.c.host == bindparam("host"),
    sessions.c.name == bindparam("name"),
    messages.c.time == bindparam("time"),
)
_UNREAD = (
    _PROMPTS.where(messages.c.id > bindparam("after"), messages.c.id <= bindparam("last"))
    .order_by(messages.c.id)
    .limit(BATCH_MESSAGES)
)


class CaptureWorker:
    def __init__(self, scheduler: Scheduler, writer: MemoryWriter) -> None:
        self._scheduler = scheduler
        self._writer = writer
        # Two terminals may differ in their settings, so each session is read under its own.
        self._live: LRUCache[tuple[str, str], Request] = LRUCache(MAX_LIVE_SESSIONS)
        # Rules that the job stored, such as from an answer to a question, with their sessions.
        self._unannounced: deque[tuple[tuple[str, str], Memory]] = deque(maxlen=MAX_UNANNOUNCED)
        self._lock = threading.Lock()

    def meet(self, request: Request, event: Event) -> None:
        with self._lock:
            self._live[event.host, event.session] = request

    def wake(self, request: Request) -> None:
        self._scheduler.soon(JOB, lambda: self.catch_up(request))

    def to_announce(self, request: Request, event: Event) -> list[Memory]:
        """The session's new rules. Those of this prompt are stored first, to be among them."""
        rules: dict[int, Memory] = {}
        is_short_prompt = event.kind is Kind.PROMPT and len(event.text) <= MAX_HOOK_CHARS
        if is_short_prompt and request.settings.capture and plain_rules(event.text):
            which = {"host": event.host, "name": event.session, "time": event.time}
            with self._writer.database.read() as connection:
                # The recorded text is redacted, and absent during a pause.
                recorded = connection.execute(_OF_HOOK, which).all()
            with suppress(Busy):  # then the job stores them
                for message in recorded:
                    stored = self._store(request, message, _rules_of(message), HOOK_WAIT_SECONDS)
                    rules |= {rule.id: rule for rule, _ in stored}
        with self._lock:
            for session, rule in list(self._unannounced):
                if session == (event.host, event.session):
                    self._unannounced.remove((session, rule))
                    rules[rule.id] = rule
        return list(rules.values())

    def catch_up(self, request: Request) -> None:
        self._writer.restore_after_expiry(request)  # for sessions that are under way
        database = self._writer.database
        with database.read() as connection:
            # Chasing a running import would slow it down. It wakes this again when it is over.
            last = connection.scalar(_NEWEST)
        while True:
            self._scheduler.checkpoint()
            with database.read() as connection:
                after = connection.scalar(_PROGRESS) or 0
                batch = connection.execute(_UNREAD, {"after": after, "last": last}).all()
            if not batch:
                return
            for message in batch:
                self._capture(request, message)
            with database.write() as connection:
                connection.execute(_ADVANCE, {"message_id": batch[-1].id})

    def _capture(self, request: Request, message: Row[Any]) -> None:
        if not (texts := _rules_of(message)):
            return
        session = message.host, message.name
        with self._lock:
            live = self._live.get(session)
        request = live or request_for_stored(request, message.folder, message.project_folder)
        stored = self._store(request, message, texts, WAIT_SECONDS)
        if message.from_hook:
            with self._lock:
                self._unannounced += [(session, rule) for rule, is_new in stored if is_new]

    def _store(
        self, request: Request, message: Row[Any], texts: list[str], wait: float
    ) -> list[tuple[Memory, bool]]:
        """The rules to announce, and whether each is new. Doing it again changes nothing."""
        if not (request.settings.enabled and request.settings.capture):
            return []
        is_users, stored = message.role == "user", []
        with self._writer.begin(request, wait) as change:
            if not change.connection.execute(_PROMPT, {"id": message.id}).first():
                return []  # forgotten or rewound meanwhile
            for text in texts:
                draft = Draft(
                    text=text,
                    scope=Scope(message.project_id),
                    origin="capture",
                    standing="rule" if is_users else "note",
                    said_at=message.time,
                    session_id=message.session_id,
                    message_id=message.id,
                )
                outcome, memory, _, _ = change.learn(draft)
                if memory and is_users and memory.state in ("current", "rejected"):
                    stored.append((memory, outcome == "added"))
        return stored


def _rules_of(message: Row[Any]) -> list[str]:
    """An option that the user picked is worded by the agent, and mostly about the task at hand."""
    return plain_rules(message.text, declared_only="choice" in (message.detail or ()))
