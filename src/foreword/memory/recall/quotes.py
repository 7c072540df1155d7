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
MAX_STRAYS = 2
MIN_SHARED_WEIGHT = 2.0
MAX_QUOTE_CHARS = 900
MAX_EXCERPT_CHARS = 1400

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
    kept: list[Exchange] = []
    strays, matter = 0, set(matter)
    for exchange in exchanges:
        terms = {term for quote in exchange for term in quote.terms}
        if not kept or _mass(terms & matter) >= MIN_SHARED_WEIGHT or _is_amending(exchange):
            kept.append(exchange)
            matter |= {term for quote in exchange if quote.role == "user" for term in quote.terms}
            strays = 0
        elif (strays := strays + 1) > MAX_STRAYS:
            break
    return kept


def settling(exchanges: list[Exchange], matter: set[str]) -> list[Quote]:
    """The few quotes that say how it ended, in the order in which they were said."""
    quotes = [
        trimmed
        for at, exchange in enumerate(exchanges)
        for quote in exchange
        if (trimmed := _statements(quote, is_opening=at == 0))
    ]
    said = [quote for quote in quotes if quote.role == "user"]
    matter = matter | {term for quote in said for term in quote.terms}
    answers = [quote for quote in quotes if quote.role == "assistant"]
    chosen = [closing] if (closing := _closing(answers, matter)) else []
    # The user has the last word; of the rest, those points that the closing passage takes up.
    core = closing.terms if closing else matter
    said.sort(
        key=lambda quote: (not closing or quote.time > closing.time, _mass(quote.terms & core))
    )
    room = MAX_EXCERPT_CHARS - sum(len(quote.text) for quote in chosen)
    for quote in reversed(said):
        if len(quote.text) <= room and _mass(quote.terms & (core | matter)) >= 1:
            chosen.append(quote)
            room -= len(quote.text)
    return [quote for quote in quotes if quote in chosen]


def _closing(answers: list[Quote], matter: set[str]) -> Quote | None:
    """The last passage that is about the matter nearly as much as any."""
    masses = [_mass(quote.terms & matter) for quote in answers]
    enough = max(MIN_SHARED_WEIGHT, 0.5 * max(masses, default=0))
    return next(
        (q for q, mass in reversed([*zip(answers, masses, strict=True)]) if mass >= enough), None
    )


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


def _statements(quote: Quote, is_opening: bool) -> Quote | None:
    def is_statement(sentence: str) -> bool:
        text = cues.plain(sentence)
        if prose.is_question(sentence):
            return False
        if quote.role == "assistant":
            return not (_NARRATION.match(text) and sentence == quote.sentences[-1])
        # Later in a thread an order is a correction: "cap it at 30".
        return not (is_opening and (english.ORDER.match(text) or cues.COMPLAINING.search(text)))

    kept = [sentence for sentence in quote.sentences if is_statement(sentence)]
    if len(kept) == len(quote.sentences):
        return quote
    return _quote(quote.message, quote.role, quote.time, kept) if kept else None


def _is_amending(exchange: Exchange) -> bool:
    said = " ".join(quote.text for quote in exchange if quote.role == "user")
    return bool(cues.OVERRULING.search(cues.plain(said)))


def _mass(terms: frozenset[str] | set[str]) -> float:
    return sum(map(weight, terms))
