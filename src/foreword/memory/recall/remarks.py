"""What the user said about a rule later on. They may have taken it back in passing."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from foreword.core.request import Request
from foreword.history.index import HistoryIndex
from foreword.memory import local, withdrawn
from foreword.memory.recall import fitted, prose
from foreword.memory.recall.signals import Query, Signals, terms_of
from foreword.memory.records import Memory
from foreword.search.source import Filter
from foreword.storage.tables.history import messages, sessions

CANDIDATES = 20
MAX_REMARK_CHARS = 300

# One signal among several. Nothing is retired by it: it only helps to choose what is quoted.
_CHANGE = re.compile(
    r"\b(?:rules?|scratch|scrap|forget|disregard|ignore|never ?mind|no longer|any ?more|actually"
    r"|after all|my mind|i said|(?:from|for|we|is|are) now|no need|feel free|you (?:can|may)"
    r"|(?:is|are|s) (?:\w+ )?(?:fine|ok|okay|allowed)|dropp(?:ed|ing)|switch(?:ed|ing)|back to)\b"
    r"|\bnow\W*(?:[,.]|$)",
    re.IGNORECASE,
)
_SESSION_OF = (
    select(sessions.c.name).join_from(messages, sessions).where(messages.c.id == bindparam("id"))
)


class Remark(NamedTuple):
    message_id: int
    session: str  # the host's own id
    time: float
    text: str


def about(
    request: Request, connection: Connection, rules: list[Memory], until: float | None = None
) -> dict[int, Remark]:
    """The latest about each rule, by its id. Approving a rule dismisses those made before."""
    found = ((rule.id, latest(request, connection, rule, until)) for rule in rules)
    return {id: remark for id, remark in found if remark}


def latest(
    request: Request, connection: Connection, rule: Memory, until: float | None = None
) -> Remark | None:
    if not rule.is_rule:
        return None
    scope, history = local.scope_of(request), request.runtime.get(HistoryIndex)
    since = max(rule.said_at, rule.reviewed_at or 0) + 1e-3
    where = Filter(scope.project_ids, kinds=("user",), since=since, until=until)
    passages = history.passages(history.latest_words().prose.best(rule.text, where, CANDIDATES))
    for passage in sorted(passages.values(), key=lambda passage: -passage.row.time):
        row = passage.row
        text = _remark_in(row.text, rule.text)
        if text and not withdrawn.load(connection, scope, row.time).covers(text, row.time, row.id):
            return Remark(row.id, connection.scalar(_SESSION_OF, {"id": row.id}), row.time, text)
    return None


def compare(rule: Query, message: str) -> Iterator[tuple[str, Signals]]:
    """Each part of the message that could be a remark. A repeat of the rule's words is none."""
    for paragraph in prose.paragraphs("user", message[: 10 * MAX_REMARK_CHARS]):
        for text in _windows(paragraph):
            if terms_of(text) & rule.terms and text.casefold() not in rule.text.casefold():
                signals = rule.compare(text, None)
                signals["speaks of a change"] = bool(_CHANGE.search(text))
                signals["is a question"] = prose.is_question(text)
                signals["message length"] = math.log1p(len(message) / MAX_REMARK_CHARS)
                yield text, signals


@lru_cache(maxsize=2048)
def _remark_in(message: str, rule: str) -> str:
    gate = fitted.load().remark
    judged = ((gate.judge(signals).margin, text) for text, signals in compare(Query(rule), message))
    margin, text = max(judged, default=(-1, ""))
    return text if margin >= 0 else ""


def _windows(sentences: list[str]) -> list[str]:
    """A short paragraph whole; of a longer one, each sentence with the next."""
    if len(whole := " ".join(sentences)) <= MAX_REMARK_CHARS:
        return [whole]
    return [" ".join(sentences[at : at + 2])[:MAX_REMARK_CHARS] for at in range(len(sentences))]
