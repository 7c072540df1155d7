"""`import` and `export`. Both run in the caller's process, and leave the daemon free for hooks."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import select

from foreword import hosts
from foreword.core.events import Event
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history import archive, projects, sessions, transcripts
from foreword.history.intake import Intake
from foreword.hosts.base import Host
from foreword.hosts.common.tools import tool_event
from foreword.storage.database import Database
from foreword.storage.tables import history as tables

# A session in which nothing was said leaves a file no larger than this.
BOOKKEEPING_BYTES = 5000
_SUFFIXES = (".jsonl", ".json", ".ndjson", ".db", ".sqlite", ".zst")
_NOT_ENTERED = {".git", "node_modules"}


@dataclass
class Report:
    files: int = 0
    sessions: set[tuple[str, str]] = field(default_factory=set)
    messages: int = 0
    memories: int = 0
    unknown_records: int = 0
    broken_records: int = 0
    switched_off: int = 0
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


class Import:
    """One bad file costs only itself. A database that fails ends the run, which can be resumed."""

    def __init__(self, request: Request, on_progress: Callable[[int, int], None]) -> None:
        self.report = Report()
        self._request = request
        self._on_progress = on_progress
        self._done = self._total = 0

    def everything(self) -> None:
        from foreword.beads import contextweave

        found = [
            (path, host)
            for host in map(hosts.get, hosts.NAMES)
            for path in host.transcripts(self._request.env)
        ]
        self._files(found, at_home=True)
        if workspace := contextweave.found(self._request):
            try:
                self._traces(workspace)
            except ForewordError as error:
                self.report.warnings.append(str(error))

    def paths(self, paths: list[Path]) -> None:
        from foreword.beads import contextweave

        found: list[tuple[Path, Host | None]] = []
        workspaces = []
        for path in paths:
            try:
                if path.is_dir() and contextweave.is_workspace(path):
                    workspaces.append(path)
                    found += _walk(path)
                else:
                    found += _named(path)
            except (OSError, ForewordError) as error:
                self.report.errors.append(str(error))
        self._files(found, at_home=False)
        for workspace in workspaces:
            self._traces(workspace)

    def _files(self, found: list[tuple[Path, Any]], at_home: bool) -> None:
        # Oldest first, so that a session is read before its forks.
        sized = [(_stat(path), path.resolve(), host) for path, host in dict(found).items()]
        self._total = sum(size for (_, size), _, _ in sized)
        for (_, size), path, host in sorted(sized, key=lambda item: item[:2]):
            end = self._done + size
            try:
                if host:
                    # A transcript that names no folder is filed here only if it was pointed to.
                    request = self._request.at(path.parent) if at_home else self._request
                    self._transcript(request, path, host)
                else:
                    self._export(path)
                self.report.files += 1
            except OSError as error:
                self.report.errors.append(f"{path} cannot be read ({error.strerror or error})")
            except (ForewordError, ValueError, RecursionError) as error:
                self.report.errors.append(f"{path}: {error}")
                # If the database is the cause, this raises too.
                with self._request.runtime.get(Database).write() as connection:
                    transcripts.probe(connection)
            self._advance(end - self._done)

    def _advance(self, size: int) -> None:
        self._done += size
        self._on_progress(min(self._done, self._total), self._total)

    def _transcript(self, request: Request, path: Path, host: Host) -> None:
        intake = Intake(request)
        source = transcripts.Source(path, host.name, partial(host.read, path))
        try:
            progress = transcripts.read(intake, source, lambda b: self._advance(b.bytes_read))
        finally:
            self._count(intake)
        self.report.unknown_records += progress.unknown_records
        self.report.broken_records += progress.broken_records
        is_odd = progress.unknown_records or progress.broken_records
        if not progress.events and (is_odd or _stat(path)[1] > BOOKKEEPING_BYTES):
            self.report.warnings.append(
                f"no messages were found in {path}; a newer Foreword may know its format"
            )

    def _count(self, intake: Intake) -> None:
        self.report.messages += intake.added
        self.report.sessions |= intake.sessions
        self.report.switched_off += intake.switched_off

    def _traces(self, workspace: Path) -> None:
        """Traces are cut copies, so a session that is held in full takes nothing from them."""
        from foreword.beads import contextweave

        by_session: dict[tuple[str, str], list[Event]] = defaultdict(list)
        for event in contextweave.events(self._request, workspace):
            by_session[event.host, event.session].append(_unpacked(event))
        intake = Intake(self._request)
        for name, events in by_session.items():
            with self._request.runtime.get(Database).read() as connection:
                is_held = sessions.holds_other_than(connection, *name, {e.id for e in events})
            if not is_held:
                intake.take(enumerate(events))
        self._count(intake)
        self.report.files += 1

    def _export(self, path: Path) -> None:
        merge = archive.Merge(self._request)
        memories: list[archive.Memory] = []
        with path.open("rb") as file:
            while text := file.readline(archive.MAX_LINE_BYTES):
                self._advance(len(text))
                try:
                    line = archive.decode(text)
                except msgspec.ValidationError:
                    self.report.unknown_records += 1
                except (msgspec.DecodeError, RecursionError):
                    self.report.broken_records += bool(text.strip())
                else:
                    if isinstance(line, archive.Memory):
                        memories.append(line)
                    else:
                        merge.take(line)
        merge.finish()
        self.report.messages += merge.added
        self.report.sessions |= merge.sessions
        self.report.broken_records += merge.orphans
        self._memories(memories)

    def _memories(self, lines: list[archive.Memory]) -> None:
        from foreword.memory import transfer

        by_project: dict[str | None, list[dict[str, Any]]] = defaultdict(list)
        for line in lines:
            by_project[line.project].append(line.record)
        for key, records in by_project.items():
            with self._request.runtime.get(Database).write() as connection:
                project = projects.by_key(connection, key) if key else None
                self.report.memories += transfer.restore(
                    self._request, connection, project, records
                )


def export(request: Request, here_only: bool) -> Iterator[archive.Line]:
    from foreword.memory import transfer

    yield archive.Header(archive.VERSION)
    heads = select(tables.projects.c.id).where(tables.projects.c.joined_to.is_(None))
    if here_only:
        heads = heads.where(tables.projects.c.id.in_(projects.scope(request)))
    with request.runtime.get(Database).read() as connection:
        if not here_only:
            yield from archive.tombstones(connection)
        for id in connection.scalars(heads).all():
            project = projects.get(connection, id)
            yield from archive.lines_of(request, connection, project)
            for member in project.scope:
                for record in transfer.exported(connection, member):
                    yield archive.Memory(project.key, record)
        if not here_only:
            yield from (archive.Memory(None, r) for r in transfer.exported(connection, None))


def _unpacked(event: Event) -> Event:
    """A trace has a call's arguments and result as JSON, unless it cut them short."""
    if not (call := event.tool) or not (arguments := _object(call.input)):
        return event
    result = _object(call.output)
    printed = [str(result[name]) for name in ("stdout", "stderr") if name in result]
    return tool_event(event, call.name, arguments, "\n".join(printed) or call.output, call.failed)


