"""The memories that bear on a prompt or an action, ranked."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from foreword.core.request import Request
from foreword.memory import change
from foreword.memory.index import MemoryIndex, within
from foreword.memory.recall import code_names, fitted
from foreword.memory.recall.code_names import CodeName
from foreword.memory.recall.fitted import Verdict
from foreword.memory.recall.signals import Query
from foreword.memory.records import Memory, Scope
from foreword.storage.tables.history import messages
from foreword.storage.tables.memory import memory_sources
from foreword.text.cutting import ELLIPSIS

HITS = 8
MAX_MEMORIES = 3  # for one prompt or action
# Of a longer memory, only the passage that matched is given.
MAX_WHOLE_CHARS = 1200
NAMES_THE_CODE = Verdict(1, {"names the code": 1})

_STATED_IN = (
    select(memory_sources.c.memory)
    .join(messages)
    .where(memory_sources.c.memory == bindparam("memory"), ~memory_sources.c.outdated)
    .where(messages.c.session_id == bindparam("session"), messages.c.time > bindparam("since"))
)


class Match(NamedTuple):
    memory: Memory
    text: str
    verdict: Verdict


def judge(query: Query, text: str, cosine: float | None, background: float = 0) -> Verdict:
    return fitted.load().memory.judge(query.compare(text, cosine, background))


def ranked(
    index: MemoryIndex,
    request: Request,
    connection: Connection,
    scope: Scope,
    text: str,
    names: list[CodeName],
    least: float,
) -> list[Match]:
    """Those in force with at least that margin. A replaced memory leads to its successor."""
    query, where = Query(text), within(scope)
    hits = index.for_prompt(request, text, where, HITS)
    judged = [(judge(query, hit.passage.text, hit.cosine, hit.crowd), hit) for hit in hits]
    judged += [(NAMES_THE_CODE, hit) for hit in code_names.hits(index, names, where)]
    # Most queries end here, before any memory is read.
    judged = [(verdict, hit) for verdict, hit in judged if verdict.margin >= least]
    judged.sort(key=lambda pair: (-pair[0].margin, -pair[1].passage.row.time))
    verdicts = {hit.passage.key: verdict for verdict, hit in reversed(judged)}
    matches: dict[int, Match] = {}
    for found, passage, _ in index.found(connection, [hit for _, hit in judged]):
        if memory := change.current_form(connection, found):
            part = shortened(memory, passage.text if memory is found else "")
            matches.setdefault(memory.id, Match(memory, part, verdicts[passage.key]))
    return list(matches.values())


def shortened(memory: Memory, passage: str = "") -> str:
    if len(memory.text) <= MAX_WHOLE_CHARS:
        return memory.text
    return f"{ELLIPSIS}{(passage or memory.text)[:MAX_WHOLE_CHARS].strip()}{ELLIPSIS}"


def is_stated_in(connection: Connection, memory: Memory, session_id: int, since: float) -> bool:
    """Whether the user said it in that session, and has not edited it."""
    place = {"memory": memory.uuid, "session": session_id, "since": since}
    return connection.scalar(_STATED_IN, place) is not None
