"""Ranking passages."""

from foreword.core.request import Request
from foreword.history.index import HistoryIndex
from foreword.search.source import Filter, Passage


def rank(request: Request, query: str, where: Filter, limit: int) -> list[tuple[Passage, float]]:
    hits = request.runtime.get(HistoryIndex).look_up(request, query, where, limit, wait=True)
    hits.sort(key=lambda hit: -hit.bm25)
    return [(hit.passage, hit.bm25) for hit in hits[:limit]]
