"""What the project's instruction files already tell the agent."""

import os
from functools import lru_cache
from pathlib import Path

from foreword.core.request import Request
from foreword.memory.language import prose
from foreword.memory.language.claims import claim
from foreword.memory.language.relations import relation
from foreword.memory.language.vocabulary import topic_terms

NAMES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
MAX_FILE_BYTES = 500_000
# The share of a statement's words that one line of a file must have.
SAID_SHARE = 0.8

Line = tuple[str, frozenset[str]]


class Instructions:
    def __init__(self, request: Request) -> None:
        self._lines: list[Line] = []
        for folder in {str(request.workspace.root), str(request.folder)}:
            for path in (f"{folder}/{name}" for name in NAMES):
                if os.path.isfile(path):
                    status = os.stat(path)
                    self._lines += _read(path, (status.st_mtime_ns, status.st_size))

    def say(self, statement: str) -> bool:
        """A statement that contradicts a line is news, though it has the same words."""
        words, numbers = set(claim(statement).words), claim(statement).numbers
        return any(
            numbers <= terms and relation(line, statement) != "supersedes"
            for line, terms in self._lines
            if words and len(words & terms) >= SAID_SHARE * len(words)
        )


@lru_cache(maxsize=32)
def _read(path: str, stamp: tuple[int, int]) -> list[Line]:
    try:
        with Path(path).open("rb") as file:
            text = file.read(MAX_FILE_BYTES).decode("utf-8-sig", "replace")
    except OSError:
        return []
    paragraphs = "\n".join(
        f"\n{line}" if prose.is_list_item(line) else line for line in prose.lines(text)
    ).split("\n\n")
    return [(line, frozenset(topic_terms(line))) for line in filter(str.strip, paragraphs)]
