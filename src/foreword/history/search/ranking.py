"""Ranking what was said by its words and meaning, and by what was said around it.

No signal is a sum over passages or messages, so sheer length wins no rank.
"""

import heapq
from collections import defaultdict
from functools import cache

from sqlalchemy import Executable, bindparam, select, tuple_

from foreword.core.request import Request
from foreword.history.index import SPOKEN, HistoryIndex
from foreword.history.search import dates
from foreword.history.search.candidates import Candidate, Finder
from foreword.search.source import Filter, Passage
from foreword.storage.tables.history import messages
from foreword.text import tokens

# Each weight is against 1 for the best match by words, and 1 for the best by meaning.
NEIGHBOUR_WEIGHTS = (0.3, 0.2)  # of a message one or two turns away; only the best counts
ANSWER_WEIGHT = 0.5  # of the question that a message follows
SESSION_WEIGHT = 0.5  # of the session's best message
PERIOD_WEIGHT = 1.0  # for lying in the period that the query names
EVERY_TERM_WEIGHT = 1.0
# "Yes, do that" tells little. The gain ends at a sentence or two.
SUBSTANCE_WEIGHT = 0.3
SUBSTANCE_CHARS = 200

# Weak candidates count as the neighbours of strong ones. In a large history they lie scattered
# over other sessions, and reading them is most of a search's cost.
CANDIDATES = 200
LARGE_PASSAGES, LARGE_CANDIDATES = 30_000, 60
# Only so many of the best by words are read again, to see if they hold every term.
EVERY_TERM_CANDIDATES = 30


def rank(
    index: HistoryIndex, request: Request, query: str, terms: list[str], where: Filter, limit: int
) -> list[tuple[Passage, float]]:
    """The best passage of each of the best messages, with a score from 0 to 1."""
    finder = Finder(index, request, query, terms, where)
    is_large = finder.words.count(where.scopes) > LARGE_PASSAGES
    finder.gather(where, max(LARGE_CANDIDATES if is_large else CANDIDATES, 2 * limit))
    latest = max((passage.row.time for passage in finder.passages.values()), default=0)
    if period := dates.named_in(query, latest):
        since = max(period.start, where.since or period.start)
        until = period.end + dates.AFTERMATH_SECONDS
        finder.gather(
            where._replace(since=since, until=min(until, where.until or until)), limit * 4
        )
    found = finder.by_message()
    scores = _in_context(index, found)
    for message in _with_every_term(set(terms), found):
        scores[message] += EVERY_TERM_WEIGHT
    for message, candidate in found.items():
        row = candidate.passage.row
        scores[message] += SUBSTANCE_WEIGHT * min(len(row.text) / SUBSTANCE_CHARS, 1)
        scores[message] += PERIOD_WEIGHT * period.nearness(row.time) if period else 0
    best = heapq.nlargest(limit, found, key=lambda message: (scores[message], message))
    return [(found[message].passage, scores[message] / (scores[message] + 1)) for message in best]


def _in_context(index: HistoryIndex, found: dict[int, Candidate]) -> dict[int, float]:
    sessions: dict[object, float] = defaultdict(float)
    for candidate in found.values():
        session = candidate.passage.row.group
        sessions[session] = max(sessions[session], candidate.score)
    scores = {
        message: candidate.score + SESSION_WEIGHT * sessions[candidate.passage.row.group]
        for message, candidate in found.items()
    }
    spoken = [message for message, one in found.items() if one.passage.row.kind in SPOKEN]
    with index.store.read() as connection:
        links = connection.execute(_earlier_turns(), {"ids": spoken}).all()
    support: dict[int, float] = defaultdict(float)
    for link in links:
        message, earlier = link[0], link[1:]
        for before, weight in zip(earlier, NEIGHBOUR_WEIGHTS, strict=True):
            if before in found:
                support[message] = max(support[message], weight * found[before].score)
                support[before] = max(support[before], weight * found[message].score)
        if (asked := found.get(earlier[0])) and any(sign in asked.passage.text for sign in "?？"):
            support[message] = max(support[message], ANSWER_WEIGHT * asked.score)
    return {message: score + support[message] for message, score in scores.items()}


@cache
def _earlier_turns() -> Executable:
    """Each message with the turns before it, nearest first. Tool calls between do not count."""
    this, other = messages.c, messages.alias().c
    before = (
        select(other.id)
        .where(other.session_id == this.session_id, other.role.in_(SPOKEN))
        .where(tuple_(other.time, other.id) < tuple_(this.time, this.id))
        .order_by(other.time.desc(), other.id.desc())
        .limit(1)
    )
    turns = (before.offset(steps).scalar_subquery() for steps in range(len(NEIGHBOUR_WEIGHTS)))
    return select(this.id, *turns).where(this.id.in_(bindparam("ids", expanding=True)))


def _with_every_term(terms: set[str], found: dict[int, Candidate]) -> list[int]:
    """Someone who looks for a name or an error's text wants that before anything like it."""
    best = heapq.nlargest(EVERY_TERM_CANDIDATES, found, key=lambda message: found[message].words)
    return [one for one in best if terms and terms.issubset(tokens.terms(found[one].passage.text))]
