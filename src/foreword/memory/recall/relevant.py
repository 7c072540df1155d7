"""The memories that bear on a prompt, an edit or a command, or that name the code in question."""

import os
import re
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from sqlalchemy import Connection

from foreword.core.events import ToolCall
from foreword.core.request import Request
from foreword.memory import search, store
from foreword.memory.index import MemoryIndex, within
from foreword.memory.recall.fitted import Verdict
from foreword.memory.recall.signals import Query
from foreword.memory.records import Memory, Scope
from foreword.search.index import Hit
from foreword.search.source import Filter
from foreword.text import tokens
from foreword.text.cutting import ELLIPSIS

HITS = 8
MAX_MEMORIES = 3  # for one prompt or action
MAX_ACTION_CHARS = 600
# Of a longer memory, only the passage that matched is given.
MAX_WHOLE_CHARS = 1200
NAMES_THE_CODE = Verdict(1, {"names the code": 1})

_CHANGE_OF_FOLDER = re.compile(r"^\s*cd \S+ *(?:&&|;|\n)")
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


def code_names(paths: Iterable[str], symbols: Iterable[str] = ()) -> list[CodeName]:
    names = [CodeName(*reversed(os.path.split(path))) for path in paths]
    names += [CodeName(word) for symbol in symbols for word in symbol.split(".")]
    return [name for name in dict.fromkeys(names) if _DISTINCTIVE.match(name.word)]


def query_for(call: ToolCall, root: str) -> str:
    """An edit or a command as plain words, which the embedding model reads better than code."""
    if call.command:
        text = _CHANGE_OF_FOLDER.sub("", call.command)
    elif edited := [use.path for use in call.files if use.edited]:
        text = f"{edited[0]} {call.new_text[:MAX_ACTION_CHARS]}"
    else:
        return ""
    text = text[: 2 * MAX_ACTION_CHARS].replace(root + os.sep, "")[:MAX_ACTION_CHARS]
    return " ".join(piece for word in re.findall(r"\w+", text) for piece in tokens.parts(word))


def ranked(
    index: MemoryIndex,
    request: Request,
    connection: Connection,
    scope: Scope,
    text: str,
    names: list[CodeName],
    least: float,
) -> list[tuple[Memory, str, Verdict]]:
    """Those in force with at least that margin, each with the text to give of it."""
    query, where = Query(text), within(scope)
    hits = index.for_prompt(request, text, where, HITS)
    judged = [(h, search.judge(query, h.passage.text, h.cosine, h.baseline)) for h in hits]
    judged += [(hit, NAMES_THE_CODE) for hit in _naming(index, names, where)]
    passed = [(hit, verdict) for hit, verdict in judged if verdict.margin >= least]
    return [
        (memory, shortened(memory, hit), verdict)
        for memory, hit, verdict in search.ranked(passed, partial(store.in_force_for, connection))
    ]


def shortened(memory: Memory, hit: Hit | None = None) -> str:
    if len(memory.text) <= MAX_WHOLE_CHARS:
        return memory.text
    text = hit.passage.text if hit and hit.passage.row.id == memory.revision else memory.text
    return f"{ELLIPSIS}{text[:MAX_WHOLE_CHARS].strip()}{ELLIPSIS}"


def _naming(index: MemoryIndex, names: list[CodeName], where: Filter) -> list[Hit]:
    words = index.words(fresh=False)
    keys = [key for name in names for key in words.with_all(tokens.terms(name.word), where, HITS)]
    passages = index.passages(keys).values()
    return [Hit(found) for found in passages if any(name.is_in(found.text) for name in names)]
