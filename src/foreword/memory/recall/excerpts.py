"""Recalling from earlier sessions what capture did not make a memory of."""

from itertools import islice
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from foreword.core.request import Request
from foreword.history.index import SPOKEN, HistoryIndex
from foreword.memory.index import MemoryIndex
from foreword.memory.language import cues
from foreword.memory.language.relations import relation
from foreword.memory.recall import quotes, threads
from foreword.memory.recall.leads import MIN_QUOTED_WEIGHT, Lead, by_session, remarks_in
from foreword.memory.recall.staleness import Staleness
from foreword.memory.recall.threads import Exchange, Quote
from foreword.memory.records import Memory, Scope
from foreword.memory.relevance import Question, Verdict
from foreword.search.index import Hit
from foreword.search.source import Filter
from foreword.storage.tables.history import sessions

MAX_THREADS_TRIED = 4
# Checking that a thread still holds is the costly part, and is done for this many.
MAX_EXCERPTS = 2
RUNNER_UP_SHARE = 0.85
MAX_CLOSE_LEADS = 3
MAX_AMENDMENTS = 4
AMENDMENT_HITS = 8
MAX_REVERSED_EXCHANGES = 3
# The cosine of words between an amendment and the thread that it amends.
AMENDED_LIKENESS = 0.18
DECISION_WORDS = 0.2
# An account of earlier work is quoted only if it is about the very same thing.
WORK_SCORE = 0.58
WORK_WORDS = 0.35

_SESSION_NAME = select(sessions.c.name).where(sessions.c.id == bindparam("id"))


class Excerpt(NamedTuple):
    session: str  # the host's own id
    quotes: list[Quote]
    verdict: Verdict
    replacements: list[Memory]  # what holds in place of the stale part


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

    def best(self, found: list[Lead], own_session: int | None) -> list[Excerpt]:
        """The nearest, and another that is nearly as near unless it is the same matter's past."""
        chosen: list[Excerpt] = []
        rivals = [lead.hit for lead in found]
        # Bare requests, however near, must not use up the tries.
        worthy = (
            lead
            for lead in found
            if lead.verdict.passes and (lead.is_remark or self._is_answered(lead))
        )
        checked = 0
        for lead in islice(worthy, MAX_THREADS_TRIED):
            if checked == MAX_EXCERPTS or (chosen and not _is_runner_up(lead, chosen[0], found)):
                break
            if not (thread := self._worth_quoting(lead)):
                continue
            checked += 1
            excerpt = self._quoted(lead, thread, rivals, own_session)
            if excerpt and not any(self._adds_nothing(excerpt, other) for other in chosen):
                chosen.append(excerpt)
        return chosen

    def _adds_nothing(self, excerpt: Excerpt, first: Excerpt) -> bool:
        if excerpt.session == first.session or not (excerpt.quotes and first.quotes):
            return True
        text = " ".join(quote.text for quote in first.quotes)
        likeness = Question(text, self._question.share).likeness(threads.terms_of(excerpt.quotes))
        return likeness >= AMENDED_LIKENESS and excerpt.quotes[0].time < first.quotes[0].time

    def _quoted(
        self, lead: Lead, thread: list[Exchange], rivals: list[Hit], own_session: int | None
    ) -> Excerpt | None:
        hit = lead.hit
        for _ in range(MAX_AMENDMENTS):
            if not (amendment := self._amendment(thread, rivals)):
                break
            hit, thread = amendment
            if hit.passage.row.group == own_session:
                return Excerpt("", [], lead.verdict, [])
        staleness = Staleness(self._connection, self._memories, self._scope, thread)
        fresh = staleness.sift(thread[:1])
        # Only what replaces the matter itself is told, and not what replaces an aside.
        replacements = list(staleness.replacements.values())
        fresh += staleness.sift(thread[1:])
        chosen = quotes.settling(fresh, self._asked, self._question.mass).quotes
        if not (chosen or replacements):
            return None
        name = self._connection.scalar(_SESSION_NAME, {"id": hit.passage.row.group})
        return Excerpt(name or "", chosen, lead.verdict, replacements)

    def _worth_quoting(self, lead: Lead) -> list[Exchange]:
        """Most of a session is work that was asked for and done, which settles nothing."""
        is_answered = not lead.is_remark or self._is_answered(lead)
        thread = self._thread(lead.hit, self._asked)
        settled, is_decision = quotes.settling(thread, self._asked, self._question.mass)
        overlap = self._question.judge(" ".join(quote.text for quote in settled), None).why
        if is_answered and overlap["shared"] >= MIN_QUOTED_WEIGHT:
            is_same_work = lead.verdict.score >= WORK_SCORE and overlap["words"] >= WORK_WORDS
            if is_same_work or (is_decision and overlap["words"] >= DECISION_WORDS):
                return thread
        if lead.is_remark and settled:
            return thread if is_decision else thread[:1]
        return []

    def _is_answered(self, lead: Lead) -> bool:
        return threads.is_answered(self._connection, lead.hit.passage)

    def _thread(self, hit: Hit, matter: set[str]) -> list[Exchange]:
        return threads.read(self._connection, hit.passage, matter, self._question.mass)

    def _amendment(
        self, thread: list[Exchange], rivals: list[Hit]
    ) -> tuple[Hit, list[Exchange]] | None:
        """A later thread that overrules this one. It may share no word with the prompt."""
        told = [quote for exchange in thread for quote in exchange]
        terms = {term for quote in told for term in quote.terms}
        query = self._question.keywords(threads.terms_of([told[-1], *threads.said_in(told)]))
        after = max(quote.time for quote in told) + 1e-6
        where = Filter(self._scope.project_ids, kinds=SPOKEN, since=after)
        found = self._history.search(query, None, where, AMENDMENT_HITS)
        found += [hit for hit in rivals if where.allows(hit.passage.row)]
        # A discussion can be amended by another, in any words. One remark needs a plain sign.
        is_discussion = len(thread) > 1
        for rank, hits in enumerate(by_session(found)):
            reversal = next((hit for hit in hits if _reverses(hit, thread)), None)
            is_marked = any(cues.OVERRULING.search(cues.plain(hit.passage.text)) for hit in hits)
            if reversal or is_marked or (is_discussion and rank == 0):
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


def _is_runner_up(lead: Lead, first: Excerpt, leads: list[Lead]) -> bool:
    """Where many sessions are about as near, the second tells no more than the fifth."""
    least = RUNNER_UP_SHARE * first.verdict.score
    near = sum(least <= other.verdict.score <= first.verdict.score for other in leads)
    return lead.verdict.score >= least and near <= MAX_CLOSE_LEADS


def _reverses(hit: Hit, thread: list[Exchange]) -> bool:
    """One sentence can overrule a short exchange, but not a discussion of many points."""
    if len(thread) > MAX_REVERSED_EXCHANGES:
        return False
    earlier = [s for part in thread for quote in threads.said_in(part) for s in quote.sentences]
    return any(relation(old, new) == "supersedes" for new in remarks_in(hit) for old in earlier)