def _object(text: str) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        return {}


def _named(path: Path) -> list[tuple[Path, Host | None]]:
    """What there is to read at a path that the user gave. No host means an export."""
    if not path.exists():
        raise ForewordError(f"{path} does not exist; check the path")
    if not (path.is_dir() or path.is_file()):
        raise ForewordError(f"{path} is not a file or a folder; save it to a file first")
    if found := (_walk(path) if path.is_dir() else _recognised(path)):
        return found
    raise ForewordError(
        f"no transcript or export was recognised in {path}; `foreword import` with no path finds"
        " the hosts' own"
    )


def _walk(top: Path) -> list[tuple[Path, Host | None]]:
    found = []
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name not in _NOT_ENTERED]
        for path in (Path(folder, name) for name in names if name.endswith(_SUFFIXES)):
            if path.is_file() and os.access(path, os.R_OK):
                found += _recognised(path)
    return found


def _recognised(path: Path) -> list[tuple[Path, Host | None]]:
    if archive.is_export(path):
        return [(path, None)]
    host = next((host for host in map(hosts.get, hosts.NAMES) if host.recognises(path)), None)
    return [(path, host)] if host else []


def _stat(path: Path) -> tuple[float, int]:
    try:
        status = path.stat()
    except OSError:  # reported when it is read
        return 0, 0
    return status.st_mtime, status.st_size
