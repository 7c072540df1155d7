"""Keeping what no longer holds from coming back as an excerpt, or as the assistant's echo."""

from sqlalchemy import Connection, bindparam, select

from foreword.memory import change, store, tombstones
from foreword.memory.index import MemoryIndex
from foreword.memory.language import cues
from foreword.memory.language.claims import claim
from foreword.memory.language.relations import gives_up, relation, restates
from foreword.memory.recall.threads import Exchange, Quote
from foreword.memory.records import Memory, Scope
from foreword.storage.tables.memory import memories

# These date a complaint or a habit as often as they limit an order.
DATING_WORDS = ("today", "yet", "right now", "just now")

_CAPTURED_FROM = select(memories).where(
    memories.c.message_id.in_(bindparam("messages", expanding=True))
)


class Staleness:
    """Knows the memories and tombstones that bear on one thread."""

    def __init__(
        self, connection: Connection, index: MemoryIndex, scope: Scope, thread: list[Exchange]
    ) -> None:
        quotes = [quote for exchange in thread for quote in exchange]
        near = index.near(connection, " ".join(quote.text for quote in quotes), scope)
        near += store.fetch(connection, _CAPTURED_FROM, messages=[q.message for q in quotes])
        self._current = [memory for memory in near if memory.state == "current"]
        self._retired = [
            (memory, change.current_form(connection, memory))
            for memory in near
            if memory.state != "current"
        ]
        self._tombstones = tombstones.since(connection, scope, min(q.time for q in quotes))
        self.replacements: dict[int, Memory] = {}  # the memories that hold in place of stale text

    def sift(self, thread: list[Exchange]) -> list[Exchange]:
        """An answer repeats its prompt in other words, so a stale passage empties its exchange."""
        return [
            [] if any(map(self._is_stale, part)) or _is_passing(part) else part for part in thread
        ]

    def _is_stale(self, quote: Quote) -> bool:
        if tombstones.cover(self._tombstones, quote.text, quote.time):
            return True
        for memory, holder in self._retired:
            is_echo = quote.message == memory.message_id or restates(quote.text, memory.text)
            # The amendment's own exchange names the old rule too.
            if is_echo and not (holder and _tells_of(quote, holder, memory)):
                return self._replaced_by(holder)
        for memory in self._current:
            if memory.said_at > quote.time and _overrules(memory, quote):
                return self._replaced_by(memory)
        return False

    def _replaced_by(self, memory: Memory | None) -> bool:
        if memory:
            self.replacements[memory.id] = memory
        return True


def _is_passing(exchange: Exchange) -> bool:
    """An order such as "just for now, skip the tests", with the answer to it."""
    opening = next((quote.sentences[0] for quote in exchange if quote.role == "user"), "")
    cue = cues.PASSING.search(cues.plain(opening))
    return bool(cue and cue[0] not in DATING_WORDS)


def _tells_of(quote: Quote, holder: Memory, old: Memory) -> bool:
    news = claim(holder.text).affirmed - set(claim(old.text).words)
    return quote.time >= holder.created_at and not news.isdisjoint(quote.terms)


def _overrules(memory: Memory, quote: Quote) -> bool:
    later = claim(memory.text)
    if gives_up(later, quote.terms):
        return True
    return (
        quote.role == "user"
        and not quote.terms.isdisjoint(later.words)
        and any(relation(sentence, memory.text) == "supersedes" for sentence in quote.sentences)
    )
