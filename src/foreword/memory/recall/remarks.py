"""What the user said about a rule later on. They may have taken it back in passing."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from foreword.history.index import HistoryIndex
from foreword.memory import withdrawn
from foreword.memory.recall import fitted, prose
from foreword.memory.recall.signals import Query, Signals, terms_of
from foreword.memory.records import Memory, Scope
from foreword.search.source import Filter
from foreword.storage.tables.history import messages, sessions
from foreword.text.cutting import cut

CANDIDATES = 10
MAX_MESSAGE_CHARS = 3000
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
    select(*sessions.c["name", "host"])
    .join_from(messages, sessions)
    .where(messages.c.id == bindparam("id"))
)


class Remark(NamedTuple):
    message_id: int
    session: str  # the host's own id
    time: float
    text: str
    host: str


def latest(
    history: HistoryIndex,
    connection: Connection,
    scope: Scope,
    rule: Memory,
    until: float | None = None,
) -> Remark | None:
    """Approving a rule dismisses the remarks that were made before."""
    if not rule.is_rule:
        return None
    since = max(rule.said_at, rule.reviewed_at or 0) + 1e-3
    where = Filter(scope.project_ids, kinds=("user",), since=since, until=until)
    passages = history.passages(history.latest_words().prose.best(rule.text, where, CANDIDATES))
    for passage in sorted(passages.values(), key=lambda passage: -passage.row.time):
        row = passage.row
        text = _remark_in(row.text, rule.text)
        if text and not withdrawn.load(connection, scope, row.time).covers(text, row.time, row.id):
            # It may have been forgotten since the passage was read.
            name, host = connection.execute(_SESSION_OF, {"id": row.id}).first() or ("", "")
            return Remark(row.id, name, row.time, text, host)
    return None


def compare(rule: Query, message: str) -> Iterator[tuple[str, Signals]]:
    """Each sentence on the rule's subject, with its quotation. A repeat of the rule is none."""
    for sentence, quotation in _sentences(message[:MAX_MESSAGE_CHARS]):
        if terms_of(sentence) & rule.terms and sentence.casefold() not in rule.text.casefold():
            signals = rule.compare(sentence, None)
            del signals["query length"]  # a long rule is taken back in as few words as a short one
            signals["speaks of a change"] = bool(_CHANGE.search(sentence))
            signals["a change is near"] = bool(_CHANGE.search(quotation))
            signals["message length"] = math.log1p(len(message) / MAX_REMARK_CHARS)
            yield quotation, signals


@lru_cache(maxsize=2048)
def _remark_in(message: str, rule: str) -> str:
    gate, compared = fitted.load().remark, compare(_query(rule), message)
    margin, text = max(((gate.judge(s).margin, text) for text, s in compared), default=(-1, ""))
    return text if margin >= 0 else ""


_query = lru_cache(maxsize=256)(Query)


@lru_cache(maxsize=256)
def _sentences(message: str) -> list[tuple[str, str]]:
    """Each with what to quote for it: its paragraph, or of a long one, it and the next sentence."""
    found = []
    for paragraph in prose.paragraphs("user", message):
        whole = " ".join(paragraph)
        for at, sentence in enumerate(paragraph):
            if prose.is_question(sentence):  # it decides nothing
                continue
            quotation = (
                whole if len(whole) <= MAX_REMARK_CHARS else " ".join(paragraph[at : at + 2])
            )
            found.append((sentence, cut(quotation, MAX_REMARK_CHARS)))
    return found
