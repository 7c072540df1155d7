"""What was said in a session while recording was off, and must not come in from its transcript.

A small file for each such session holds times and lengths: nothing to try a guess against.
"""

import hashlib
import math
import os
import zlib
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from foreword.core.events import Event, Kind
from foreword.core.paths import private_folder, write_atomically
from foreword.core.recent import Recent
from foreword.core.request import Request
from foreword.history import pauses
from foreword.history.entries.tools import MAX_SCANNED_CHARS
from foreword.text.redaction import secrets_in
from foreword.text.redaction.repeats import Known, Repeats

# A host stamps a prompt shortly before it runs the hook.
HOOK_LAG_SECONDS = 0.2
# How long the agent may have gone on after a session's last hook.
LAST_TURN_SECONDS = 120
MAX_REMEMBERED_SESSIONS = 500

_CHECKSUMS = (b"secret", b"private")


class KnownSecrets(Recent[str, Known]):
    """The secrets that this process has seen, for each session."""

    def __init__(self) -> None:
        super().__init__(MAX_REMEMBERED_SESSIONS, Known)


class Withheld:
    @classmethod
    def of(cls, secrets: KnownSecrets, request: Request, host: str, session: str) -> "Withheld":
        return cls(secrets, request, _file_name(host, session))

    def __init__(self, secrets: KnownSecrets, request: Request, name: str) -> None:
        self._secrets = secrets
        self._request = request
        self._path = f"{request.home}/withheld/{name}"
        self._pauses = pauses.spans(request.home)
        self._skipped: set[int] = set()
        self._notes: set[tuple[str, str]] = set()
        self._off: list[tuple[float, float]] = []
        self._forked_at = 0.0
        with suppress(FileNotFoundError), open(self._path) as file:
            for line in file:
                with suppress(ValueError, IndexError):  # a line cut short by a crash
                    self._take(*line.split())

    @property
    def has_gaps(self) -> bool:
        return bool(self._skipped or self._off)

    def admits_live(self, event: Event) -> bool:
        """Whether a hook's event may be recorded. If not, its copy in the transcript is barred."""
        if event.source == "fork" and self._off_anywhere:
            self._note("forked", event.time)
        settings = self._request.settings
        if not (settings.enabled and settings.recording):
            # Unreadable settings are an accident, and the transcript is meant to make up for it.
            if settings.enabled and self._request.settings_stop_recording:
                return False
            if not self._is_off_at(event.time):
                self._note("off", event.time - HOOK_LAG_SECONDS)
        elif not pauses.covers(self._pauses, event.time):
            # Hooks may come out of order, and an earlier one must not end a later span.
            if any(start <= event.time and end == math.inf for start, end in self._off):
                self._note("on", event.time)
            return True
        self._skip(event)
        return False

    def admits(self, event: Event) -> bool:
        """Whether a transcript's event may be recorded."""
        is_inherited = event.time < self._forked_at
        spans = [*self._pauses, *self._off_anywhere] if is_inherited else self._pauses
        if spans and pauses.covers(spans, event.time):
            self._skip(event)
            return False
        if self._is_off_at(event.time):
            return False
        return not self._skipped or self._identity(event) not in self._skipped

    @cached_property
    def repeats(self) -> Repeats:
        return Repeats(self._secrets[self._path], self._notes, self._note)

    @cached_property
    def _off_anywhere(self) -> list[pauses.Span]:
        """A fork's transcript repeats its parent's, and nothing says which session that is."""
        return [
            (start, min(end, path.stat().st_mtime + LAST_TURN_SECONDS))
            for path in Path(self._path).parent.glob("*")
            for start, end in Withheld(self._secrets, self._request, path.name)._off
        ]

    def _is_off_at(self, moment: float) -> bool:
        return any(start <= moment < end for start, end in self._off)

    def _skip(self, event: Event) -> None:
        if event.kind is Kind.PROMPT:
            self.repeats.note_private(event.text, event.transcript)
        if text := event.tool.output if event.tool else event.text:
            self.repeats.note_secrets(secrets_in(text[:MAX_SCANNED_CHARS]), event.time)
        is_content = event.text or event.tool or event.todos
        if is_content and (identity := self._identity(event)) not in self._skipped:
            self._note("barred", identity)

    def _identity(self, event: Event) -> int:
        """Times alone would not do: the host's clock need not be ours."""
        if event.kind in (Kind.TOOL, Kind.PLAN):
            return zlib.crc32(event.id.encode())
        lengths = [len(word) for word in event.text.split()]
        return zlib.crc32(f"{event.kind is Kind.PROMPT} {lengths}".encode())

    def _note(self, kind: str, *values: object) -> None:
        fields = [kind, *map(str, values)]
        private_folder(Path(self._path).parent)
        with open(self._path, "a") as file:
            file.write(f"\n{' '.join(fields)}")
        self._take(*fields)

    def _take(self, kind: str = "", *values: str) -> None:
        if kind == "barred":
            self._skipped.update(map(int, values))
        elif kind == "off":
            self._off.append((float(values[0]), math.inf))
        elif kind == "forked":
            self._forked_at = float(values[0])
        elif kind == "on":
            on = float(values[0])
            self._off = [(start, min(end, on) if start <= on else end) for start, end in self._off]
        elif values:
            self._notes.add((kind, " ".join(values)))


def erase_guessable(home: Path, host: str, session: str) -> None:
    """Remove even the lengths of a deleted session's secrets."""
    _erase(home / "withheld" / _file_name(host, session), (*_CHECKSUMS, b"shape", b"span", b"file"))


def expire_guessable(home: Path) -> None:
    """Remove the checksums that version 0.1 kept, against which a guess could be tried."""
    for path in (home / "withheld").glob("[!.]*"):
        _erase(path, _CHECKSUMS)


def _erase(path: Path, kinds: tuple[bytes, ...]) -> None:
    with suppress(FileNotFoundError):
        status, lines = path.stat(), path.read_bytes().split(b"\n")
        # That something was skipped must stay known, for a summary would retell it.
        kept = [b"barred 0" if line.startswith(b"skipped") else line for line in lines]
        kept = [line for line in kept if line and not line.startswith(kinds)]
        if not kept:
            path.unlink()
        elif kept != list(filter(None, lines)):
            write_atomically(path, b"\n".join(kept))
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))  # it ends an open span


def _file_name(host: str, session: str) -> str:
    return hashlib.blake2b(f"{host} {session}".encode(), digest_size=12).hexdigest()
