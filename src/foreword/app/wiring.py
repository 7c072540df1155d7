"""The long-lived services of one process, and what each is given.

Each is imported and made on first use, so a command or a first prompt loads only what it needs.
"""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from foreword.app import upkeep
from foreword.core.log import Log
from foreword.core.ordering import Queues
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler

if TYPE_CHECKING:
    from sqlalchemy import ColumnElement, Connection

    from foreword.app.commands import Commands
    from foreword.app.doctor import Doctor
    from foreword.beads.cache import IssueCache
    from foreword.beads.mirror import Mirror
    from foreword.beads.tracker import Tracker
    from foreword.code.commands import Code
    from foreword.code.ranking.sources import SourceLoader
    from foreword.code.ranking.track_record import TrackRecords
    from foreword.code.sync.trees import Trees
    from foreword.code.targets import Targets
    from foreword.context.agents import Agents
    from foreword.context.opening import OpeningRules
    from foreword.context.replies import Context
    from foreword.context.stats import Stats
    from foreword.context.turn import ReplySources
    from foreword.history.commands import History
    from foreword.history.entries.withheld import KnownSecrets
    from foreword.history.index import HistoryIndex
    from foreword.history.project_commands import ProjectCommands
    from foreword.history.projects import Projects
    from foreword.history.recording.catchup import CatchUp
    from foreword.history.recording.recorder import Recorder
    from foreword.hosts.base import Sessions
    from foreword.memory.capture.worker import CaptureWorker
    from foreword.memory.commands import MemoryCommands
    from foreword.memory.index import MemoryIndex
    from foreword.memory.learn.background import Learner
    from foreword.memory.learn.reading import BatchReader
    from foreword.memory.local import MemoryWriter
    from foreword.search.model import Model
    from foreword.storage.database import Database
    from foreword.team.client.commands import Team
    from foreword.team.client.outbox import Outbox
    from foreword.team.client.sender import Sender


class _Maintained(Protocol):
    def maintain(self) -> None: ...


class _Closed(Protocol):
    def close(self) -> None: ...


T = TypeVar("T")
M = TypeVar("M", bound=_Maintained)
C = TypeVar("C", bound=_Closed)


class lazy(Generic[T]):
    """A `cached_property` that runs once even when several threads ask together."""

    def __init__(self, make: Callable[[App], T]) -> None:
        self._make, self._lock = make, threading.Lock()

    def __get__(self, app: App, owner: type) -> T:
        made: dict[str, T] = vars(app)
        with self._lock:
            if self._make.__name__ not in made:
                made[self._make.__name__] = self._make(app)
        return made[self._make.__name__]


