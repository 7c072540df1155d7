"""The write behind a hook. Whatever the database cannot take at once waits in the queue."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sqlalchemy.exc import OperationalError

from foreword.core.events import Event
from foreword.core.log import Log
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler
from foreword.errors import ForewordError
from foreword.history.checkouts import Checkouts
from foreword.history.entries import Place
from foreword.history.entries.withheld import KnownSecrets
from foreword.history.projects import Projects
from foreword.history.recording import queue, store, transcripts
from foreword.history.recording.bulk import BeforeDeleting, BulkWriter
from foreword.history.recording.queue import HookEntry
from foreword.storage.engines import WAIT_SECONDS
from foreword.storage.locks import Busy

AREA = "recording"
HOOK_WAIT_SECONDS = 0.02
# Forgetting keeps a large database busy for a while. Only a longer wait is a fault.
MAX_BUSY_SECONDS = 300
MAX_IN_MEMORY = 1000


class Recorder:
    def __init__(
        self,
        home: Path,
        log: Log,
        scheduler: Scheduler,
        projects: Projects,
        secrets: KnownSecrets,
        before_deleting: BeforeDeleting,
    ) -> None:
        self.database = projects.database
        self._home = home
        self._log = log
        self._scheduler = scheduler
        self._projects = projects
        self._secrets = secrets
        self.before_deleting = before_deleting
        self._in_memory: deque[HookEntry] = deque(maxlen=MAX_IN_MEMORY)  # while the disk is full
        self._queueing = threading.Lock()
        self._is_behind = False
        self._drain_soon: Callable[[], None] = lambda: None

    def record(self, request: Request, event: Event) -> None:
        """When this returns, the event is on the disk, if the disk takes anything at all."""
        if not (incoming := queue.hook_entry(self._secrets, request, event)):
            return
        try:
            self._write(request, incoming, HOOK_WAIT_SECONDS)
        except Exception as error:
            if not isinstance(error, Busy):
                self._log.fault(AREA, error)
            self._is_behind = True
            self._in_memory.append(incoming)
            with suppress(OSError):
                self._move_to_queue()
            self._drain_soon()
        else:
            self._log.clear(AREA)
            if self._is_behind:
                self._is_behind = False
                self._drain_soon()

    def bulk_writer(
        self,
        request: Request,
        place: Place | None = None,
        wait: float = WAIT_SECONDS,
        checkouts: Checkouts | None = None,
    ) -> BulkWriter:
        """For events that are read after the fact."""
        return BulkWriter(
            self._projects, self._secrets, self.before_deleting, request, place, wait, checkouts
        )

    def serve_queue(self, request: Request, afterwards: Callable[[], object]) -> None:
        """From now on, empty the queue whenever it holds something."""

        def job() -> None:
            try:
                self.drain(request)
            except Busy as error:
                if queue.longest_wait(self._home) > MAX_BUSY_SECONDS:
                    self._log.fault(AREA, error)
            except Exception as error:
                self._log.fault(AREA, error)
            else:
                afterwards()

        self._drain_soon = lambda: self._scheduler.soon("queued events", job)
        self.maintain()

    def maintain(self) -> None:
        if self._in_memory or queue.waiting(self._home):
            self._drain_soon()

    def close(self) -> None:
        self._move_to_queue()

    def drain(self, request: Request, wait: float = WAIT_SECONDS) -> None:
        """Raises while the database is at fault; an entry that is at fault is set aside."""
        self._move_to_queue()
        while waiting := queue.waiting(self._home):
            for path in waiting:
                self._deliver(request, path, wait)

    def probe(self, request: Request) -> None:
        """Raises if nothing can be recorded."""
        with self.database.write() as connection:
            transcripts.probe(connection)
        self.drain(request)
        self._log.clear(AREA)

    def _move_to_queue(self) -> None:
        with self._queueing:
            while self._in_memory:
                queue.add(self._home, self._in_memory[0])
                self._in_memory.popleft()

    def _deliver(self, request: Request, path: Path, wait: float) -> None:
        self.database.open()  # one that cannot be opened is not the entry's fault
        there = None
        try:
            incoming = queue.read(path)
            there = request.at(Path(incoming.place.folder), incoming.place.compartment)
            self._write(there, incoming, wait)
        except Exception as error:
            if there and isinstance(error, ForewordError | OperationalError):
                raise
            with suppress(FileNotFoundError):  # another thread took it
                queue.retry_or_set_aside(path)
                self._log.error("queued event", error)
        else:
            path.unlink(missing_ok=True)
            self._log.clear(AREA)

    def _write(self, request: Request, incoming: HookEntry, wait: float) -> None:
        place, transcript = incoming.place, incoming.transcript
        project = self._projects.of(request, wait).id
        with self.database.write(wait) as connection:
            store.add(connection, project, place, [incoming.entry], followed=bool(transcript))
            if transcript:
                transcripts.follow(connection, transcript, place.host, place.session)
