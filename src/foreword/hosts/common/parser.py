"""Turning a transcript into batches of events, from where the last reading stopped."""

import json
import re
import time
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Generic, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from foreword.core.events import Batch, Event, Kind, Rewind
from foreword.errors import ForewordError
from foreword.hosts.common import jsonl
from foreword.hosts.common.fields import Json, seconds
from foreword.hosts.common.jsonl import MAX_LINE_BYTES
from foreword.hosts.common.questions import with_answers
from foreword.hosts.common.tools import tool_event

BATCH_BYTES = 2_000_000
MAX_DOCUMENT_BYTES = 512 * 1024 * 1024
FINGERPRINT_BYTES = 256
# A call that has had no result for this long will never get one.
ABANDONED_SECONDS = 6 * 3600


class State(msgspec.Struct, omit_defaults=True):
    """What earlier records said about later ones. It is stored, so it holds no one's words."""

    session: str = ""
    subagent: str = ""
    folder: str = ""
    remote_url: str = ""
    folder_sha256: str = ""
    compartment: str = ""


R = TypeVar("R")
S = TypeVar("S", bound=State)


class Cursor(msgspec.Struct, array_like=True):
    done: int = 0  # events before this offset have been given out
    reread_from: int = 0  # where the oldest call that still awaits its result begins
    fingerprint: int = 0  # of the bytes just before `done`
    state: Json = {}
    time: float = 0


class _Call(NamedTuple):
    base: Event
    name: str
    arguments: Json
    cwd: str
    offset: int


class TranscriptParser(ABC, Generic[R, S]):
    """Turns the records of one file into events."""

    host: ClassVar[str]
    decoder: ClassVar[msgspec.json.Decoder[Any]] = jsonl.OBJECTS

    def __init__(self, path: Path, state: S) -> None:
        self.path = path
        self.state = state
        self.time = path.stat().st_mtime
        self.offset = 0
        self.calls: dict[str, _Call] = {}
        self._file: BinaryIO | None = None

    @abstractmethod
    def parse(self, record: R) -> list[Event] | None:
        """None for a record of an unknown type."""

    def records_in(self, document: Json) -> list[Any]:
        """Of a file that is one JSON document."""
        return [document]

    def base(self, record_id: str | None, stamp: object) -> Event:
        self.time = seconds(stamp, self.time)
        return Event(
            kind=Kind.NOTICE,
            host=self.host,
            session=self.state.session or self.path.stem,
            folder=self.state.folder,
            remote_url=self.state.remote_url,
            folder_sha256=self.state.folder_sha256,
            time=self.time,
            id=record_id or f"byte-{self.offset}",
            subagent=self.state.subagent,
            compartment=self.state.compartment,
        )

    def begin_call(
        self, base: Event, call_id: str, name: str, arguments: Json, cwd: str = ""
    ) -> None:
        call_id = call_id or f"{base.id}-{len(self.calls)}"
        self.calls[call_id] = _Call(replace(base, id=call_id), name, arguments, cwd, self.offset)

    def end_call(self, call_id: str, output: str = "", failed: bool = False) -> list[Event]:
        call = self.calls.pop(call_id, None)
        if not call:
            return []
        return [tool_event(call.base, call.name, call.arguments, output, failed, call.cwd)]

    def end_all_calls(self) -> list[Event]:
        """The conversation has moved on, so the open calls will get no result."""
        return [event for call_id in list(self.calls) for event in self.end_call(call_id)]

    def rewind(self, rewind: Rewind, stamp: object = None) -> list[Event]:
        """Without a time of its own, it follows the last event directly."""
        undoing = replace(self.base(None, stamp), kind=Kind.REWIND, rewind=rewind)
        return [] if undoing.subagent else [*self.end_all_calls(), undoing]

    def next_lines(self, count: int = 1) -> list[bytes]:
        """A look ahead, for a record whose meaning depends on those after it."""
        if not self._file:
            return []
        lines = [line for _ in range(count) if (line := self._file.readline(MAX_LINE_BYTES))]
        self._file.seek(-sum(map(len, lines)), 1)
        return lines

    def batches(self, cursor: str) -> Iterator[Batch]:
        with self.path.open("rb") as file:
            self._file, start = file, self._resume(file, cursor)
            file.seek(start.reread_from)
            batch, self.offset, given = Batch([], "", 0), start.reread_from, start.done
            while line := file.readline(MAX_LINE_BYTES):
                is_new = self.offset >= start.done
                if not self.add_line(line, batch if is_new else Batch([], "", 0)):
                    break
                self.offset += len(line)
                if self.offset - given >= BATCH_BYTES:
                    yield self._closed(batch, file, given)
                    batch, given = Batch([], "", 0), self.offset
            if self.time < time.time() - ABANDONED_SECONDS:
                batch.events += self.end_all_calls()
            if self.offset > given or batch.events:
                yield self._closed(batch, file, given)

    def document(self, cursor: str) -> Iterator[Batch]:
        """For a file that is one JSON document. Any change makes it new as a whole."""
        status = self.path.stat()
        batch = Batch([], f"{status.st_size} {status.st_mtime_ns}", status.st_size)
        if batch.cursor == cursor:
            return
        if status.st_size > MAX_DOCUMENT_BYTES:
            raise ForewordError(f"{self.path} is over {MAX_DOCUMENT_BYTES >> 20} MB; split it")
        try:
            found = self.records_in(jsonl.decode(self.path.read_bytes()))
        except (ValueError, RecursionError):
            found, batch.broken_records = [], 1
        for self.offset, record in enumerate(found):
            self.add(record, batch)
        yield batch

    def add(self, record: R, batch: Batch) -> None:
        if (events := self.parse(record)) is None:
            batch.unknown_records += 1
        else:
            batch.events += with_answers(events)

    def add_line(self, line: bytes, batch: Batch) -> bool:
        """False for a last line that is cut short: the host may still be writing it."""
        try:
            self.add(jsonl.decode(line, self.decoder), batch)
        except msgspec.ValidationError:
            batch.unknown_records += 1
        except (ValueError, RecursionError):
            if not line.endswith(b"\n") and len(line) < MAX_LINE_BYTES:
                return False
            batch.broken_records += bool(line.strip())
        return True

    def _resume(self, file: BinaryIO, text: str) -> Cursor:
        with suppress(msgspec.DecodeError):
            cursor = msgspec.json.decode(text, type=Cursor)
            if cursor.fingerprint == _fingerprint(file, cursor.done):
                self.state = msgspec.convert(cursor.state, type(self.state))
                self.time = cursor.time
                return cursor
        return Cursor()

    def _closed(self, batch: Batch, file: BinaryIO, given: int) -> Batch:
        reread_from = min((call.offset for call in self.calls.values()), default=self.offset)
        fingerprint = _fingerprint(file, self.offset)
        cursor = Cursor(
            self.offset, reread_from, fingerprint, msgspec.to_builtins(self.state), self.time
        )
        file.seek(self.offset)
        batch.cursor = json.dumps(msgspec.to_builtins(cursor))
        batch.bytes_read = self.offset - given
        return batch


def _fingerprint(file: BinaryIO, end: int) -> int:
    """Tells a file that grew from one that was replaced."""
    start = max(0, end - FINGERPRINT_BYTES)
    file.seek(start)
    tail = file.read(end - start)
    # Mostly its layout: a full checksum could confirm a guess at a password in it.
    return zlib.crc32(re.sub(rb'[^\s",:{}]', b"x", tail), zlib.crc32(tail) & 0xF)
