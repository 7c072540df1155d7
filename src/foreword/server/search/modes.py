"""The two modes of search."""

import re
from functools import lru_cache

from sqlalchemy import Connection, or_, select

from foreword.mcp.recency import by_recency
from foreword.memory import store
from foreword.memory.language.vocabulary import PAIR_WEIGHT, topic_terms
from foreword.memory.records import SILENCED_REVIEWS, Memory
from foreword.memory.relevance import Question
from foreword.search.source import Filter, Label
from foreword.server import access, replies
from foreword.server.backend import Backend
from foreword.server.database import reading
from foreword.server.keys import Caller
from foreword.server.replies import Json
from foreword.server.search.index import TEAM
from foreword.server.search.nearest import Allowed, Near, Probe, allowing, fetch, nearest
from foreword.server.shapes import Refused, Search
from foreword.storage.tables.history import projects
from foreword.storage.tables.memory import memories

MAX_QUERY_CHARS = 4000
MAX_KEYWORD_CHARS = 1000
FEWEST_CANDIDATES = 16
# With no word in common, a lower cosine is chance.
MIN_COSINE = 0.25
# Recall's score knows nothing of which words are rare in this store, such as a ticket's number.
BM25_SHARE = 0.3
# A keyword search reads this many candidates, until it has enough. Then it reads every row.
KEYWORD_STEPS = (128, 1024, 8192)


def search(backend: Backend, caller: Caller, body: Search) -> list[Json]:
    if not body.query.strip():
        return []
    if body.mode == "keyword":
        return [replies.keyword_hit(memory) for memory in _by_keyword(backend, caller, body)]

    query = body.query[:MAX_QUERY_CHARS]
    vector = backend.embed(query)
    allowed = _allowed(backend, caller, body.model_copy(update={"query": ""}))
    with reading(backend.store) as connection:
        probe = Probe(query, vector, _where(connection, caller, body))
        near = nearest(backend, connection, probe, allowed, max(body.limit, FEWEST_CANDIDATES))
    ranked = _ranked(query, near)[: body.limit]
    hits = [replies.item(memory) | {"score": score} for memory, score in ranked]
    return by_recency(hits, body.recency_weight, body.recency_half_life_days)


@lru_cache(maxsize=256)
def _allowed(backend: Backend, caller: Caller, body: Search) -> Allowed:
    return allowing(backend, *_conditions(caller, body), memories.c.superseded_by.is_(None))


def _by_keyword(backend: Backend, caller: Caller, body: Search) -> list[Memory]:
    """Superseded memories too, so that whatever was stored can be found by its own words."""
    text = body.query.strip()
    conditions = [*_conditions(caller, body), _contains(text)]
    newest = memories.c.said_at.desc(), memories.c.revision.desc()
    among = allowing(backend, *conditions).order_by(*newest).limit(body.limit)
    candidates = backend.substrings.candidates(text, _scopes(caller, body))
    with reading(backend.store) as connection:
        for count in KEYWORD_STEPS:
            found = fetch(connection, among, candidates[:count].tolist())
            if len(found) == body.limit or len(candidates) <= count:
                return found
        rows = select(memories).where(*conditions)
        return store.fetch(connection, rows.order_by(*newest).limit(body.limit))


def _conditions(caller: Caller, body: Search) -> list[access.Condition]:
    conditions = access.readable(caller, body)
    if not body.review_status:
        review = memories.c.review_status
        conditions.append(or_(review.is_(None), review.not_in(SILENCED_REVIEWS)))
    return [*conditions, access.unexpired()] if body.exclude_expired else conditions


def _contains(text: str) -> access.Condition:
    if len(text) > MAX_KEYWORD_CHARS:
        raise Refused(422, f"A keyword query has at most {MAX_KEYWORD_CHARS} characters")
    if text.isascii():
        return memories.c.text.icontains(text, autoescape=True)
    # Neither database can be relied on to know the case of other letters.
    cases = (
        {c for c in (letter, letter.lower(), letter.upper()) if len(c) == 1} for letter in text
    )
    return memories.c.text.regexp_match("".join(f"[{re.escape(''.join(c))}]" for c in cases))


def _where(connection: Connection, caller: Caller, body: Search) -> Filter:
    """Where the indexes should look. What may be seen is decided by `access` alone."""
    groups: list[Label] | None = None
    if body.repository:
        named = select(projects.c.id).where(projects.c.key == body.repository)
        groups = [None, *connection.scalars(named)]
    return Filter(_scopes(caller, body), groups, [body.user_id] if body.user_id else None)


def _scopes(caller: Caller, body: Search) -> list[Label]:
    return [body.user_id if body.user_id and caller.is_admin else caller.user_id, TEAM]


def _shares_a_topic(question: Question, passage: str) -> bool:
    """One everyday word of a longer prompt does not count: hooks inject whatever is found."""
    if question.text.strip().casefold() in passage.casefold():
        return True
    enough = min(PAIR_WEIGHT, question.mass(question.weights) / 2)
    return question.shared(topic_terms(passage)) >= enough > 0


def _ranked(query: str, near: list[Near]) -> list[tuple[Memory, float]]:
    question = Question(query)
    best_bm25 = max((found.bm25 for found in near), default=0) or 1
    scores: dict[int, tuple[float, Memory]] = {}
    for memory, passage, bm25, cosine in near:
        if (cosine or 0) >= MIN_COSINE or (bm25 and _shares_a_topic(question, passage)):
            relevance = question.judge(passage, cosine).score
            score = (1 - BM25_SHARE) * relevance + BM25_SHARE * bm25 / best_bm25
            if score >= scores.get(memory.id, (0,))[0]:
                scores[memory.id] = score, memory
    ranked = sorted(scores.values(), key=lambda pair: (pair[0], pair[1].id), reverse=True)
    return [(memory, round(score, 4)) for score, memory in ranked]
