"""Ranking what was said by its words and meaning, and by what was said around it.

No signal is a sum over passages or messages, so sheer length wins no rank.
"""

import heapq
from itertools import islice

from foreword.core.request import Request
from foreword.history.index import HistoryIndex
from foreword.history.search import dates
from foreword.history.search.candidates import Finder, Found
from foreword.history.search.evidence import Evidence
from foreword.history.search.query import Query
from foreword.history.search.turns import QUESTION_MARKS, Turns
from foreword.search.source import Filter, Passage

# Each weight is against 1 for the best match by words, and 1 for the best by meaning.
PERIOD_WEIGHT = 1.0  # for lying in the period that the query names
EVERY_WORD_WEIGHT = 1.0
# "Yes, do that" tells little. The gain ends at a sentence or two; a closing question loses it.
SUBSTANCE_WEIGHT = 0.3
SUBSTANCE_CHARS = 200
# Each further output counts less, but for a few that hold more of the query than any prose does.
OUTPUT_DECAY = 0.25
EXEMPT_OUTPUTS = 3
DECISIVE_ADVANTAGE = 1.5  # with this many times more, they come first

# Weak candidates count as the neighbours of strong ones. In a large history they lie scattered
# over other sessions, and reading them is most of a search's cost.
CANDIDATES = 200
LARGE_PASSAGES, LARGE_CANDIDATES = 2000, 60
# Only so many of the best are read again, to see which of the query's words they hold.
REREAD = 10
ANSWERS = 5  # so many of the best questions bring their answers


def rank(
    index: HistoryIndex, request: Request, query: Query, where: Filter, limit: int
) -> list[tuple[Passage, float]]:
    """The best passage of each of the best messages, with a score from 0 to 1."""
    finder = Finder(index, request, query, where)
    period = _gather(finder, query, where, limit)
    found = finder.by_message()
    evidence = Evidence(query, finder, index.embedder(request))
    by_words = sorted(found.items(), key=lambda item: -item[1].words)
    prose = dict([item for item in by_words if not item[1].is_output][:REREAD])
    outputs = dict([item for item in by_words if item[1].is_output][:REREAD])
    closest = heapq.nlargest(1, found.values(), key=lambda one: one.cosine)
    nearness = {m: period.nearness(one.passage.row.time) for m, one in found.items() if period}
    # "What did we do yesterday" names no subject.
    timely = {message for message, near in nearness.items() if near and evidence.has_meaning}
    if not (timely or any(map(evidence.is_convincing, [*closest, *(prose | outputs).values()]))):
        return []

    turns = Turns(index, found)
    if evidence.has_meaning:  # by words alone, every result holds one
        found = found | turns.answers(where, ANSWERS)
    scores = turns.scores(found)
    for message, candidate in found.items():
        scores[message] += SUBSTANCE_WEIGHT * _substance(candidate.passage.row.text)
        scores[message] = max(scores[message], 0) + PERIOD_WEIGHT * nearness.get(message, 0)
    advantages = evidence.advantages(outputs, prose)
    for message in [*prose, *advantages]:
        scores[message] += EVERY_WORD_WEIGHT * (evidence.coverage(found[message]) == 1)
    _put_prose_first(found, scores, advantages)

    def belongs(message: int) -> bool:
        if message in timely or evidence.is_related(found[message]):
            return True
        question = turns.questions.get(message)
        return evidence.has_meaning and question is not None and evidence.is_convincing(question)

    ranked = sorted(found, key=lambda message: (scores[message], message), reverse=True)
    best = islice(filter(belongs, ranked), limit)
    return [(found[message].passage, scores[message] / (scores[message] + 1)) for message in best]


def _gather(finder: Finder, query: Query, where: Filter, limit: int) -> dates.Period | None:
    """Returns the period that the query names, which is searched by itself too."""
    count = LARGE_CANDIDATES if finder.size > LARGE_PASSAGES else CANDIDATES
    finder.gather(where, max(count, 2 * limit), max(2 * REREAD, 2 * limit))
    latest = max((passage.row.time for passage in finder.passages.values()), default=0)
    if period := dates.named_in(query.text, latest):
        since = max(period.start, where.since or period.start)
        until = period.end + dates.AFTERMATH_SECONDS
        within = where._replace(since=since, until=min(until, where.until or until))
        finder.gather(within, 4 * limit, limit)
    return period


def _substance(text: str) -> float:
    return min(len(text) / SUBSTANCE_CHARS, 1) - text.endswith(QUESTION_MARKS)


def _put_prose_first(found: Found, scores: dict[int, float], advantages: dict[int, float]) -> None:
    """Output gives way, unless it holds what nobody said, such as an error's text."""
    better = [message for message, advantage in advantages.items() if advantage > 1]
    exempt = heapq.nlargest(EXEMPT_OUTPUTS, better, key=lambda m: (advantages[m], scores[m], m))
    others = [message for message, one in found.items() if one.is_output and message not in exempt]
    for place, message in enumerate(sorted(others, key=lambda m: (-scores[m], -m)), 1):
        scores[message] /= 1 + place * OUTPUT_DECAY
    for message in reversed(exempt):
        if advantages[message] >= DECISIVE_ADVANTAGE:
            scores[message] += max(scores.values())
