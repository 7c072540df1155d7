"""Recalling from earlier sessions what capture did not make a memory of."""

from collections import defaultdict
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from foreword.core.request import Request
from foreword.history.index import HistoryIndex
from foreword.memory.index import MemoryIndex
from foreword.memory.language import cues, english, prose
from foreword.memory.language.claims import relation
from foreword.memory.language.vocabulary import topic_terms
from foreword.memory.recall import quotes
from foreword.memory.recall.quotes import Exchange, Quote
from foreword.memory.recall.staleness import Staleness, is_passing
from foreword.memory.records import Memory, Scope
from foreword.memory.relevance import Question, Verdict, crowd_of
from foreword.search.index import Hit
from foreword.search.source import Filter
from foreword.storage.tables.history import sessions

MAX_THREADS_TRIED = 3
MAX_AMENDMENTS = 4
AMENDMENT_HITS = 8
# The cosine of words between an amendment and the thread that it amends.
AMENDED_LIKENESS = 0.18
# A short statement by the user is what a memory would have been, and faces nearly the same gate.
MAX_REMARK_CHARS = 300
REMARK_GATE = 0.45
# What is quoted from a conversation must itself share this weight of words with the prompt.
MIN_QUOTED_WEIGHT = 1.5

_SESSION_NAME = select(sessions.c.name).where(sessions.c.id == bindparam("id"))


class Lead(NamedTuple):
    """The passage of a session that is nearest to the prompt."""

    hit: Hit
    verdict: Verdict
    is_remark: bool


class Excerpt(NamedTuple):
    session: str  # the host's own id
    quotes: list[Quote]
    verdict: Verdict
    replacements: list[Memory]  # what holds in place of the stale part


def leads(question: Question, hits: list[Hit]) -> list[Lead]:
    """One for each session, best first."""
    crowd = crowd_of([hit.cosine for hit in hits])
    found = []
    for group in _by_session(hits):
        passages = [(hit.passage.text, hit.cosine) for hit in group]
        at, alone, together = question.judge_session(passages, crowd)
        is_remark = alone.score >= REMARK_GATE and _is_remark(group[at])
        found.append(
            Lead(group[at], together._replace(passes=together.passes or is_remark), is_remark)
        )
    return sorted(found, key=lambda lead: (-lead.verdict.score, -lead.hit.passage.row.time))


def _by_session(hits: list[Hit]) -> list[list[Hit]]:
    groups = defaultdict(list)
    for hit in hits:
        groups[hit.passage.row.group].append(hit)
    return list(groups.values())


def _is_remark(hit: Hit) -> bool:
    row = hit.passage.row
    if row.kind != "user" or len(row.text) > MAX_REMARK_CHARS:
        return False
    said = prose.sentences(row.text)
    text = cues.plain(row.text)
    is_chat = english.LEANING.search(text) or english.CHAT.search(text) or cues.UNSURE.search(text)
    return not is_chat and bool(said) and all(map(quotes.is_statement, said))


class Excerpts:
    def __init__(
        self, request: Request, connection: Connection, scope: Scope, question: Question
    ) -> None:
        self._history = request.runtime.get(HistoryIndex)
        self._memories = request.runtime.get(MemoryIndex)
        self._connection = connection
        self._scope = scope
        self._question = question
        self._asked = set(question.weights)

    def best(self, found: list[Lead], own_session: int | None) -> Excerpt | None:
        for lead in [lead for lead in found if lead.verdict.passes][:MAX_THREADS_TRIED]:
            if excerpt := self._quoted(lead, [other.hit for other in found], own_session):
                return excerpt
        return None

    def _quoted(self, lead: Lead, rivals: list[Hit], own_session: int | None) -> Excerpt | None:
        hit, thread = lead.hit, self._thread(lead.hit, self._asked)
        settled = quotes.settling(thread, self._asked)
        shared = self._question.shared({term for quote in settled for term in quote.terms})
        if not settled or (shared < MIN_QUOTED_WEIGHT and not lead.is_remark):
            return None
        for _ in range(MAX_AMENDMENTS):
            if not (amendment := self._amendment(thread, rivals)):
                break
            hit, thread = amendment
            if hit.passage.row.group == own_session:
                return Excerpt("", [], lead.verdict, [])
        staleness = Staleness(self._connection, self._memories, self._scope, thread)
        fresh = [[] if staleness.is_stale(part) or is_passing(part) else part for part in thread]
        chosen = quotes.settling(fresh, self._asked)
        if not (chosen or staleness.replacements):
            return None
        name = self._connection.scalar(_SESSION_NAME, {"id": hit.passage.row.group})
        return Excerpt(name or "", chosen, lead.verdict, list(staleness.replacements.values()))

    def _thread(self, hit: Hit, matter: set[str]) -> list[Exchange]:
        matter = matter | set(topic_terms(hit.passage.text))
        return list(filter(None, quotes.thread(self._connection, hit.passage.row, matter)))

    def _amendment(
        self, thread: list[Exchange], rivals: list[Hit]
    ) -> tuple[Hit, list[Exchange]] | None:
        """A later thread that overrules this one. It may share no word with the prompt."""
        told = [quote for exchange in thread for quote in exchange]
        terms = {term for quote in told for term in quote.terms}
        said = [quote for quote in told if quote.role == "user"]
        query = " ".join(quote.text for quote in (told[-1], *said))
        after = max(quote.time for quote in told) + 1e-6
        where = Filter(self._scope.project_ids, kinds=("user", "assistant"), since=after)
        found = self._history.search(query, None, None, where, AMENDMENT_HITS)
        found += [hit for hit in rivals if where.allows(hit.passage.row)]
        for rank, hits in enumerate(_by_session(found)):
            reversal = next((hit for hit in hits if _reverses(hit, said)), None)
            is_marked = any(cues.OVERRULING.search(cues.plain(hit.passage.text)) for hit in hits)
            if reversal or is_marked or rank == 0:
                hit = reversal or min(hits, key=lambda hit: hit.passage.row.time)
                later = self._thread(hit, terms)
                if later and (reversal or self._amends(later, terms)):
                    return hit, later
        return None

    def _amends(self, later: list[Exchange], terms: set[str]) -> bool:
        text = " ".join(quote.text for exchange in later for quote in exchange)
        plain = cues.plain(text)
        if not (cues.OVERRULING.search(plain) or cues.ABANDONING.search(plain)):
            return False
        return Question(text, self._question.share).likeness(terms) >= AMENDED_LIKENESS


def _reverses(hit: Hit, said: list[Quote]) -> bool:
    if not _is_remark(hit) or cues.PASSING.search(cues.plain(hit.passage.text)):
        return False
    earlier = (sentence for quote in said for sentence in quote.sentences)
    return any(relation(sentence, hit.passage.text) == "supersedes" for sentence in earlier)
