"""Knowing a session's secrets and private words again, where nothing says what they are.

They are kept in memory alone. The disk gets their lengths and kinds of characters, so that a later
process knows what it has missed: it masks every password of that shape, and reads private spans
from the host's transcript again.
"""

import json
import mmap
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import quote

from foreword.text.redaction import MARK, possible_passwords, private_texts

MASK = "[private]"
RUN_WORDS = 3
LONG_WORD_CHARS = 10
MAX_PRIVATE_WORDS = 20_000
MAX_SECRETS = 2000  # of one session

_WORD = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]|[^\W_\u3040-\u9fff\uac00-\ud7af]+")
_TOKEN = re.compile(r"\w+(?:[-.@/+:]\w+)+")
_CHARACTER_KINDS = ("[g-z]", "[A-Z]", "[0-9]", "[^A-Za-z0-9]")
# From a private span's start to the end of the JSON string that it is in.
_SPAN_IN_JSON = re.compile(rb'(?i:<private)(?:[^"\\\0-\x1f]|\\.)*+')


@dataclass
class Known:
    """What this process has seen of one session."""

    secrets: dict[str, float] = field(default_factory=dict)  # and when each was first seen
    private: set[str] = field(default_factory=set)  # words, and runs of words
    notes: set[tuple[str, str]] = field(default_factory=set)  # those on disk that it can explain


class Repeats:
    def __init__(
        self, known: Known, on_disk: set[tuple[str, str]], write: Callable[[str, str], None]
    ) -> None:
        self._known = known
        self._on_disk = on_disk
        self._write = write

    def note_secrets(self, secrets: Iterable[str], time: float) -> None:
        known = self._known.secrets
        for secret in secrets:
            if MARK not in secret and (secret in known or len(known) < MAX_SECRETS):
                for form in (secret, quote(secret, safe="", errors="replace")):  # as in a URL
                    known[form] = min(time, known.get(form, time))
                self._note("shape", _shape(secret))

    def note_private(self, prompt: str, transcript: str) -> None:
        for span in private_texts(prompt):
            self._learn_private(span)
            if transcript:
                self._note("file", json.dumps(transcript).replace(" ", r"\u0020"))

    def mask(self, text: str, said_at: float | None = None) -> str:
        """`text` without known secrets, and the runs and telling words that were private.

        With `said_at`, secrets seen since then stay, so that the text reads as it did at the time.
        """
        if not (self._on_disk or self._known.notes):  # as in most sessions
            return text
        secrets = [
            secret
            for secret, seen_at in self._known.secrets.copy().items()
            if secret in text and (said_at is None or seen_at <= said_at)
        ]
        if missed := self._missed("shape"):
            secrets += [word for word in possible_passwords(text) if _shape(word) in missed]
        for secret in sorted(secrets, key=len, reverse=True):
            text = text.replace(secret, MARK)
        if missed := self._missed("span"):
            self._read_private(missed)
        return self._without_private(text) if self._known.private else text

    def _missed(self, wanted: str) -> set[str]:
        return {value for kind, value in self._on_disk - self._known.notes if kind == wanted}

    def _note(self, kind: str, value: str) -> None:
        self._known.notes.add((kind, value))
        if (kind, value) not in self._on_disk:
            self._write(kind, value)

    def _learn_private(self, span: str) -> None:
        words = _WORD.findall(span)[:MAX_PRIVATE_WORDS]
        runs = [words[at : at + RUN_WORDS] for at in range(max(1, len(words) - RUN_WORDS + 1))]
        runs += [[word] for at, word in enumerate(words) if _stands_out(word, at)]
        runs += [_WORD.findall(token)[:RUN_WORDS] for token in _TOKEN.findall(span)]
        self._known.private.update(" ".join(run).lower() for run in runs if run)
        self._note("span", str(len(span)))

    def _read_private(self, lengths: set[str]) -> None:
        """Every host keeps its prompts as JSON, in lines or in a database."""
        for path in (path for kind, path in self._on_disk.copy() if kind == "file"):
            for suffix in ("", "-wal"):
                for span in _private_spans_in(json.loads(path) + suffix):
                    if str(len(span)) in lengths:
                        self._learn_private(span)
        self._known.notes.update(("span", length) for length in lengths)  # one try is enough

    def _without_private(self, text: str) -> str:
        matches = list(_WORD.finditer(text))
        words = [match[0].lower() for match in matches]
        hidden: set[int] = set()
        for at in range(len(words)):
            for end in range(at + 1, min(at + RUN_WORDS, len(words)) + 1):
                if " ".join(words[at:end]) in self._known.private:
                    hidden.update(range(at, end))
        pieces, position = [], 0
        for at in sorted(hidden):
            if at - 1 not in hidden:
                pieces += [text[position : matches[at].start()], MASK]
            position = matches[at].end()
        return "".join(pieces) + text[position:]


def _private_spans_in(path: str) -> list[str]:
    spans = []
    with (
        suppress(OSError, ValueError),  # it is gone, or empty
        open(path, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        for found in _SPAN_IN_JSON.findall(data):
            with suppress(ValueError):
                spans += private_texts(json.loads(b'"%s"' % found))
    return spans


def _shape(secret: str) -> str:
    kinds = "".join(str(int(bool(re.search(kind, secret)))) for kind in _CHARACTER_KINDS)
    return f"{len(secret)}:{kinds}"


def _stands_out(word: str, at: int) -> bool:
    """A name, a number or a code, which gives the secret away even alone."""
    has_digit = any(map(str.isdigit, word))
    has_capital = any(map(str.isupper, word if at else word[1:]))
    return len(word) >= LONG_WORD_CHARS or (len(word) > 2 and (has_digit or has_capital))
