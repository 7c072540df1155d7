"""Recalling from earlier sessions what no memory holds."""

from collections import defaultdict
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from foreword.history.index import SPOKEN, HistoryIndex
from foreword.memory import withdrawn
from foreword.memory.recall import fitted, prose, threads
from foreword.memory.recall.fitted import Verdict
from foreword.memory.recall.signals import Query, Share, Signals, terms_of, terms_of_all
from foreword.memory.recall.threads import Exchange, Quote
from foreword.memory.records import Scope
from foreword.search.index import Hit
from foreword.search.source import Filter, Passage
from foreword.search.words import Words
from foreword.storage.tables.history import sessions

HITS = 10
# Added to the size of a history, since a short one says little about which words are common.
PADDING = 300
MAX_EXCERPTS = 2
MAX_SESSIONS_READ = 6
# A later session may amend an excerpt if the cosine of their words reaches this.
SEQUEL_LIKENESS = 0.18
SEQUEL_KEYWORDS = 32

_SESSION_NAME = select(sessions.c.name).where(sessions.c.id == bindparam("id"))


class Match(NamedTuple):
    """A session, by the passage at which to start reading it."""

    passage: Passage
    verdict: Verdict


class Excerpt(NamedTuple):
    session: str  # the host's own id
    quotes: list[Quote]
    verdict: Verdict


def compare_sessions(query: Query, hits: list[Hit]) -> list[tuple[Passage, Signals]]:
    """Each session's nearest passage, and the signals of all its passages together."""
    # A passage made only of the prompt's own words adds nothing, unless the prompt is a question.
    if not prose.is_question(query.text):
        hits = [hit for hit in hits if not terms_of(hit.passage.text) <= query.terms]
    groups = _by_session(hits)
    rare = [query.rare_words(terms_of_all(hit.passage.text for hit in group)) for group in groups]
    gate, compared = fitted.load().memory, []
    for at, group in enumerate(groups):
        each = [(h.passage, query.compare(h.passage.text, h.cosine, h.baseline)) for h in group]
        nearest, signals = max(each, key=lambda pair: gate.judge(pair[1]).margin)
        if "meaning" in signals:
            signals["meaning"] = max(other.get("meaning", 0) for _, other in each)
        signals["rare words"] = rare[at]
        # One other session with the same rare words may be its sequel. If two have them, they are
        # everyday words in this project, and count against it.
        signals["rare words elsewhere"] = sorted([0, 0, *rare[:at], *rare[at + 1 :]])[-2]
        signals["not in English"] = not query.is_english
        compared.append((nearest, signals))
    return compared


def ranked(connection: Connection, query: Query, hits: list[Hit]) -> list[Match]:
    """Best first. A fact that the user stated also passes if it would pass as a note."""
    gates, matches = fitted.load(), []
    for passage, signals in compare_sessions(query, hits):
        verdict, as_note = gates.session.judge(signals), gates.memory.judge(signals)
        if verdict.margin < 0 <= as_note.margin and threads.is_statement(connection, passage):
            verdict = as_note
        matches.append(Match(passage, verdict))
    return sorted(matches, key=lambda match: (-match.verdict.margin, -match.passage.row.time))


def _by_session(hits: list[Hit]) -> list[list[Hit]]:
    groups = defaultdict(list)
    for hit in hits:
        groups[hit.passage.row.group].append(hit)
    return list(groups.values())


class Reader(NamedTuple):
    connection: Connection
    history: HistoryIndex
    scope: Scope
    where: Filter
    query: Query

    def excerpts(self, matches: list[Match], bar: float) -> list[Excerpt]:
        """Of the best match, and of what came of it later or else of the next best."""
        found: dict[object, Excerpt] = {}
        waiting = [match for match in matches if match.verdict.margin >= bar][:MAX_SESSIONS_READ]
        while waiting and len(found) < MAX_EXCERPTS:
            passage, verdict = waiting.pop(0)
            if passage.row.group in found or not (quotes := self._quotes(passage, self.query)):
                continue
            found[passage.row.group] = self._excerpt(passage, quotes, verdict)
            if len(found) == 1 and (sequel := self._sequel(passage, quotes)):
                found[sequel[0].row.group] = self._excerpt(*sequel, verdict)
        return sorted(found.values(), key=lambda excerpt: excerpt.quotes[0].time)

    def _excerpt(self, passage: Passage, quotes: list[Quote], verdict: Verdict) -> Excerpt:
        name = self.connection.scalar(_SESSION_NAME, {"id": passage.row.group})
        return Excerpt(name or "", quotes, verdict)

    def _quotes(self, passage: Passage, query: Query) -> list[Quote]:
        exchanges = threads.read(self.connection, passage)
        if not any(exchange.answer for exchange in exchanges):  # a bare request settles nothing
            return []
        since = min(quote.time for exchange in exchanges for side in exchange for quote in side)
        retired = withdrawn.load(self.connection, self.scope, since)
        if retired.covers(passage.text, passage.row.time, passage.row.id):
            return []  # what is left of it is not what the prompt matched
        return threads.settling([_still_holding(one, retired) for one in exchanges], query)

    def _sequel(self, passage: Passage, quotes: list[Quote]) -> tuple[Passage, list[Quote]] | None:
        """A later session on the same matter, which may share no word with the prompt."""
        terms = threads.terms_in(quotes)
        keywords = self.query.keywords(terms, SEQUEL_KEYWORDS)
        others = (*self.where.not_groups, passage.row.group)
        later = self.where._replace(kinds=SPOKEN, not_groups=others, since=quotes[-1].time)
        for hits in _by_session(self.history.search(keywords, None, later, HITS))[:2]:
            start = min((hit.passage for hit in hits), key=lambda found: found.row.time)
            sequel = self._quotes(start, Query(keywords, self.query.share))
            if self.query.likeness(terms, threads.terms_in(sequel)) >= SEQUEL_LIKENESS:
                return start, sequel
        return None


def _still_holding(exchange: Exchange, retired: withdrawn.Withdrawn) -> Exchange:
    """An answer repeats its prompt in other words, so it goes if the prompt loses anything."""

    def stripped(quotes: list[Quote]) -> list[Quote]:
        rest = (q._replace(text=retired.strip(q.text, q.time, q.message_id)) for q in quotes)
        return [quote for quote in rest if quote.text]

    prompt = stripped(exchange.prompt)
    return Exchange(prompt, stripped(exchange.answer) if prompt == exchange.prompt else [])


def shares_in(words: Words) -> Share:
    size = words.size + PADDING
    return lambda term: words.frequency(term) / size
