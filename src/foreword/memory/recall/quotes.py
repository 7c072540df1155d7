"""The passages of an earlier conversation that settle a matter.

A search finds where a matter was raised. It is settled further on: in the user's corrections, and
in the last thing that the assistant says about it. Proposals in between may have been turned down.
"""

import re
from typing import NamedTuple

from sqlalchemy import Connection, Double, bindparam, func, select

from foreword.history.sessions import IN_ORDER
from foreword.memory.language import cues, english, prose
from foreword.memory.language.vocabulary import topic_terms, weight
from foreword.search.source import Row
from foreword.storage.tables.history import messages

MAX_THREAD_MESSAGES = 40
MAX_MESSAGE_CHARS = 4000
# The conversation has moved on after this many exchanges that share nothing with the matter.
MAX_STRAYS = 3
MIN_SHARED_WEIGHT = 2.0
MAX_QUOTE_CHARS = 900
MAX_EXCERPT_CHARS = 1700
MAX_CLOSING_CHARS = 1400
CLOSING_SHARE = 0.35
OBJECTION_CHARS = 30

_AT = bindparam("time", type_=Double)
_IN_SESSION = messages.c.session_id == bindparam("session")
_LAST_PROMPT = select(func.max(messages.c.time)).where(
    _IN_SESSION, messages.c.role == "user", messages.c.time <= _AT
)
_THREAD = (
    select(
        messages.c.id,
        messages.c.role,
        messages.c.time,
        func.substr(messages.c.text, 1, MAX_MESSAGE_CHARS),
    )
    .where(_IN_SESSION, messages.c.role.in_(["user", "assistant"]))
    .where(messages.c.time >= func.coalesce(_LAST_PROMPT.scalar_subquery(), _AT))
    .order_by(*IN_ORDER)
    .limit(MAX_THREAD_MESSAGES)
)

# An announcement of work settles nothing.
_NARRATION = re.compile(r"(?:(?:now|first|next),? )?(?:let me|let's)\b|.*:$")


class Quote(NamedTuple):
    message: int
    role: str
    time: float
    sentences: tuple[str, ...]
    terms: frozenset[str]

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


# A prompt and its answers.
Exchange = list[Quote]


def thread(connection: Connection, hit: Row, matter: set[str]) -> list[Exchange]:
    """From the exchange that holds the hit, for as long as the talk stays on the matter."""
    exchanges: list[Exchange] = []
    for id, role, time, text in connection.execute(
        _THREAD, {"session": hit.group, "time": hit.time}
    ):
        if role == "user" or not exchanges:
            exchanges.append([])
        exchanges[-1] += _paragraphs(id, role, time, text)
    end, matter = 1, set(matter)
    for at, exchange in enumerate(exchanges):
        if at - end >= MAX_STRAYS:
            break
        terms = {term for quote in exchange for term in quote.terms}
        if at == 0 or _mass(terms & matter) >= MIN_SHARED_WEIGHT or _is_amending(exchange):
            end = at + 1
            matter.update(*(quote.terms for quote in exchange if quote.role == "user"))
            matter.update(*(quote.terms for quote in exchange[-1:]))
    return exchanges[:end]


def settling(exchanges: list[Exchange], asked: set[str]) -> list[Quote]:
    """The few quotes that say how it ended, in the order in which they were said."""
    trimmed = [
        [
            statements
            for quote in exchange
            if quote.role == "user" or not any(map(_is_turned_down, exchanges[at + 1 : at + 2]))
            if (statements := _statements(quote, is_opening=at == 0))
        ]
        for at, exchange in enumerate(exchanges)
    ]
    matter = asked.union(*(q.terms for part in exchanges for q in part if q.role == "user"))
    # However far the talk drifts, what closes it must touch what opened it.
    opening = asked.union(*(q.terms for part in exchanges[:1] for q in part if q.role == "user"))
    answers = [[q for q in part if _mass(q.terms & opening) >= 1] for part in trimmed]
    chosen = _closing(answers, matter)
    # The user has the last word; of the rest, those points that the closing passages take up.
    core = set().union(*(quote.terms for quote in chosen)) or asked
    closed_at = max((quote.time for quote in chosen), default=0)
    said = [quote for exchange in trimmed for quote in exchange if quote.role == "user"]
    said.sort(key=lambda quote: (quote.time > closed_at, _mass(quote.terms & core)), reverse=True)
    room = MAX_EXCERPT_CHARS - sum(len(quote.text) for quote in chosen)
    for quote in said:
        if len(quote.text) <= room and (not chosen or _mass(quote.terms & (core | asked)) >= 1):
            chosen.append(quote)
            room -= len(quote.text)
    return [quote for exchange in trimmed for quote in exchange if quote in chosen]


def _closing(exchanges: list[Exchange], matter: set[str]) -> list[Quote]:
    """Of the last answer that is about the matter, its last passage that is, and its fullest."""
    masses = [{q: _mass(q.terms & matter) for q in part if q.role != "user"} for part in exchanges]
    most = max((mass for answer in masses for mass in answer.values()), default=0)
    enough = max(MIN_SHARED_WEIGHT, CLOSING_SHARE * most)
    for answer in reversed(masses):
        if passages := [quote for quote, mass in answer.items() if mass >= enough]:
            last, fullest = passages[-1], max(passages, key=answer.__getitem__)
            is_both = last is not fullest and len(last.text + fullest.text) < MAX_CLOSING_CHARS
            return [fullest, last] if is_both else [last]
    return []


def _is_turned_down(reply: Exchange) -> bool:
    """Whether this exchange opens by objecting to the answer before it."""
    opening = next((quote.sentences[0] for quote in reply if quote.role == "user"), "")
    return bool(cues.NEGATING.search(cues.plain(opening[:OBJECTION_CHARS])))


def _paragraphs(id: int, role: str, time: float, text: str) -> list[Quote]:
    groups: list[list[str]] = [[]]
    for line in prose.lines(text):
        if not line and groups[-1] and not groups[-1][-1].endswith(":"):
            groups.append([])
        for sentence in prose.sentences_of_line(line):
            if sum(map(len, groups[-1])) + len(sentence) > MAX_QUOTE_CHARS:
                groups.append([])
            groups[-1].append(sentence)
    return [_quote(id, role, time, group) for group in groups if group]


def _quote(id: int, role: str, time: float, sentences: list[str]) -> Quote:
    return Quote(id, role, time, tuple(sentences), frozenset(topic_terms(" ".join(sentences))))


def is_statement(sentence: str) -> bool:
    """As opposed to a question, an order or a complaint."""
    text = cues.plain(sentence)
    is_request = english.ORDER.match(text) or english.ASKING.match(text)
    return not (prose.is_question(sentence) or is_request or cues.COMPLAINING.search(text))


def _statements(quote: Quote, is_opening: bool) -> Quote | None:
    kept = [sentence for sentence in quote.sentences if not prose.is_question(sentence)]
    if quote.role == "assistant" and kept and _NARRATION.match(cues.plain(kept[-1])):
        kept.pop()
    # Later in a thread an order is a correction: "cap it at 30".
    if quote.role == "user" and is_opening:
        kept = list(filter(is_statement, kept))
    if len(kept) == len(quote.sentences):
        return quote
    return _quote(quote.message, quote.role, quote.time, kept) if kept else None


def _is_amending(exchange: Exchange) -> bool:
    said = " ".join(quote.text for quote in exchange if quote.role == "user")
    return bool(cues.OVERRULING.search(cues.plain(said)))


def _mass(terms: frozenset[str] | set[str]) -> float:
    return sum(map(weight, terms))
