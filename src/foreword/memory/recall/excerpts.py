"""Recalling from earlier sessions what capture did not make a memory of."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from foreword.core.request import Request
from foreword.history.index import HistoryIndex
from foreword.memory.index import MemoryIndex
from foreword.memory.language import cues, prose
from foreword.memory.language.claims import relation
from foreword.memory.language.vocabulary import topic_terms
from foreword.memory.recall import quotes
from foreword.memory.recall.quotes import Exchange, Quote
from foreword.memory.recall.staleness import Staleness, is_passing
from foreword.memory.records import Memory, Scope
from foreword.memory.relevance import EXCERPT_GATE, Question, Verdict, crowd_of
from foreword.search.index import Hit
from foreword.search.source import Filter
from foreword.storage.tables.history import sessions

MAX_THREADS_TRIED = 3
MAX_AMENDMENTS = 4
AMENDMENT_HITS = 8
# Of the words of an amendment, by weight: how many the thread that it amends must have.
AMENDED_SHARE = 0.3
# What is quoted must bear on the prompt itself, and not only stand near something that does.
MIN_QUOTED_WEIGHT = 1.0

_SESSION_NAME = select(sessions.c.name).where(sessions.c.id == bindparam("id"))


class Excerpt(NamedTuple):
    session: str  # the host's own id
    quotes: list[Quote]
    verdict: Verdict
    replacements: list[Memory]  # what holds in place of the stale part


def judged(question: Question, hits: list[Hit]) -> list[tuple[Hit, Verdict]]:
    """The best passage of each session, best first."""
    crowd = crowd_of([hit.cosine for hit in hits])
    verdicts = [question.judge(hit.passage.text, hit.cosine, crowd, EXCERPT_GATE) for hit in hits]
    best: dict[object, tuple[Hit, Verdict]] = {}
    for hit, verdict in sorted(zip(hits, verdicts, strict=True), key=lambda pair: -pair[1].score):
        best.setdefault(hit.passage.row.group, (hit, verdict))
    return list(best.values())


class Excerpts:
    def __init__(
        self, request: Request, connection: Connection, scope: Scope, question: Question
    ) -> None:
        self._history = request.runtime.get(HistoryIndex)
        self._memories = request.runtime.get(MemoryIndex)
        self._connection = connection
        self._scope = scope
        self._question = question

    def best(self, hits: list[Hit], own_session: int | None) -> Excerpt | None:
        passing = [pair for pair in judged(self._question, hits) if pair[1].passes]
        for hit, verdict in passing[:MAX_THREADS_TRIED]:
            if excerpt := self._quoted(hit, verdict, own_session):
                return excerpt
        return None

    def _quoted(self, hit: Hit, verdict: Verdict, own_session: int | None) -> Excerpt | None:
        matter = {*self._question.weights, *topic_terms(hit.passage.text)}
        thread = quotes.thread(self._connection, hit.passage.row, matter)
        first = quotes.settling(thread, matter)
        terms = {term for quote in first for term in quote.terms}
        if (self._question.shared(terms) < MIN_QUOTED_WEIGHT and len(thread) > 1) or not first:
            return None
        for _ in range(MAX_AMENDMENTS):
            if not (amendment := self._amendment(hit, thread)):
                break
            hit = amendment
            if hit.passage.row.group == own_session:
                return Excerpt("", [], verdict, [])
            matter |= terms | set(topic_terms(hit.passage.text))
            thread = quotes.thread(self._connection, hit.passage.row, matter)
        if not any(thread):
            return None
        staleness = Staleness(self._connection, self._memories, self._scope, thread)
        fresh = [[] if staleness.is_stale(e) or is_passing(e) else e for e in thread]
        chosen = quotes.settling(fresh, matter)
        if not (chosen or staleness.replacements):
            return None
        name = self._connection.scalar(_SESSION_NAME, {"id": hit.passage.row.group})
        return Excerpt(name or "", chosen, verdict, list(staleness.replacements.values()))

    def _amendment(self, hit: Hit, thread: list[Exchange]) -> Hit | None:
        """The first later passage that overrules the thread, however far from the prompt."""
        told = [quote for exchange in thread for quote in exchange]
        if not told:
            return None
        said = [quote for quote in told if quote.role == "user"]
        text = " ".join(quote.text for quote in (*said, told[-1]))
        where = Filter(
            self._scope.project_ids,
            kinds=("user", "assistant"),
            since=max(quote.time for quote in told) + 1e-6,
        )
        terms = frozenset(topic_terms(text))
        later = self._history.search(text, None, None, where, AMENDMENT_HITS)
        for other in sorted(later, key=lambda other: other.passage.row.time):
            if _overrules(other, said, terms):
                return other
        return None


def _overrules(hit: Hit, said: list[Quote], terms: frozenset[str]) -> bool:
    text = hit.passage.text
    if cues.OVERRULING.search(cues.plain(text)):
        own = Question(text)
        if own.shared(terms) >= max(2.0, AMENDED_SHARE * own.shared(own.weights)):
            return True
    if hit.passage.row.kind != "user":
        return False
    earlier = [sentence for quote in said for sentence in quote.sentences]
    return any(
        relation(old, new) == "supersedes"
        for new in prose.sentences(text)
        if not (prose.is_question(new) or cues.PASSING.search(cues.plain(new)))
        for old in earlier
        if len(set(topic_terms(old)) & set(topic_terms(new))) >= 1
    )
