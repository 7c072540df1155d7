"""The passages of a thread that settle its matter.

A search finds where a matter was raised. It is settled further on: in the user's corrections, and
in the last thing that the assistant says about it. Proposals in between may have been turned down.
"""

from typing import NamedTuple

from foreword.memory.language import cues, english, prose
from foreword.memory.recall.threads import (
    MIN_SHARED_WEIGHT,
    Exchange,
    Mass,
    Quote,
    said_in,
    terms_of,
)

MAX_EXCERPT_CHARS = 1700
MAX_CLOSING_CHARS = 1400
# A closing passage has at least this share of the matter's words that the fullest one has.
CLOSING_SHARE = 0.3
MIN_CLOSING_WEIGHT = 1.3
# How far into a reply its "no" may stand.
OBJECTION_CHARS = 30
MAX_REPLY_CHARS = 900


class Settlement(NamedTuple):
    quotes: list[Quote]  # in the order in which they were said
    is_decision: bool  # the user laid something down, and did not only ask for work


def settling(thread: list[Exchange], asked: set[str], mass: Mass) -> Settlement:
    if len(thread) > 1 and _is_open_request(thread[-1]):
        thread = thread[:-1]
    trimmed = [
        [
            statements
            for quote in exchange
            if quote.role == "user" or not any(map(_objects, thread[at + 1 : at + 2]))
            if (statements := _statements(quote, is_opening=at == 0))
        ]
        for at, exchange in enumerate(thread)
    ]
    closing = _closing(trimmed, thread, asked, mass)
    core = terms_of(closing) | asked
    closed_at = max((quote.time for quote in closing), default=0)
    said = [quote for exchange in trimmed for quote in said_in(exchange)]
    if closing:
        said = [
            q
            for q in said
            if mass(q.terms & core) >= min(MIN_SHARED_WEIGHT, 0.5 * mass(q.terms)) > 0
        ]
    # The user has the last word; of the rest, those points that the closing passages take up.
    said.sort(key=lambda quote: (quote.time > closed_at, mass(quote.terms & core)), reverse=True)
    chosen, room = list(closing), MAX_EXCERPT_CHARS - sum(len(quote.text) for quote in closing)
    for quote in said:
        if len(quote.text) <= room:
            chosen.append(quote)
            room -= len(quote.text)
    is_decision = any(
        _lays_down(exchange, core, mass, at > 0) for at, exchange in enumerate(thread)
    )
    return Settlement([q for exchange in trimmed for q in exchange if q in chosen], is_decision)


def _is_open_request(exchange: Exchange) -> bool:
    """An order that got no answer, objects to nothing and sets no figure."""
    sentences = [sentence for quote in exchange for sentence in quote.sentences]
    return (
        exchange == said_in(exchange)
        and not _objects(exchange)
        and not any(is_statement(s) or any(map(str.isdigit, s)) for s in sentences)
    )


def is_statement(sentence: str) -> bool:
    """As opposed to a question, an order or a complaint."""
    text = cues.plain(sentence)
    return not (_asks(sentence) or english.ORDER.match(text) or cues.COMPLAINING.search(text))


def _closing(
    trimmed: list[Exchange], thread: list[Exchange], asked: set[str], mass: Mass
) -> list[Quote]:
    """Of the last answer that is about the matter, its last passage that is, and its fullest."""
    matter = asked.union(*(terms_of(said_in(exchange)) for exchange in thread))
    # However far the talk drifts, what closes it must touch what opened it.
    opening = asked.union(*(terms_of(said_in(exchange)) for exchange in thread[:1]))
    answers = [
        {
            q: mass(q.terms & matter)
            for q in part
            if q.role != "user" and mass(q.terms & opening) >= 1
        }
        for part in trimmed
    ]
    most = max((value for answer in answers for value in answer.values()), default=0)
    enough = max(MIN_CLOSING_WEIGHT, CLOSING_SHARE * most)
    for answer in reversed(answers):
        if passages := [quote for quote, value in answer.items() if value >= enough]:
            last, fullest = passages[-1], max(passages, key=answer.__getitem__)
            is_both = last is not fullest and len(last.text + fullest.text) < MAX_CLOSING_CHARS
            return [fullest, last] if is_both else [last]
    return []


def _lays_down(exchange: Exchange, core: set[str], mass: Mass, is_reply: bool) -> bool:
    """Whether the user states, with no doubt and no question, something that the thread ends on."""
    said = said_in(exchange)
    text = cues.plain(" ".join(quote.text for quote in said))
    if len(text) > MAX_REPLY_CHARS or mass(terms_of(said) & core) < 1:
        return False
    if cues.STANDING.search(text) or cues.OVERRULING.search(text) or english.RULE.search(text):
        return True
    sentences = [sentence for quote in said for sentence in quote.sentences]
    is_firm = not (cues.UNSURE.search(text) or any(map(_asks, sentences)))
    return is_reply and is_firm and (_objects(exchange) or is_statement(sentences[0]))


def _objects(reply: Exchange) -> bool:
    """Whether this exchange opens by turning down the answer before it."""
    opening = next((quote.sentences[0] for quote in said_in(reply)), "")
    return bool(cues.NEGATING.search(cues.plain(opening[:OBJECTION_CHARS])))


def _asks(sentence: str) -> bool:
    return prose.is_question(sentence) or bool(english.ASKING.match(cues.plain(sentence)))


def _statements(quote: Quote, is_opening: bool) -> Quote | None:
    if quote.role == "assistant":
        kept = [sentence for sentence in quote.sentences if not prose.is_question(sentence)]
        if kept and english.ANNOUNCING.match(cues.plain(kept[-1])):
            kept.pop()
    elif is_opening:
        kept = list(filter(is_statement, quote.sentences))
    else:  # here an order is a correction: "cap it at 30"
        kept = [sentence for sentence in quote.sentences if not _asks(sentence)]
    if len(kept) == len(quote.sentences):
        return quote
    return quote.of(kept) if kept else None
