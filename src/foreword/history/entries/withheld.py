"""What must stay out of one session, however it turns up later.

The host's transcript keeps what was said while recording was off, and the assistant may repeat
`<private>` text or a password. A small file for each such session holds times and short checksums,
never text.
"""

import hashlib
import math
import os
import re
import time
import zlib
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from foreword.core.events import Event, Kind
from foreword.core.paths import private_folder, write_atomically
from foreword.core.request import Request
from foreword.history import pauses
from foreword.settings.load import HELD_BACK
from foreword.text.redaction import MARK, generated_secrets, private_texts

MASK = "[private]"
RUN_WORDS = 3
LONG_WORD_CHARS = 10
MAX_PRIVATE_WORDS = 20_000
MAX_SECRETS = 100  # of one prompt
# Enough to know a password again, and far too few to give a random one away.
SECRET_BITS = 24
# Hosts delete their transcripts after 30 days, and then nothing can repeat a session's words.
GUESSABLE_SECONDS = 45 * 86400
# A host stamps a prompt shortly before it runs the hook.
HOOK_LAG_SECONDS = 0.2
# How long the agent may have gone on after a session's last hook.
LAST_TURN_SECONDS = 120

_WORD = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]|[^\W_\u3040-\u9fff\uac00-\ud7af]+")
_TOKEN = re.compile(r"\w+(?:[-.@/+:]\w+)+")


class Withheld:
    @classmethod
    def of(cls, request: Request, host: str, session: str) -> "Withheld":
        return cls(request, _file_name(host, session))

    def __init__(self, request: Request, name: str) -> None:
        self._request = request
        self._path = f"{request.runtime.home}/withheld/{name}"
        self._salt = zlib.crc32(name.encode())
        self._pauses = pauses.spans(request.runtime.home)
        self._private: set[int] = set()
        self._skipped: set[int] = set()
        self._secrets: dict[int, set[int]] = {}  # checksums, by the secret's length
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
        settings, problems = self._request.settings, self._request.settings_problems
        if not (settings.enabled and settings.recording):
            # Unreadable settings are an accident, and the transcript is meant to make up for it.
            if settings.enabled and any(HELD_BACK in problem for problem in problems):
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

    def note_private(self, text: str) -> None:
        found: set[int] = set()
        for span in private_texts(text):
            words = _WORD.findall(span)[:MAX_PRIVATE_WORDS]
            runs = [words[at : at + RUN_WORDS] for at in range(max(1, len(words) - RUN_WORDS + 1))]
            runs += [[word] for at, word in enumerate(words) if _stands_out(word, at)]
            runs += [_WORD.findall(token)[:RUN_WORDS] for token in _TOKEN.findall(span)]
            found.update(self._checksum(" ".join(run).lower()) for run in runs if run)
        if new := found - self._private:
            self._note("private", *new)

    def note_secrets(self, text: str) -> None:
        """The agent will use a password in places where nothing says that it is one."""
        for secret in list(dict.fromkeys(generated_secrets(text)))[:MAX_SECRETS]:
            checksum = self._secret_checksum(secret)
            if checksum not in self._secrets.get(len(secret), ()):
                self._note("secret", len(secret), checksum)

    def mask(self, text: str) -> str:
        """`text` without known secrets, and the runs and telling words that were private."""
        for length, checksums in self._secrets.items():
            for candidate in re.findall(rf"(?=(\S{{{length}}})(?![A-Za-z0-9]))", text):
                if self._secret_checksum(candidate) in checksums:
                    text = text.replace(candidate, MARK)
        if not self._private:
            return text
        matches = list(_WORD.finditer(text))
        words = [match[0].lower() for match in matches]
        hidden: set[int] = set()
        for at in range(len(words)):
            for end in range(at + 1, min(at + RUN_WORDS, len(words)) + 1):
                if self._checksum(" ".join(words[at:end])) in self._private:
                    hidden.update(range(at, end))
        parts, position = [], 0
        for at in sorted(hidden):
            if at - 1 not in hidden:
                parts += [text[position : matches[at].start()], MASK]
            position = matches[at].end()
        return "".join(parts) + text[position:]

    @cached_property
    def _off_anywhere(self) -> list[pauses.Span]:
        """A fork's transcript repeats its parent's, and nothing says which session that is."""
        return [
            (start, min(end, path.stat().st_mtime + LAST_TURN_SECONDS))
            for path in Path(self._path).parent.glob("*")
            for start, end in Withheld(self._request, path.name)._off
        ]

    def _is_off_at(self, moment: float) -> bool:
        return any(start <= moment < end for start, end in self._off)

    def _skip(self, event: Event) -> None:
        if event.kind is Kind.PROMPT:
            self.note_private(event.text)
            self.note_secrets(event.text)
        is_content = event.text or event.tool or event.todos
        if is_content and (identity := self._identity(event)) not in self._skipped:
            self._note("skipped", identity)

    def _identity(self, event: Event) -> int:
        """Times alone would not do: the host's clock need not be ours."""
        if event.kind in (Kind.TOOL, Kind.PLAN):
            return self._checksum(event.id)
        return self._checksum(" ".join(self._request.redact(event.text).split()))

    def _checksum(self, text: str) -> int:
        return zlib.crc32(text.encode(), self._salt)

    def _secret_checksum(self, secret: str) -> int:
        return self._checksum(secret) % (1 << SECRET_BITS)

    def _note(self, kind: str, *values: float) -> None:
        fields = [kind, *map(str, values)]
        private_folder(Path(self._path).parent)
        with open(self._path, "a") as file:
            file.write(f"\n{' '.join(fields)}")
        self._take(*fields)

    def _take(self, kind: str = "", *values: str) -> None:
        if kind == "private":
            self._private.update(map(int, values))
        elif kind == "secret":
            self._secrets.setdefault(int(values[0]), set()).add(int(values[1]))
        elif kind == "skipped":
            self._skipped.update(map(int, values))
        elif kind == "off":
            self._off.append((float(values[0]), math.inf))
        elif kind == "forked":
            self._forked_at = float(values[0])
        elif kind == "on":
            on = float(values[0])
            self._off = [(start, min(end, on) if start <= on else end) for start, end in self._off]


def erase_guessable(home: Path, host: str, session: str) -> None:
    """Remove the checksums of passwords and private words, against which a guess can be tried."""
    _erase_guessable(home / "withheld" / _file_name(host, session))


def expire_guessable(home: Path) -> None:
    for path in (home / "withheld").glob("[!.]*"):
        if time.time() - path.stat().st_mtime > GUESSABLE_SECONDS:
            _erase_guessable(path)


def _erase_guessable(path: Path) -> None:
    with suppress(FileNotFoundError):
        status, lines = path.stat(), path.read_bytes().split(b"\n")
        kept = [line for line in lines if line and not line.startswith((b"secret", b"private"))]
        if not kept:
            path.unlink()
        elif kept != list(filter(None, lines)):
            write_atomically(path, b"\n".join(kept))
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))  # it ends an open span


def _file_name(host: str, session: str) -> str:
    return hashlib.blake2b(f"{host} {session}".encode(), digest_size=12).hexdigest()


def _stands_out(word: str, at: int) -> bool:
    """A name, a number or a code, which gives the secret away even alone."""
    has_digit = any(map(str.isdigit, word))
    has_capital = any(map(str.isupper, word if at else word[1:]))
    return len(word) >= LONG_WORD_CHARS or (len(word) > 2 and (has_digit or has_capital))
