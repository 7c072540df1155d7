"""Reading an earlier conversation, and choosing the passages that settle its matter.

A search finds where a matter was raised. It is settled further on: in the user's replies, and in
the last thing that the assistant says about it. Proposals in between may have been turned down.
"""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, Double, Integer, bindparam, func, select

from foreword.history.index import SPOKEN
from foreword.history.sessions import IN_ORDER
from foreword.memory.recall import prose
from foreword.memory.recall.signals import Query, terms_of, terms_of_all
from foreword.search.source import Passage
from foreword.storage.tables.history import messages

MAX_MESSAGES = 30
MAX_MESSAGE_CHARS = 3000
MAX_STATEMENT_CHARS = 500
MAX_EXCERPT_CHARS = 1700
MAX_CLOSING_CHARS = 1200
# Two texts are on one matter if their shared words weigh this much; a rare word weighs 1.
SAME_MATTER = 1.5
# The talk has moved on after this many exchanges on other matters.
MAX_OFF_TOPIC = 3
# To count as the conclusion, a passage needs this share of the best passage's weight on the matter.
CLOSING_SHARE = 0.3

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
    .where(_IN_SESSION, messages.c.role.in_(SPOKEN))
    .where(messages.c.time >= func.coalesce(_LAST_PROMPT.scalar_subquery(), _AT))
    .order_by(*IN_ORDER)
    .limit(MAX_MESSAGES)
)
_NEXT_ROLES = (
    select(messages.c.role)
    .where(_IN_SESSION, messages.c.time >= _AT, messages.c.id != bindparam("hit"))
    .where(messages.c.role.in_([*SPOKEN, "tool"]))
    .order_by(*IN_ORDER)
    .limit(2)
)


class Quote(NamedTuple):
    """A paragraph of a message."""

    message_id: int
    role: str
    time: float
    text: str

    @property
    def terms(self) -> frozenset[str]:
        return terms_of(self.text)


class Exchange(NamedTuple):
    prompt: list[Quote]
    answer: list[Quote]


def read(connection: Connection, hit: Passage) -> list[Exchange]:
    """From the exchange that holds the hit."""
    offset = hit.start if hit.end > MAX_MESSAGE_CHARS else 0
    place = {"session": hit.row.group, "time": hit.row.time, "hit": hit.row.id, "offset": offset}
    exchanges: list[Exchange] = []
    for id, role, time, text in connection.execute(_THREAD, place).all():
        if role == "user" or not exchanges:
            exchanges.append(Exchange([], []))
        side = exchanges[-1].prompt if role == "user" else exchanges[-1].answer
        side += [Quote(id, role, time, " ".join(one)) for one in prose.paragraphs(role, text)]
    return exchanges


def is_statement(connection: Connection, hit: Passage) -> bool:
    """Whether the user only stated something: the agent answered, and used no tool."""
    row = hit.row
    if row.kind != "user" or len(row.text) > MAX_STATEMENT_CHARS or prose.is_question(row.text):
        return False
    place = {"session": row.group, "time": row.time, "hit": row.id}
    roles = connection.scalars(_NEXT_ROLES, place).all()
    return "assistant" in roles[:1] and "tool" not in roles


def settling(exchanges: list[Exchange], query: Query) -> list[Quote]:
    """In the order in which they were said."""
    thread = _on_the_matter(exchanges, query)
    closed_at, closing = _closing(thread, query)
    gist = query.terms | terms_in(closing)

    def bearing(quote: Quote) -> float:
        return query.weight(quote.terms & gist)

    # The user's next words may turn the closing passage down, and need share no word with it.
    last_words = [quote for exchange in exchanges[closed_at + 1 :][:1] for quote in exchange.prompt]
    last_words += [q for e in exchanges[closed_at + 2 :] for q in e.prompt if bearing(q) >= 1]
    earlier = [q for e in thread[: closed_at + 1] for q in e.prompt if bearing(q) > 0]
    wanted = [*last_words[:1], *closing, *last_words[1:], *sorted(earlier, key=bearing)[::-1]]
    chosen, room = set(), MAX_EXCERPT_CHARS
    for quote in wanted:
        if len(quote.text) <= room:
            chosen.add(quote)
            room -= len(quote.text)
    return [
        q for exchange in exchanges for q in (*exchange.prompt, *exchange.answer) if q in chosen
    ]


def terms_in(quotes: Iterable[Quote]) -> frozenset[str]:
    return terms_of_all(quote.text for quote in quotes)


def _on_the_matter(exchanges: list[Exchange], query: Query) -> list[Exchange]:
    matter, length = query.terms, 0
    for at, (prompt, answer) in enumerate(exchanges):
        if at == 0 or query.weight(terms_in(prompt + answer) & matter) >= SAME_MATTER:
            matter |= terms_in(prompt + answer[-1:])
            length = at + 1
        elif at + 1 - length == MAX_OFF_TOPIC:
            break
    return exchanges[:length]


def _closing(thread: list[Exchange], query: Query) -> tuple[int, list[Quote]]:
    """The index of the last exchange that answers the matter, and its best and last passages."""
    matter = query.terms | terms_in(quote for exchange in thread for quote in exchange.prompt)
    # However far the talk drifts, what closes it must touch what opened it.
    opening = query.terms | terms_in(thread[0].prompt)
    weights = {
        quote: query.weight(quote.terms & matter)
        for exchange in thread
        for quote in exchange.answer
        if query.weight(quote.terms & opening) >= 1
    }
    enough = max(SAME_MATTER, CLOSING_SHARE * max(weights.values(), default=0))
    for at in reversed(range(len(thread))):
        if passages := [quote for quote in thread[at].answer if weights.get(quote, 0) >= enough]:
            fullest, last = max(passages, key=weights.__getitem__), passages[-1]
            is_both = last != fullest and len(fullest.text + last.text) <= MAX_CLOSING_CHARS
            return at, [last, fullest] if is_both else [last]
    return len(thread) - 1, []
