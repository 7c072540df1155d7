"""Entries that wait for the database, a file each. The hand-off uses this, so it imports no SQL."""

import os
import time
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec

from foreword.core.events import Event
from foreword.core.paths import private_folder, write_atomically
from foreword.core.request import Request
from foreword.history.entries import Entry, Place, entry_of, place_of
from foreword.history.entries.withheld import KnownSecrets, Withheld

MAX_TRIES = 3
MAX_SET_ASIDE = 100


class HookEntry(msgspec.Struct, omit_defaults=True):
    """An entry that came by a hook, with the session and the transcript that it belongs to."""

    place: Place
    entry: Entry
    transcript: str = ""


def hook_entry(secrets: KnownSecrets, request: Request, event: Event) -> HookEntry | None:
    """What is to be recorded of a hook's event, if anything."""
    withheld = Withheld.of(secrets, request, event.host, event.session)
    if not withheld.admits_live(event) or not (entry := entry_of(request, event, withheld)):
        return None
    entry.from_hook = True
    # A subagent's events may name its own file, and not the session's.
    return HookEntry(place_of(event), entry, "" if event.subagent else event.transcript)


def add(home: Path, incoming: HookEntry) -> None:
    """The name sorts by time, is the same for a second delivery, and ends in the tries so far."""
    identity = zlib.crc32(f"{incoming.place.session} {incoming.entry.key}".encode())
    name = f"{incoming.entry.time:020.6f}-{identity:08x}.0"
    write_atomically(private_folder(home / "queue") / name, msgspec.json.encode(incoming))


def waiting(home: Path) -> list[Path]:
    """Oldest first."""
    with suppress(FileNotFoundError):
        names = sorted(name for name in os.listdir(home / "queue") if name[0].isdigit())
        return [home / "queue" / name for name in names]
    return []


def longest_wait(home: Path) -> float:
    """In seconds since the oldest entry's event."""
    return next((time.time() - float(path.name.partition("-")[0]) for path in waiting(home)), 0)


def read(path: Path) -> HookEntry:
    return msgspec.json.decode(path.read_bytes(), type=HookEntry)


def retry_or_set_aside(path: Path) -> None:
    tries = path.suffix[1:]
    if tries.isdigit() and int(tries) + 1 < MAX_TRIES:
        path.replace(path.with_suffix(f".{int(tries) + 1}"))
        return
    folder = private_folder(path.parent / "failed")
    path.replace(folder / path.name)
    for old in sorted(folder.iterdir())[:-MAX_SET_ASIDE]:
        old.unlink()


def set_aside(home: Path) -> list[Path]:
    return list((home / "queue" / "failed").glob("*"))


def discard_set_aside(home: Path, sessions: set[str]) -> None:
    """Such a file may not even parse, so it is searched for the names."""
    for path in set_aside(home):
        content = path.read_bytes()
        if any(msgspec.json.encode(name) in content for name in sessions):
            path.unlink()
