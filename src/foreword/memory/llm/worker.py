"""Giving sessions to the model: in the background, a part at a time, within the daily cap."""

import math
import time
from collections import defaultdict

from foreword.core.events import Event
from foreword.core.http import Backoff, Cooldown
from foreword.core.request import Request
from foreword.core.runtime import Runtime
from foreword.errors import ForewordError
from foreword.history import projects
from foreword.memory import local
from foreword.memory.llm import extraction, progress
from foreword.memory.llm.endpoint import BadPart, Endpoint, Unavailable
from foreword.memory.llm.extraction import Message
from foreword.memory.llm.progress import Pending, Usage
from foreword.memory.records import Draft, Scope
from foreword.storage.database import Database

FAULT_AREA = "capture with a model"
JOB = "reading by a model"
OUTAGE_BACKOFF = Backoff(first=5, factor=4, longest=3 * 3600)
PART_BACKOFF = Backoff(first=60, factor=4, longest=86_400)
RECHECK_SECONDS = 60


def is_on(request: Request) -> bool:
    settings = request.settings
    return settings.enabled and settings.capture and settings.llm.provider != "none"


class Worker:
    """Only sessions that send hooks are read, so an import costs nothing.

    Keys are held in memory alone, with each project's latest request. After a restart, unread
    sessions wait for their project's next hook.
    """

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._database = runtime.get(Database)
        self._callers: dict[object, Request] = {}
        # A new key is a new endpoint, which is tried at once.
        self._cooldowns: dict[Endpoint, Cooldown] = defaultdict(lambda: Cooldown(OUTAGE_BACKOFF))
        self._wake_at = math.inf

    def on_hook(self, request: Request, event: Event) -> None:
        with self._database.write() as connection:
            progress.enrol(connection, event)
        self._callers[request.workspace, request.compartment] = request
        self._runtime.background.submit(JOB, self._read_all)

    def maintain(self) -> None:
        if time.time() >= self._wake_at:
            self._runtime.background.submit(JOB, self._read_all)

    def _read_all(self) -> None:
        self._wake_at = time.time() + RECHECK_SECONDS  # in case this run fails
        self._wake_at = min(map(self.read_due, list(self._callers.values())), default=math.inf)

    def read_due(self, caller: Request) -> float:
        """Read all that is due in the caller's project, and return when more will be."""
        while True:
            self._runtime.background.checkpoint()
            request = caller.at(caller.folder, caller.compartment)  # the settings may have changed
            scope = projects.scope(request) if is_on(request) else ()
            with self._database.read() as connection:
                sessions = [s for s in progress.pending(connection) if s.project_id in scope]
            if not sessions:
                return math.inf
            session = sessions[0]
            if session.next_at > time.time():
                return session.next_at
            try:
                endpoint = Endpoint.of(request)
            except ForewordError as error:
                self._runtime.log.fault(FAULT_AREA, error)
                return math.inf
            if not (cooldown := self._cooldowns[endpoint]).is_over:
                return cooldown.until
            if not self._read_part(request, endpoint, session):
                return time.time() + RECHECK_SECONDS

    def _read_part(self, request: Request, endpoint: Endpoint, session: Pending) -> bool:
        """False if the cap is reached. The mark moves only with the memories that it gave."""
        with self._database.read() as connection:
            unread = progress.unread(connection, session)
        part = extraction.first_part(unread, request.redact, session.failures)
        found: list[tuple[str, Message]] = []
        if any(message.role == "user" for message in part):
            if not self._reserve_call(request):
                return False
            try:
                found = self._ask(endpoint, part)
            except (BadPart, Unavailable) as error:
                self._postpone(endpoint, session, error)
                return True
        with self._database.write() as connection:
            read_to = max((message.id for message in part), default=session.message_id)
            if progress.note(connection, session, message_id=read_to, failures=0):
                for text, source in found:
                    local.learn(request, connection, _draft(text, source, session))
        return True

    def _reserve_call(self, request: Request) -> bool:
        """Counted before it is made, so that not even a crash gets past the cap."""
        with self._database.write() as connection:
            if progress.usage_today(connection).calls >= request.settings.llm.max_calls_per_day:
                return False
            progress.spend(connection, Usage(calls=1))
        return True

    def _ask(self, endpoint: Endpoint, part: list[Message]) -> list[tuple[str, Message]]:
        answer = endpoint.ask(extraction.prompt(part))
        self._cooldowns[endpoint].reset()
        with self._database.write() as connection:
            progress.spend(connection, Usage(0, answer.input_tokens, answer.output_tokens))
        found = extraction.memories(answer, part)
        self._runtime.log.clear(FAULT_AREA)
        return found

    def _postpone(self, endpoint: Endpoint, session: Pending, error: BadPart | Unavailable) -> None:
        self._runtime.log.fault(FAULT_AREA, error)
        with self._database.write() as connection:
            if isinstance(error, BadPart):
                retry_at = time.time() + PART_BACKOFF.seconds(session.failures)
                progress.note(connection, session, failures=session.failures + 1, retry_at=retry_at)
                return
            self._cooldowns[endpoint].start(at_least=error.retry_after)
            if not error.was_sent:
                progress.spend(connection, Usage(calls=-1))


def _draft(text: str, source: Message, session: Pending) -> Draft:
    return Draft(
        text=text,
        scope=Scope(session.project_id),
        origin="llm",
        said_at=source.time,
        session_id=session.session_id,
        message_id=source.id,
    )
