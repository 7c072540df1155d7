"""Merging an export into this machine's history and memories. It only ever adds."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from sqlalchemy import Connection, insert, update

from foreword.core.agent_shell import is_agent_shell
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history import projects, sessions
from foreword.history.entries import Entry, Place
from foreword.history.recording import store
from foreword.storage.tables import history as tables
from foreword.transfer import export_format
from foreword.transfer.export_format import Forgotten, Message, Session
from foreword.transfer.report import Report

if TYPE_CHECKING:
    from foreword.memory.local import MemoryWriter

MAX_WAITING_CHARS = 2_000_000


class Merge:
    def __init__(self, memories: "MemoryWriter", request: Request, report: Report) -> None:
        self._writer = memories
        self._request = request
        self._report = report
        self._database = memories.database
        self._known: dict[tuple[str, str], Session] = {}
        self._memories: dict[str | None, list[dict[str, Any]]] = defaultdict(list)  # by project
        self._waiting: list[Message] = []
        self._waiting_chars = 0
        self._missing_ends = 0

    def read(self, path: Path, on_bytes: Callable[[int], None]) -> None:
        first_skipped = ""
        with path.open("rb") as file:
            export_format.check_encoding(file.peek()[:20])
            lines = iter(lambda: file.readline(export_format.MAX_LINE_BYTES), b"")
            for number, text in enumerate(lines, 1):
                on_bytes(len(text))
                if problem := self._take(text):
                    first_skipped = first_skipped or f"line {number} ({problem})"
        if first_skipped:
            self._report.warnings.append(
                f"{path} has lines that were skipped; the first is {first_skipped}"
            )
        self._flush()
        self._link_forks()
        if self._missing_ends > 0:
            # An edit is a tombstone and then a memory, so half of the memories could erase one.
            raise ForewordError(
                "this export is cut short: its last line is missing. The messages before the cut"
                " were imported, but no memories; export or copy it again"
            )
        self._restore_memories()

    def _take(self, text: bytes) -> Exception | None:
        """Returns why the line was skipped, if it was."""
        try:
            line = export_format.decode(text)
        except (msgspec.DecodeError, RecursionError) as error:
            if not text.strip():
                return None
            if "`$.type`" in str(error):
                self._report.unknown_records += 1
            else:
                self._report.broken_records += 1
            return error
        match line:
            case Message():
                self._waiting.append(export_format.redacted(self._request, line))
                self._waiting_chars += len(line.text)
            case export_format.Header():
                self._missing_ends += line.has_end
            case export_format.End():
                self._missing_ends -= 1
            case Session():
                self._known[line.host, line.session] = line
            case export_format.Project():
                with self._database.write() as connection:
                    projects.by_key(connection, line.key, line.name)
            case Forgotten():
                self._keep_out(line)
            case export_format.Memory():
                self._memories[line.project].append(line.record)
        if len(self._waiting) == store.MAX_ENTRIES or self._waiting_chars > MAX_WAITING_CHARS:
            self._flush()
        return None

    def _restore_memories(self) -> None:
        from foreword.memory import transfer

        if (by_agent := is_agent_shell()) and self._memories:
            self._report.warnings.append(
                "memories that an agent imports are notes; import from your own terminal for rules"
            )
        for key, records in self._memories.items():
            with self._database.write() as connection:
                project = projects.by_key(connection, key) if key else None
            self._report.memories += transfer.restore(
                self._writer, self._request, project, records, by_agent
            )

    def _link_forks(self) -> None:
        with self._database.write() as connection:
            for line in self._known.values():
                if parent := line.parent and sessions.named(connection, line.host, line.parent):
                    unlinked = {"host": line.host, "name": line.session, "parent_id": None}
                    link = {"parent_id": parent.id, "forked_at": line.forked_at or 0}
                    connection.execute(update(tables.sessions).filter_by(**unlinked).values(link))

    def _keep_out(self, line: Forgotten) -> None:
        with self._database.write() as connection:
            if not sessions.named(connection, line.host, line.session):
                row = {"host": line.host, "name": line.session, "until": line.until}
                connection.execute(insert(tables.forgotten_sessions).prefix_with("OR IGNORE"), row)

    def _flush(self) -> None:
        waiting, self._waiting, self._waiting_chars = self._waiting, [], 0
        with self._database.write() as connection:
            for name, group in itertools.groupby(waiting, lambda line: (line.host, line.session)):
                self._add(connection, name, group)

    def _add(self, connection: Connection, name: tuple[str, str], lines: Iterable[Message]) -> None:
        entries = [msgspec.convert(line, Entry, from_attributes=True) for line in lines]
        if not (session := self._known.get(name)):
            self._report.broken_records += len(entries)  # their session's line was lost
            return
        project = projects.by_key(connection, session.project)
        place = Place(*name, session.folder)
        if added := store.add(connection, project, place, entries):
            self._report.messages += added
            self._report.sessions.add(name)
