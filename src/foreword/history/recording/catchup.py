"""What hooks miss is in the session's transcript: answers between tool calls, interruptions, exit
codes, and everything that was said before Foreword was installed or while it was down."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sqlalchemy import and_, select

from foreword import hosts
from foreword.core.events import Event, Kind
from foreword.core.log import Log
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler
from foreword.history.checkouts import request_for_stored
from foreword.history.entries import Place, place_of
from foreword.history.recording import transcripts
from foreword.history.recording.recorder import Recorder
from foreword.history.recording.transcripts import Transcript
from foreword.storage.database import Database
from foreword.storage.locks import Busy
from foreword.storage.tables import history as tables

# A host writes its last records just after it runs the hook.
DELAY_SECONDS = 0.3
# Hosts delete their transcripts after 30 days.
FOLLOW_SECONDS = 30 * 86400
SKIM_SHARE = 0.4  # of the time that a hook is allowed
SKIM_WAIT_SECONDS = 0.2

# Transcripts to read, by path and session, each under the settings of a request.
Due = dict[tuple[str, Place], Request]


class CatchUp:
    def __init__(
        self,
        log: Log,
        scheduler: Scheduler,
        recorder: Recorder,
        on_messages: Callable[[Request], object],
    ) -> None:
        self._log = log
        self._scheduler = scheduler
        self._recorder = recorder
        self._on_messages = on_messages
        self._due: Due = {}
        self._sweeper: Request | None = None
        self._lock = threading.Lock()

    def after(self, request: Request, event: Event) -> None:
        if event.kind is Kind.START and event.source != "compact":
            self.sweep(request)
        if event.kind not in (Kind.TOOL, Kind.PLAN) and _has_transcript(request, event):
            with self._lock:
                self._due[event.transcript, place_of(event)] = request
            self._read_soon()

    def before_restore(self, request: Request, event: Event) -> None:
        deadline = time.monotonic() + request.settings.timeout / 1000 * SKIM_SHARE
        with self._log.guard(request.fault_area("reading before a restore")), suppress(Busy):
            self._recorder.drain(request, SKIM_WAIT_SECONDS)
            if _has_transcript(request, event):
                source = Transcript(Path(event.transcript), hosts.get(event.host), event.session)
                writer = self._recorder.bulk_writer(request, place_of(event), SKIM_WAIT_SECONDS)
                transcripts.skim(writer, source, deadline)

    def sweep(self, request: Request) -> None:
        """A session whose terminal was killed sends no last hook."""
        with self._lock:
            self._sweeper = request
        self._read_soon()

    def _read_soon(self) -> None:
        self._scheduler.soon("reading of transcripts", self._read_due, DELAY_SECONDS)

    def _read_due(self) -> None:
        with self._lock:
            due, sweeper = self._due, self._sweeper
            self._due, self._sweeper = {}, None
        if sweeper:
            with self._log.guard("sweep of transcripts"):
                # In this order, a parent is read before its new fork.
                due = _unread(self._recorder.database, sweeper) | due
        for (path, place), request in due.items():
            writer = self._recorder.bulk_writer(request, place)
            # A bad file neither holds up the others nor has its fault cleared by them.
            with self._log.guard(f"reading of {path}"), suppress(FileNotFoundError):
                self._scheduler.checkpoint()
                source = Transcript(Path(path), hosts.get(place.host), place.session)
                transcripts.read(writer, source, lambda _: self._scheduler.checkpoint())
            self._on_messages(request)


def _unread(database: Database, request: Request) -> Due:
    """The transcripts of recent sessions that have changed, the oldest session first."""
    files, sessions = tables.transcripts, tables.sessions
    query = (
        select(files, sessions.c.folder, tables.projects.c.folder.label("project_folder"))
        .select_from(files)
        .join(sessions, and_(sessions.c.name == files.c.session, sessions.c.host == files.c.host))
        .join(tables.projects, tables.projects.c.id == sessions.c.project_id)
        .where(sessions.c.last_at > time.time() - FOLLOW_SECONDS)
        .order_by(sessions.c.started_at)
    )
    with database.read() as connection:
        rows = connection.execute(query).all()
    return {
        (row.path, Place(row.host, row.session, row.folder)): request_for_stored(
            request, row.folder, row.project_folder
        )
        for row in rows
        if os.path.isfile(row.path) and not transcripts.is_read(row)
    }


def _has_transcript(request: Request, event: Event) -> bool:
    is_own = bool(event.transcript) and not event.subagent
    return is_own and request.settings.recording and os.path.isfile(event.transcript)