class App:
    def __init__(self, home: Path, *, is_daemon: bool = False, read_only: bool = False) -> None:
        self.home = home
        self.is_daemon = is_daemon
        self.read_only = read_only  # in a sandbox, where nothing under `home` may be written
        self.log = Log(home, read_only)
        self.scheduler = Scheduler(self.log, enabled=is_daemon)
        self.replies, self.follow_ups = Queues(), Queues()  # see `hook.run`
        self._to_maintain: list[_Maintained] = []
        self._to_close: list[_Closed] = []

    def maintain(self) -> None:
        """Let each service unload what is idle, and retry what is due."""
        for service in self._to_maintain[::-1]:
            with self.log.guard(f"upkeep of {type(service).__name__}"):
                service.maintain()

    def close(self) -> None:
        self.scheduler.stop()
        for service in self._to_close[::-1]:  # a service is made after those that it needs
            with self.log.guard(f"upkeep of {type(service).__name__}"):
                service.close()

    @lazy
    def database(self) -> Database:
        from foreword.storage.database import Database

        return self._closed(Database(self.home, self.log, self.read_only, self._restart))

    @lazy
    def model(self) -> Model:
        from foreword.search.model import Model

        return Model(self.log, self.scheduler)

    @lazy
    def host_sessions(self) -> Sessions:
        from foreword.hosts.base import Sessions

        return Sessions()

    # History

    @lazy
    def projects(self) -> Projects:
        from foreword.history.projects import Projects

        return Projects(self.database)

    @lazy
    def project_commands(self) -> ProjectCommands:
        from foreword.history.project_commands import ProjectCommands

        return ProjectCommands(self.projects)

    @lazy
    def secrets(self) -> KnownSecrets:
        from foreword.history.entries.withheld import KnownSecrets

        return KnownSecrets()

    @lazy
    def recorder(self) -> Recorder:
        from foreword.history.recording.recorder import Recorder

        recorder = Recorder(
            self.home, self.log, self.scheduler, self.projects, self.secrets, self._drop_captured
        )
        return self._closed(self._maintained(recorder))

    @lazy
    def catch_up(self) -> CatchUp:
        from foreword.history.recording.catchup import CatchUp

        return CatchUp(
            self.log, self.scheduler, self.recorder, partial(upkeep.after_messages, self)
        )

    @lazy
    def history_index(self) -> HistoryIndex:
        from foreword.history.index import HistoryIndex

        return self._maintained(HistoryIndex(self.database, self.model, self.log, self.scheduler))

    @lazy
    def history(self) -> History:
        from foreword.history.commands import History

        return History(
            self.scheduler,
            self.projects,
            self.history_index,
            self.recorder,
            self.memory_writer.forget_captured,
            self.memory_index.settle,
        )

    # Memory

    @lazy
    def memory_index(self) -> MemoryIndex:
        from foreword.memory.index import MemoryIndex

        return self._maintained(MemoryIndex(self.database, self.model, self.log, self.scheduler))

    @lazy
    def memory_writer(self) -> MemoryWriter:
        from foreword.memory.local import MemoryWriter

        return MemoryWriter(self.memory_index, self.outbox)

    @lazy
    def memories(self) -> MemoryCommands:
        from foreword.memory.commands import MemoryCommands

        return MemoryCommands(self.projects, self.memory_writer, self.history_index, self.team)

    @lazy
    def capture(self) -> CaptureWorker:
        from foreword.memory.capture.worker import CaptureWorker

        return CaptureWorker(self.scheduler, self.memory_writer)

    @lazy
    def batch_reader(self) -> BatchReader:
        from foreword.memory.learn.reading import BatchReader

        return BatchReader(self.log, self.memory_writer)

    @lazy
    def learner(self) -> Learner:
        from foreword.memory.learn.background import Learner

        return self._maintained(Learner(self.log, self.scheduler, self.projects, self.batch_reader))

    # The team's server, and Beads

    @lazy
    def sender(self) -> Sender:
        from foreword.team.client.sender import Sender

        return self._maintained(Sender(self.log, self.scheduler, self.database))

    @lazy
    def outbox(self) -> Outbox:
        from foreword.team.client.outbox import Outbox

        return Outbox(self.projects, self.sender)

    @lazy
    def team(self) -> Team:
        from foreword.team.client.commands import Team

        return Team(self.scheduler, self.projects, self.outbox, self.sender)

    @lazy
    def beads_cache(self) -> IssueCache:
        from foreword.beads.cache import IssueCache

        return self._maintained(IssueCache(self.home, self.scheduler))

    @lazy
    def beads(self) -> Tracker:
        from foreword.beads.tracker import Tracker

        return Tracker(self.log, self.beads_cache)

    @lazy
    def beads_mirror(self) -> Mirror:
        from foreword.beads.mirror import Mirror

        return self._maintained(Mirror(self.scheduler, self.database))

    # Code. Only `track_records` needs the database, so a first build does not wait for SQLAlchemy.

    @lazy
    def ranking_sources(self) -> SourceLoader:
        from foreword.code.ranking.sources import SourceLoader

        return self._maintained(SourceLoader(self.scheduler, self.model))

    @lazy
    def trees(self) -> Trees:
        from foreword.code.sync.trees import Trees

        return self._maintained(
            Trees(self.home, self.log, self.scheduler, self.ranking_sources.refresh)
        )

    @lazy
    def targets(self) -> Targets:
        from foreword.code.disk.clones import Clones
        from foreword.code.targets import Targets

        return Targets(self.log, self.trees, Clones(self.scheduler), self.read_only)

    @lazy
    def code(self) -> Code:
        from foreword.code.commands import Code
        from foreword.code.engines.builtin import BuiltinEngine
        from foreword.code.engines.semble import SembleEngine

        shared = self.log, self.scheduler, self.targets
        builtin = BuiltinEngine(*shared, self.ranking_sources, lambda: self.track_records)
        return Code(*shared, builtin, SembleEngine(*shared))

    @lazy
    def track_records(self) -> TrackRecords:
        from foreword.code.ranking.track_record import TrackRecords

        return TrackRecords(self.scheduler, self.projects, self.ranking_sources)

    # What is injected

    @lazy
    def agents(self) -> Agents:
        from foreword.context.agents import Agents

        return self._closed(Agents(self.scheduler, self.database))

    @lazy
    def reply_sources(self) -> ReplySources:
        from foreword.context.turn import ReplySources

        return ReplySources(
            log=self.log,
            database=self.database,
            projects=self.projects,
            model=self.model,
            code=self.code,
            history_index=self.history_index,
            memory_index=self.memory_index,
            capture=self.capture,
            beads_cache=self.beads_cache,
        )

    @lazy
    def context(self) -> Context:
        from foreword.context.replies import Context

        return Context(self.reply_sources, self.agents)

    @lazy
    def opening_rules(self) -> OpeningRules:
        from foreword.context.opening import OpeningRules

        return OpeningRules(self.reply_sources, self.memory_writer)

    @lazy
    def stats(self) -> Stats:
        from foreword.context.stats import Stats

        return Stats(self.projects)

    # Work across features

    @lazy
    def doctor(self) -> Doctor:
        from foreword.app.doctor import Doctor

        return Doctor(self)

    @lazy
    def commands(self) -> Commands:
        from foreword.app.commands import Commands

        return Commands(self)

    def _maintained(self, service: M) -> M:
        self._to_maintain.append(service)
        return service

    def _closed(self, service: C) -> C:
        self._to_close.append(service)
        return service

    def _restart(self) -> None:
        """Any service may hold ids of a database that was replaced, so a new daemon goes on."""
        if self.is_daemon:
            os.kill(os.getpid(), signal.SIGTERM)

    def _drop_captured(
        self, request: Request, connection: Connection, which: ColumnElement[bool]
    ) -> None:
        """These messages were not the user's, or were undone. The same words may yet be said."""
        self.memory_writer.forget_captured(request, connection, which, bury=False)
