"""What the project's instruction files already tell the agent.

A rule that is wrongly skipped costs more than one that is given twice, so a paraphrase is not
looked for: a sentence of the file must have the rule's words, in order, and as many negations.
"""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from foreword.text.tokens import STOP_TERMS, terms

MAX_FILE_BYTES = 500_000

_NEGATION = re.compile(r"n['’]t\b|\b(?:never|no|cannot)\b", re.IGNORECASE)
_OPENING = re.compile(r"^\W*(?:remember(?: that)?|from now on)\b", re.IGNORECASE)
_IGNORED = STOP_TERMS - {"not"} | set(terms("always must"))
# A sentence's end, a blank line, or the start of a list item or a heading.
_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=。)|\n\s*(?:\n|[-*#]|\d+[.)])")
_IMPORT = re.compile(r"(?<!\S)@([\w./-]+\.md)")

Sentence = list[str]


class _File(NamedTuple):
    sentences: list[Sentence]
    imports: list[str]


class Instructions:
    def __init__(self, groups: Iterable[Iterable[str]], *folders: Path) -> None:
        """In each folder, the first file of each group that exists, and the files it imports."""
        self._sentences: list[Sentence] = []
        for folder, names in product(set(folders), groups):
            paths = (f"{folder}/{name}" for name in names)
            if path := next(filter(os.path.isfile, paths), None):
                own = _read(path)
                self._sentences += own.sentences
                for imported in filter(os.path.isfile, own.imports):
                    self._sentences += _read(imported).sentences

    def say(self, text: str) -> bool:
        wanted = _sentences(text) if self._sentences else []
        return bool(wanted) and all(
            any(_contains(known, sentence) for known in self._sentences) for sentence in wanted
        )


def _contains(known: Sentence, sentence: Sentence) -> bool:
    rest = iter(known)
    return all(term in rest for term in sentence) and known.count("not") == sentence.count("not")


def _sentences(text: str) -> list[Sentence]:
    pieces = (_OPENING.sub("", piece) for piece in _BREAK.split(_NEGATION.sub(" not", text)))
    return list(filter(None, ([t for t in terms(piece) if t not in _IGNORED] for piece in pieces)))


def _read(path: str) -> _File:
    try:
        status = os.stat(path)
        return _parsed(path, (status.st_mtime_ns, status.st_size))
    except OSError:
        return _File([], [])


@lru_cache(maxsize=32)
def _parsed(path: str, stamp: tuple[int, int]) -> _File:
    with Path(path).open("rb") as file:
        text = file.read(MAX_FILE_BYTES).decode("utf-8-sig", "replace")
    # The hosts that AGENTS.md is meant for follow no imports.
    names = [] if path.endswith("AGENTS.md") else _IMPORT.findall(text)
    return _File(_sentences(text), [f"{os.path.dirname(path)}/{name}" for name in names])
