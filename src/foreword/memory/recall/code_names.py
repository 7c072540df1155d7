"""The memories that name a file or a symbol which the agent is about to work on."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from foreword.memory.index import MemoryIndex
from foreword.search.index import Hit
from foreword.search.source import Filter
from foreword.text.tokens import terms

HITS = 8

# A plain word such as `run` names too many things, and so does `__init__`.
_DISTINCTIVE = re.compile(r"(?!__\w+__).*(?:\w[_.]\w|[a-z][A-Z])")


class CodeName(NamedTuple):
    word: str  # a symbol, or a file's name
    folder: str = ""  # of a file

    def is_in(self, text: str) -> bool:
        """A text that gives another folder for the name is about another file."""
        if self.word not in text:  # compiling the pattern is slow
            return False
        mentions = re.finditer(rf"(?<![\w./-])([\w./-]*[./])?{re.escape(self.word)}\b", text)
        folders = ((found[1] or "").removeprefix("./") for found in mentions)
        return any(not (self.folder and f) or f"{self.folder}/".endswith(f) for f in folders)


def of(paths: Iterable[str], symbols: Iterable[str] = ()) -> list[CodeName]:
    names = [CodeName(*reversed(os.path.split(path))) for path in paths]
    names += [CodeName(part) for symbol in symbols for part in symbol.split(".")]
    return [name for name in dict.fromkeys(names) if _DISTINCTIVE.match(name.word)]


def hits(index: MemoryIndex, names: list[CodeName], where: Filter) -> list[Hit]:
    words = index.words(fresh=False)
    keys = [key for name in names for key in words.with_all(terms(name.word), where, HITS)]
    passages = index.passages(keys).values()
    return [Hit(found) for found in passages if any(name.is_in(found.text) for name in names)]
