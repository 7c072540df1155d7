"""One run of `import`: transcripts, exports and ContextWeave traces, file by file."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from foreword import hosts
from foreword.core.events import Event
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history import sessions
from foreword.history.checkouts import Checkouts
from foreword.history.recording import transcripts
from foreword.history.recording.bulk import BulkWriter
from foreword.history.recording.corrections import Corrections
from foreword.history.recording.recorder import Recorder
from foreword.hosts.base import Host, UnreadFormat
from foreword.hosts.common.jsonl import object_in
from foreword.hosts.common.tools import tool_event
from foreword.text.plurals import counted
from foreword.transfer import discovery
from foreword.transfer.merging import Merge
from foreword.transfer.report import Report

if TYPE_CHECKING:
    from foreword.memory.local import MemoryWriter

# A session in which nothing was said leaves a file no larger than this.
BOOKKEEPING_BYTES = 5000


class Import:
    """One bad file costs only itself. A database that fails ends the run, which can be resumed."""

    def __init__(
        self,
        recorder: Recorder,
        memories: Callable[[], "MemoryWriter"],
        request: Request,
        on_progress: Callable[[int, int], None],
    ) -> None:
        """`memories` is called only when there are some to change, as it is slow to load."""
        self.report = Report()
        self._recorder, self._database = recorder, recorder.database
        self._memories = memories
        self._request = request
        self._on_progress = on_progress
        self._done = self._total = 0
        self._checkouts = Checkouts(self._database, request)

    def everything(self) -> None:
        from foreword.beads import contextweave

        self._files(discovery.of_hosts(self._request.env), at_home=True)
        if workspace := contextweave.found(self._request):
            try:
                self._traces(workspace)
            except ForewordError as error:
                self.report.warnings.append(str(error))

    def paths(self, paths: list[Path]) -> None:
        from foreword.beads import contextweave

        found: discovery.Found = []
        workspaces = []
        for path in paths:
            try:
                if path.is_dir() and contextweave.is_workspace(path):
                    workspaces.append(path)
                    found += discovery.under(path)
                else:
                    found += discovery.at(path)
            except (OSError, ForewordError) as error:
                self.report.errors.append(str(error))
        self._files(found, at_home=False)
        for workspace in workspaces:
            self._traces(workspace)

    def _files(self, found: discovery.Found, at_home: bool) -> None:
        # Oldest first, so that a session is read before its forks.
        sized = [(_stat(path), path.resolve(), host) for path, host in dict(found).items()]
        self._total = sum(size for (_, size), _, _ in sized)
        unread: dict[str, list[Path]] = defaultdict(list)
        for (_, size), path, host in sorted(sized, key=lambda item: item[:2]):
            end = self._done + size
            try:
                if host:
                    # A transcript that names no folder is filed here only if it was pointed to.
                    request = self._request.at(path.parent) if at_home else self._request
                    self._transcript(request, path, host)
                else:
                    Merge(self._memories(), self._request, self.report).read(path, self._advance)
                self.report.files += 1
            except UnreadFormat as error:
                unread[str(error)].append(path)
            except OSError as error:
                self.report.errors.append(f"{path} cannot be read ({error.strerror or error})")
            except (ForewordError, ValueError, RecursionError) as error:
                self.report.errors.append(f"{path}: {error}")
                # If the database is the cause, this raises too.
                with self._database.write() as connection:
                    transcripts.probe(connection)
            self._advance(end - self._done)
        for name, paths in unread.items():
            self.report.warnings.append(
                f"{name} cannot be read by this version of Foreword;"
                f" skipped {counted(len(paths), 'file')}, such as {paths[0]}"
            )
        self._correct_older_messages()

    def _correct_older_messages(self) -> None:
        """An earlier release may have stored a host's words as the user's."""
        for host in map(hosts.get, hosts.NAMES):
            with self._database.write() as connection:
                drop = partial(self._recorder.before_deleting, self._request, connection)
                Corrections(connection, drop).reclassify(host.name, host.classify)

    def _advance(self, size: int) -> None:
        self._done += size
        self._on_progress(min(self._done, self._total), self._total)

    def _transcript(self, request: Request, path: Path, host: Host) -> None:
        writer = self._recorder.bulk_writer(request, checkouts=self._checkouts)
        source = transcripts.Transcript(path, host)
        try:
            progress = transcripts.read(writer, source, lambda b: self._advance(b.bytes_read))
        finally:
            self._count(writer)
        self.report.unknown_records += progress.unknown_records
        self.report.broken_records += progress.broken_records
        is_odd = progress.unknown_records or progress.broken_records
        if not progress.events and (is_odd or _stat(path)[1] > BOOKKEEPING_BYTES):
            self.report.warnings.append(
                f"no messages were found in {path}; a newer Foreword may know its format"
            )

    def _count(self, writer: BulkWriter) -> None:
        self.report.messages += writer.added
        self.report.sessions |= writer.sessions
        self.report.switched_off += writer.switched_off

    def _traces(self, workspace: Path) -> None:
        """Traces are cut copies, so a session that is stored in full takes nothing from them."""
        from foreword.beads import contextweave

        by_session: dict[tuple[str, str], list[Event]] = defaultdict(list)
        for event in contextweave.events(self._request, workspace):
            by_session[event.host, event.session].append(_unpacked(event))
        writer = self._recorder.bulk_writer(self._request, checkouts=self._checkouts)
        for name, events in by_session.items():
            with self._database.read() as connection:
                is_stored = sessions.has_other_messages(connection, *name, {e.id for e in events})
            if not is_stored:
                writer.add(enumerate(events))
        self._count(writer)
        self.report.files += 1


def _unpacked(event: Event) -> Event:
    """A trace has a call's arguments and result as JSON, unless it cut them short."""
    if not (call := event.tool) or not (arguments := object_in(call.input)):
        return event
    result = object_in(call.output)
    printed = [str(result[name]) for name in ("stdout", "stderr") if name in result]
    return tool_event(event, call.name, arguments, "\n".join(printed) or call.output, call.failed)


def _stat(path: Path) -> tuple[float, int]:
    try:
        status = path.stat()
    except OSError:  # reported when it is read
        return 0, 0
    return status.st_mtime, status.st_size
