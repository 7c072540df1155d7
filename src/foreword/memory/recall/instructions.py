"""What the project's instruction files already tell the agent.

A rule that is wrongly skipped costs more than one that is given twice, so a paraphrase is not
looked for: a sentence of the file must have the rule's words, in order, and as many negations.
"""

import os
import re
from functools import lru_cache
from pathlib import Path

from foreword.text.tokens import STOP_TERMS, terms

NAMES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
MAX_FILE_BYTES = 500_000

_NEGATION = re.compile(r"n['’]t\b|\b(?:never|no|cannot)\b", re.IGNORECASE)
_OPENING = re.compile(r"^\W*(?:remember(?: that)?|from now on)\b", re.IGNORECASE)
_IGNORED = STOP_TERMS - {"not"} | set(terms("always must"))
# A sentence's end, a blank line, or the start of a list item or a heading.
_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=。)|\n\s*(?:\n|[-*#]|\d+[.)])")

Sentence = list[str]


class Instructions:
    def __init__(self, *folders: Path) -> None:
        self._sentences: list[Sentence] = []
        for path in {f"{folder}/{name}" for folder in folders for name in NAMES}:
            if os.path.isfile(path):
                status = os.stat(path)
                self._sentences += _read(path, (status.st_mtime_ns, status.st_size))

    def say(self, text: str) -> bool:
        wanted = _sentences(text) if self._sentences else []
        return bool(wanted) and all(
            any(_contains(known, sentence) for known in self._sentences) for sentence in wanted
        )


def _contains(known: Sentence, sentence: Sentence) -> bool:
    rest = iter(known)
    return all(term in rest for term in sentence) and known.count("not") == sentence.count("not")


def _sentences(text: str) -> list[Sentence]:
    parts = (_OPENING.sub("", part) for part in _BREAK.split(_NEGATION.sub(" not", text)))
    return list(filter(None, ([t for t in terms(part) if t not in _IGNORED] for part in parts)))


@lru_cache(maxsize=32)
def _read(path: str, stamp: tuple[int, int]) -> list[Sentence]:
    try:
        with Path(path).open("rb") as file:
            return _sentences(file.read(MAX_FILE_BYTES).decode("utf-8-sig", "replace"))
    except OSError:
        return []
