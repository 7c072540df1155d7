"""Reading an earlier conversation from where a matter was raised, for as long as it stays on it."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from sqlalchemy import Connection, Double, Integer, bindparam, func, select

from foreword.history.sessions import IN_ORDER
from foreword.memory.language import cues, prose
from foreword.memory.language.vocabulary import topic_terms
from foreword.search.source import Passage
from foreword.storage.tables.history import messages

MAX_MESSAGES = 30
MAX_MESSAGE_CHARS = 3000
MAX_QUOTE_CHARS = 900
# The talk has moved on after this many exchanges that share too little with the matter.
MAX_STRAYS = 3
MIN_SHARED_WEIGHT = 2.0

_AT = bindparam("time", type_=Double)
_IN_SESSION = messages.c.session_id == bindparam("session")
_LAST_PROMPT = select(func.max(messages.c.time)).where(
    _IN_SESSION, messages.c.role == "user", messages.c.time <= _AT
)
# Of a long message, the part around the hit is read; of any other, the start.
_FROM = 1 + (messages.c.id == bindparam("hit")).cast(Integer) * bindparam("offset")
_THREAD = (
    select(messages.c.id, messages.c.role, messages.c.time)
    .add_columns(func.substr(messages.c.text, _FROM, MAX_MESSAGE_CHARS))
    .where(_IN_SESSION, messages.c.role.in_(["user", "assistant"]))
    .where(messages.c.time >= func.coalesce(_LAST_PROMPT.scalar_subquery(), _AT))
    .order_by(*IN_ORDER)
    .limit(MAX_MESSAGES)
)
_ANSWER = (
    select(messages.c.id)
    .where(_IN_SESSION, messages.c.role == "assistant", messages.c.time >= _AT)
    .limit(1)
)

# How much it means that two texts share these terms.
Mass = Callable[[Collection[str]], float]


class Quote(NamedTuple):
    """A paragraph of prose."""

    message: int
    role: str
    time: float
    sentences: tuple[str, ...]
    terms: frozenset[str]

    @property
    def text(self) -> str:
        return " ".join(self.sentences)

    def of(self, sentences: list[str]) -> "Quote":
        terms = frozenset(topic_terms(" ".join(sentences)))
        return self._replace(sentences=tuple(sentences), terms=terms)


# A prompt and its answers.
Exchange = list[Quote]


def read(connection: Connection, hit: Passage, matter: set[str], mass: Mass) -> list[Exchange]:
    """From the exchange that holds the hit."""
    kept: list[Exchange] = []
    strays: list[Exchange] = []
    matter = matter | set(topic_terms(hit.text))
    for exchange in _exchanges(connection, hit):
        strays.append(exchange)
        if not kept or mass(terms_of(exchange) & matter) >= MIN_SHARED_WEIGHT or _amends(exchange):
            kept, strays = kept + strays, []
            matter |= terms_of(said_in(exchange)) | exchange[-1].terms
        elif len(strays) == MAX_STRAYS:
            break
    return kept


def is_answered(connection: Connection, hit: Passage) -> bool:
    place = {"session": hit.row.group, "time": hit.row.time}
    return hit.row.kind == "assistant" or connection.scalar(_ANSWER, place) is not None


def said_in(quotes: list[Quote]) -> list[Quote]:
    """The user's part."""
    return [quote for quote in quotes if quote.role == "user"]


def terms_of(quotes: list[Quote]) -> set[str]:
    return {term for quote in quotes for term in quote.terms}


def _exchanges(connection: Connection, hit: Passage) -> Iterator[Exchange]:
    offset = hit.start if hit.end > MAX_MESSAGE_CHARS else 0
    place = {"session": hit.row.group, "time": hit.row.time, "hit": hit.row.id, "offset": offset}
    exchange: Exchange = []
    for id, role, time, text in connection.execute(_THREAD, place).all():
        if role == "user" and exchange:
            yield exchange
            exchange = []
        exchange += map(Quote(id, role, time, (), frozenset()).of, _paragraphs(text))
    if exchange:
        yield exchange


def _paragraphs(text: str) -> list[list[str]]:
    groups: list[list[str]] = [[]]
    size = 0
    for line in prose.lines(text):
        is_break = not line and size and not groups[-1][-1].endswith(":")
        for sentence in prose.sentences_of_line(line) if line else [""]:
            if is_break or size + len(sentence) > MAX_QUOTE_CHARS:
                groups.append([])
                size = 0
            if sentence:
                groups[-1].append(sentence)
                size += len(sentence)
    return list(filter(None, groups))


def _amends(exchange: Exchange) -> bool:
    return any(cues.OVERRULING.search(cues.plain(quote.text)) for quote in said_in(exchange))
