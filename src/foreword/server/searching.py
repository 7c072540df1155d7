"""The two modes of search. Neither gives a memory that was superseded."""

import re

from sqlalchemy import Connection, or_, select

from foreword.mcp.recency import by_recency
from foreword.memory import store
from foreword.memory.records import SILENCED_REVIEWS, Memory
from foreword.memory.relevance import Question
from foreword.search.source import Filter, Label
from foreword.server import access, replies
from foreword.server.backend import Backend
from foreword.server.index import TEAM
from foreword.server.keys import Caller
from foreword.server.nearest import Near, Probe, nearest
from foreword.server.replies import Json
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


def search(backend: Backend, caller: Caller, body: Search) -> list[Json]:
    if not body.query.strip():
        return []
    conditions = access.readable(caller, body) + _still_holding(body)
    if body.mode == "keyword":
        rows = select(memories).where(*conditions, _contains(body.query.strip()))
        newest = rows.order_by(memories.c.updated_at.desc(), memories.c.id.desc())
        with backend.store.read() as connection:
            found = store.fetch(connection, newest.limit(body.limit))
        return [replies.keyword_hit(memory) for memory in found]

    query = body.query[:MAX_QUERY_CHARS]
    vector = backend.embed(query)
    with backend.store.read() as connection:
        probe = Probe(query, vector, _where(connection, caller, body))
        near = nearest(backend, connection, probe, conditions, max(body.limit, FEWEST_CANDIDATES))
    ranked = _ranked(query, near)[: body.limit]
    hits = [replies.item(memory) | {"score": score} for memory, score in ranked]
    return by_recency(hits, body.recency_weight, body.recency_half_life_days)


def _still_holding(body: Search) -> list[access.Condition]:
    conditions: list[access.Condition] = [memories.c.superseded_by.is_(None)]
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
    user_id = body.user_id if body.user_id and caller.is_admin else caller.user_id
    groups: list[Label] | None = None
    if body.repository:
        named = select(projects.c.id).where(projects.c.key == body.repository)
        groups = [None, *connection.scalars(named)]
    return Filter([user_id, TEAM], groups, [body.user_id] if body.user_id else None)


def _ranked(query: str, near: list[Near]) -> list[tuple[Memory, float]]:
    question = Question(query)
    best_bm25 = max((found.bm25 for found in near), default=0) or 1
    scores: dict[int, tuple[float, Memory]] = {}
    for memory, passage, bm25, cosine in near:
        if bm25 or (cosine or 0) >= MIN_COSINE:
            relevance = question.judge(passage, cosine).score
            score = (1 - BM25_SHARE) * relevance + BM25_SHARE * bm25 / best_bm25
            if score >= scores.get(memory.id, (0,))[0]:
                scores[memory.id] = score, memory
    ranked = sorted(scores.values(), key=lambda pair: (pair[0], pair[1].id), reverse=True)
    return [(memory, round(score, 4)) for score, memory in ranked]
