"""Semantic search: ranking the memories that are near a query by words or by meaning."""

from functools import lru_cache

from sqlalchemy import Connection, select

from foreword.mcp.recency import by_recency
from foreword.memory.recall.search import judge
from foreword.memory.recall.signals import Query, terms_of
from foreword.memory.records import Memory
from foreword.search.source import Filter, Label
from foreword.storage.tables.history import projects
from foreword.storage.tables.memory import memories
from foreword.team.server import access, serializers
from foreword.team.server.backend import Backend
from foreword.team.server.database import reading
from foreword.team.server.keys import Caller
from foreword.team.server.schemas import Search
from foreword.team.server.search.index import scopes
from foreword.team.server.search.nearest import Near, Probe, Statement, nearest, select_candidates
from foreword.team.server.serializers import Json

MAX_QUERY_CHARS = 4000
FEWEST_CANDIDATES = 16
# With no word in common, a lower cosine is chance.
MIN_COSINE = 0.25
MIN_RARE_WORDS = 0.2  # more than two everyday words reach
# Recall's score knows nothing of which words are rare in this store, such as a ticket's number.
BM25_SHARE = 0.3


def search(backend: Backend, caller: Caller, body: Search) -> list[Json]:
    query = body.query[:MAX_QUERY_CHARS]
    vector = backend.embed(query)
    allowed = _allowed(backend, caller, body.model_copy(update={"query": ""}))
    narrow = _conditions(caller, body) if access.tagged(body) else []
    count = max(body.limit, FEWEST_CANDIDATES)
    with reading(backend.store) as connection:
        probe = Probe(query, vector, _where(connection, caller, body))
        near = nearest(backend, connection, probe, allowed, count, narrow)
    ranked = _ranked(query, near)[: body.limit]
    hits = [serializers.item(memory) | {"score": score} for memory, score in ranked]
    return by_recency(hits, body.recency_weight, body.recency_half_life_days)


@lru_cache(maxsize=256)
def _allowed(backend: Backend, caller: Caller, body: Search) -> Statement:
    return select_candidates(backend, *_conditions(caller, body))


def _conditions(caller: Caller, body: Search) -> list[access.Condition]:
    return [*access.searchable(caller, body), memories.c.superseded_by.is_(None)]


def _where(connection: Connection, caller: Caller, body: Search) -> Filter:
    """Where the indexes should look. What may be seen is decided by `access` alone."""
    groups: list[Label] | None = None
    if body.repository:
        named = select(projects.c.id).where(projects.c.key == body.repository)
        groups = [None, *connection.scalars(named)]
    return Filter(scopes(caller, body), groups, [body.user_id] if body.user_id else None)


def _shares_a_topic(question: Query, passage: str) -> bool:
    """One everyday word of a longer prompt does not count: hooks inject whatever is found."""
    if question.text.strip().casefold() in passage.casefold():
        return True
    enough = min(MIN_RARE_WORDS, question.rare_words(question.terms) / 3)
    return question.rare_words(terms_of(passage)) >= enough > 0


def _ranked(query: str, near: list[Near]) -> list[tuple[Memory, float]]:
    question = Query(query)
    best_bm25 = max((found.bm25 for found in near), default=0) or 1
    scores: dict[int, tuple[float, Memory]] = {}
    for memory, passage, bm25, cosine in near:
        if (cosine or 0) >= MIN_COSINE or (bm25 and _shares_a_topic(question, passage)):
            relevance = judge(question, passage, cosine).score
            score = (1 - BM25_SHARE) * relevance + BM25_SHARE * bm25 / best_bm25
            if score >= scores.get(memory.id, (0,))[0]:
                scores[memory.id] = score, memory
    ranked = sorted(scores.values(), key=lambda pair: (pair[0], pair[1].id), reverse=True)
    return [(memory, round(score, 4)) for score, memory in ranked]
