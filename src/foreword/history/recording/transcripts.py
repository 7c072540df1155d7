"""Reading a transcript from where the last reading stopped."""

import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, delete, insert, select

from foreword.client import VERSION
from foreword.core.events import Batch, Kind
from foreword.history.recording.bulk import BulkWriter, Numbered
from foreword.hosts.base import Host
from foreword.storage.database import Database
from foreword.storage.tables.history import transcripts

# What a restore shows of the work, as against the requests, comes from its last steps.
SKIMMED_STEPS = 80
# Every transcript is read again when this changes. Raise the number after fixing a host's reader.
READER = f"{VERSION} 3"

_ALWAYS_SKIMMED = (Kind.PROMPT, Kind.PLAN, Kind.REWIND)
_FIND = select(transcripts).where(
    transcripts.c.path == bindparam("path"), transcripts.c.session == bindparam("session")
)
_NOTE = insert(transcripts).prefix_with("OR IGNORE")
_SAVE = insert(transcripts).prefix_with("OR REPLACE")


class Transcript(NamedTuple):
    path: Path
    host: Host
    session: str = ""  # the live session that it is read for


@dataclass
class Progress:
    path: str
    session: str
    host: str
    reader: str = ""
    cursor: str = ""
    stamp: str = ""
    events: int = 0
    unknown_records: int = 0
    broken_records: int = 0
    read_at: float = 0


def follow(connection: Connection, path: str, host: str, session: str) -> None:
    """Note a live session's transcript, so that it is read even if no later hook comes."""
    row = {"path": path, "session": session, "host": host, "read_at": time.time()}
    connection.execute(_NOTE, row)


def probe(connection: Connection) -> None:
    follow(connection, "", "", "")
    connection.execute(delete(transcripts).filter_by(path=""))


def is_read(row: Row[Any]) -> bool:
    return (row.reader, row.stamp) == (READER, _stamp(Path(row.path)))


def read(writer: BulkWriter, source: Transcript, on_batch: Callable[[Batch], object]) -> Progress:
    """The counts are those of the whole file, earlier readings included."""
    database = writer.database
    progress, stamp = _progress(database, source), _stamp(source.path)
    if progress.stamp == stamp:
        return progress
    switched_off = writer.switched_off

    def save() -> None:
        # What the settings kept out this time may be wanted once they change.
        if writer.switched_off == switched_off and not writer.in_withheld_turn:
            progress.read_at = time.time()
            with database.write() as connection:
                connection.execute(_SAVE, asdict(progress))

    for number, batch in enumerate(source.host.read(source.path, progress.cursor, source.session)):
        if number:  # most files have one batch, and so need one write
            save()
        writer.add(enumerate(batch.events, progress.events))
        progress.cursor = batch.cursor
        progress.events += len(batch.events)
        progress.unknown_records += batch.unknown_records
        progress.broken_records += batch.broken_records
        on_batch(batch)
    progress.stamp = stamp
    save()
    return progress


def skim(writer: BulkWriter, source: Transcript, deadline: float) -> None:
    """Take only what a restore needs from the unread part, and leave the rest for `read`."""
    progress = _progress(writer.database, source)
    said: list[Numbered] = []
    steps: deque[Numbered] = deque(maxlen=SKIMMED_STEPS)
    for batch in source.host.read(source.path, progress.cursor, source.session):
        for pair in enumerate(batch.events, progress.events):
            (said if pair[1].kind in _ALWAYS_SKIMMED else steps).append(pair)
        progress.events += len(batch.events)
        if time.monotonic() > deadline:
            break
    writer.add(sorted([*said, *steps], key=lambda pair: pair[0]))


def _progress(database: Database, source: Transcript) -> Progress:
    key = {"path": str(source.path), "session": source.session}
    with database.read() as connection:
        row = connection.execute(_FIND, key).first()
    if row and row.reader == READER:
        return Progress(**row._asdict())
    return Progress(str(source.path), source.session, source.host.name, READER)


def _stamp(path: Path) -> str:
    """A host that keeps its sessions in SQLite writes to the log beside the file first."""
    files = [os.stat(path)]
    with suppress(OSError):
        files.append(os.stat(f"{path}-wal"))
    return " ".join(f"{file.st_size} {file.st_ctime_ns}" for file in files)
