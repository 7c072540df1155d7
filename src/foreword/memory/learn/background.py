"""Giving live sessions to the model once they are over, within the daily cap."""

import math
import time
from collections import defaultdict

from foreword.core.events import Event, Kind
from foreword.core.health import Check, Status
from foreword.core.http import Backoff, Cooldown
from foreword.core.language_model import BadBatch, Model, Unavailable
from foreword.core.log import Log
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler
from foreword.errors import ForewordError
from foreword.history.checkouts import request_for_stored
from foreword.history.projects import Projects
from foreword.memory.learn import FAULT_AREA, progress, reading
from foreword.memory.learn.models import model_for
from foreword.memory.learn.progress import Session
from foreword.memory.learn.reading import BatchReader
from foreword.text.plurals import counted

JOB = "reading by a model"
OUTAGE_BACKOFF = Backoff(first=5, factor=4, longest=3 * 3600)
RECHECK_SECONDS = 60

_WATCHED = (Kind.START, Kind.PROMPT, Kind.ANSWER, Kind.COMPACTING, Kind.END)


def _is_on(request: Request) -> bool:
    settings = request.settings
    return settings.enabled and settings.capture and settings.llm.provider != "none"


def _settings_agree(request: Request, session: Session) -> bool:
    """Two checkouts of one project may differ. Each session waits for a hook of its own kind."""
    own = request_for_stored(request, session.folder, session.project_folder)
    return _is_on(own) and own.settings.llm == request.settings.llm


def _recipient(request: Request) -> str:
    model = model_for(request, session_host="")
    return model.recipient if model else "the host that they were typed in"


class Learner:
    """Only sessions that send hooks are read, so an import costs nothing.

    Keys and logins come from the environment of the latest hook of each project and host, which is
    kept in memory alone. After a restart, unread sessions wait for the next such hook.
    """

    def __init__(
        self, log: Log, scheduler: Scheduler, projects: Projects, reader: BatchReader
    ) -> None:
        self._log = log
        self._scheduler = scheduler
        self._projects = projects
        self._reader = reader
        self._database = reader.database
        self._callers: dict[object, tuple[Request, str]] = {}
        # A new key makes a new model, which is tried at once.
        self._cooldowns: dict[Model, Cooldown] = defaultdict(lambda: Cooldown(OUTAGE_BACKOFF))
        self._wake_at = math.inf

    def on_event(self, request: Request, event: Event) -> None:
        if not (_is_on(request) and event.kind in _WATCHED):
            return
        with self._database.write() as connection:
            progress.enrol(connection, event)
        self._callers[request.workspace, request.compartment, event.host] = request, event.host
        self._scheduler.soon(JOB, self._read_all)

    def maintain(self) -> None:
        if time.time() >= self._wake_at:
            self._scheduler.soon(JOB, self._read_all)

    def _read_all(self) -> None:
        self._wake_at = time.time() + RECHECK_SECONDS  # in case this run fails
        times = [self.read_due(*caller) for caller in list(self._callers.values())]
        self._wake_at = min(times, default=math.inf)

    def read_due(self, caller: Request, host: str) -> float:
        """Read all that is due of this host in the caller's project. Gives when more will be."""
        while True:
            self._scheduler.checkpoint()
            with reading.lock(caller):
                request = caller.at(caller.folder, caller.compartment)  # settings may have changed
                if not (waiting := self._waiting(request, host)):
                    return math.inf
                if not (due := [session for session in waiting if session.due_at <= time.time()]):
                    return min(session.due_at for session in waiting)
                if resume_at := self._read_batch(request, due):
                    return resume_at

    def _waiting(self, request: Request, host: str) -> list[Session]:
        scope = self._projects.scope(request) if _is_on(request) else ()
        with self._database.read() as connection:
            unread = progress.unread_sessions(connection, enrolled_only=True)
        here = [each for each in unread if each.project_id in scope and each.host == host]
        return [session for session in here if _settings_agree(request, session)]

    def _read_batch(self, request: Request, sessions: list[Session]) -> float | None:
        """Gives when to go on, if not at once."""
        try:
            model = model_for(request, sessions[0].host)
        except ForewordError as error:
            self._log.fault(request.fault_area(FAULT_AREA), error)
            return math.inf
        if model is None:
            return math.inf
        if not (cooldown := self._cooldowns[model]).is_over:
            return cooldown.until
        with self._database.read() as connection:
            if progress.usage_today(connection).calls >= request.settings.llm.max_calls_per_day:
                return time.time() + RECHECK_SECONDS
        try:
            self._reader.read_batch(request, model, sessions)
            cooldown.reset()
        except (BadBatch, Unavailable) as error:
            self._log.fault(request.fault_area(FAULT_AREA), error)
            if isinstance(error, Unavailable):
                cooldown.start(at_least=error.retry_after)
        return None

    def status(self, request: Request) -> Status:
        if not _is_on(request):
            return {"summary": ""}
        llm = request.settings.llm
        with self._database.read() as connection:
            usage = progress.usage_today(connection)
            waiting = len(progress.unread_sessions(connection, enrolled_only=True))
        try:
            where = f"your messages are sent, redacted, to {_recipient(request)}"
        except ForewordError as error:
            where = f"capture with a model cannot run ({error})"
        return {
            "summary": f"{where}: {usage.calls} of {llm.max_calls_per_day} calls today,"
            f" {usage.input_tokens + usage.output_tokens:,} tokens,"
            f" {counted(waiting, 'session')} waiting",
            "provider": llm.provider,
            "model": llm.model,
            "waiting": waiting,
            **usage._asdict(),
        }

    def checks(self, request: Request) -> list[Check]:
        """No call is made, since it would cost money. A failed one stands as a fault."""
        if not _is_on(request):
            return []
        cure = "fix that cause. Unread messages are kept, and are sent once it works"
        try:
            _recipient(request)
        except ForewordError as error:
            return [Check(FAULT_AREA, "fault", str(error), cure)]
        if fault := self._log.standing(request.fault_area(FAULT_AREA)):
            return [Check(FAULT_AREA, "fault", fault.cause, cure)]
        return [Check(FAULT_AREA, "note", str(self.status(request)["summary"]))]
