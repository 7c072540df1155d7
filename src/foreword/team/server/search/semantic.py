"""Semantic search: finding, within a caller's rights, the memories that are near a query."""

from collections.abc import Collection
from functools import lru_cache

from sqlalchemy import Connection, select

from foreword.mcp.recency import by_recency
from foreword.memory import store
from foreword.memory.recall.signals import Query, terms_of
from foreword.memory.records import Memory
from foreword.memory.search import judge, ranked
from foreword.search.embedding import MAX_PASSAGES_PER_ROW
from foreword.search.index import Hit
from foreword.search.passages import key_of, row_of
from foreword.search.source import Filter, Passage, Row
from foreword.storage.tables.history import projects
from foreword.storage.tables.memory import memories
from foreword.team.server import access, serializers
from foreword.team.server.backend import Backend
from foreword.team.server.keys import Caller
from foreword.team.server.schemas import Search
from foreword.team.server.search.index import by_words, of_revisions, scopes
from foreword.team.server.serializers import Json

MAX_QUERY_CHARS = 4000
FEWEST_CANDIDATES = 16
# The indexes know nothing of tags, expiry or deletion, so the search widens until enough is left.
WIDENING = 8
MAX_CANDIDATES = 5000
FEW = 500  # so many are compared with the query one by one
# With no word in common, a lower cosine is chance.
MIN_COSINE = 0.25
MIN_RARE_WORDS = 0.2  # more than two everyday words reach
# Recall's score knows nothing of which words are rare in this store, such as a ticket's number.
BM25_SHARE = 0.3

Scores = dict[int, float]  # by passage key


def search(backend: Backend, caller: Caller, body: Search) -> list[Json]:
    query = Query(body.query[:MAX_QUERY_CHARS])
    hits, allowed = _nearest(backend, caller, body, query.text)
    passed = [(h, judge(query, h.passage.text, h.cosine)) for h in hits if _is_near(query, h)]
    best_bm25 = max((hit.bm25 for hit in hits), default=0) or 1
    scored = [
        ((1 - BM25_SHARE) * verdict.score + BM25_SHARE * hit.bm25 / best_bm25, memory)
        for memory, hit, verdict in ranked(passed, lambda revisions: allowed)
    ]
    scored.sort(key=lambda pair: (pair[0], pair[1].id), reverse=True)
    items = [serializers.item(m) | {"score": round(score, 4)} for score, m in scored[: body.limit]]
    return by_recency(items, body.recency_weight, body.recency_half_life_days)


def _is_near(query: Query, hit: Hit) -> bool:
    """One everyday word of a longer prompt does not count: hooks inject whatever is found."""
    if (hit.cosine or 0) >= MIN_COSINE:
        return True
    if not hit.bm25:
        return False
    if query.text.strip().casefold() in hit.passage.text.casefold():
        return True
    enough = min(MIN_RARE_WORDS, query.rare_words(query.terms) / 3)
    return query.rare_words(terms_of(hit.passage.text)) >= enough > 0


def _nearest(
    backend: Backend, caller: Caller, body: Search, text: str
) -> tuple[list[Hit], dict[int, Memory]]:
    """The best hits by words and by meaning that the caller may see, and their memories."""
    vector = backend.embed(text)
    statement = _allowed(backend, caller, body.model_copy(update={"query": ""}))
    limit = count = max(body.limit, FEWEST_CANDIDATES)
    with backend.store.read() as connection:
        where = _where(connection, caller, body)
        while True:
            bm25 = by_words(backend.index, connection, text, where, limit)
            cosines = backend.cosines(connection, vector, where, limit, also=bm25)
            found = store.fetch(connection, statement, revisions=[*{*map(row_of, bm25 | cosines)}])
            allowed = {memory.revision: memory for memory in found}
            is_short = any(
                len(scores) >= limit and len(_best(scores, allowed, count)) < count // 2
                for scores in (bm25, cosines)
            )
            if not is_short or limit >= MAX_CANDIDATES:
                break
            if limit == count and (few := _few_with_tags(connection, caller, body)) is not None:
                allowed = {memory.revision: memory for memory in few}
                keys = [key_of(row, at) for row in allowed for at in range(MAX_PASSAGES_PER_ROW)]
                bm25 = by_words(backend.index, connection, text, where, MAX_CANDIDATES)
                cosines = backend.cosines(connection, vector, where, 1, also=keys)
                break
            limit = min(limit * WIDENING, MAX_CANDIDATES)
    best = dict.fromkeys(_best(bm25, allowed, count) + _best(cosines, allowed, count))
    return [Hit(_passage(allowed, k), bm25.get(k, 0), cosines.get(k)) for k in best], allowed


@lru_cache(maxsize=256)
def _allowed(backend: Backend, caller: Caller, body: Search) -> store.Statement:
    return of_revisions(backend.store, *access.searchable(caller, body))


def _few_with_tags(connection: Connection, caller: Caller, body: Search) -> list[Memory] | None:
    if not access.tagged(body):
        return None
    rows = select(memories).where(store.unindexed(*access.searchable(caller, body)))
    found = store.fetch(connection, rows.limit(FEW + 1))
    return found if len(found) <= FEW else None


def _where(connection: Connection, caller: Caller, body: Search) -> Filter:
    """Where the indexes should look. What may be seen is decided by `access` alone."""
    groups = None
    if body.repository:
        named = select(projects.c.id).where(projects.c.key == body.repository)
        groups = [None, *connection.scalars(named)]
    return Filter(scopes(caller, body), groups, [body.user_id] if body.user_id else None)


def _best(scores: Scores, allowed: Collection[int], count: int) -> list[int]:
    """The best passage of each of the best allowed memories."""
    best: dict[int, int] = {}
    for key in sorted(scores, key=scores.__getitem__, reverse=True):
        if row_of(key) in allowed:
            best.setdefault(row_of(key), key)
    return list(best.values())[:count]


def _passage(allowed: dict[int, Memory], key: int) -> Passage:
    memory = allowed[row_of(key)]
    row = Row(memory.revision, memory.text, None, None, None, memory.said_at)
    return next(passage for passage in row.passages() if passage.key == key)
