"""The memories nearest to a text, by words and by meaning, among those that meet conditions."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from sqlalchemy import ARRAY, Connection, Integer, Select, any_, bindparam, select

from foreword.memory.records import Memory
from foreword.search import passages
from foreword.search.source import Filter
from foreword.server.access import Condition
from foreword.server.backend import Backend
from foreword.server.database import unindexed
from foreword.server.search.index import by_words
from foreword.storage.tables.memory import memories
from foreword.text.embeddings import Vector

# The indexes know nothing of tags, expiry or deletion, so the search widens until enough is left.
WIDENING = 8
MAX_CANDIDATES = 5000

Statement = Select[*tuple[Any, ...]]


class Near(NamedTuple):
    memory: Memory
    passage: str  # the part of a long memory that matched
    bm25: float
    cosine: float | None


class Probe(NamedTuple):
    text: str
    vector: Vector | None
    where: Filter


def select_candidates(backend: Backend, *conditions: Condition) -> Statement:
    """The statement that `fetch` runs: those of some revisions that meet the conditions."""
    is_wanted: Condition
    if backend.store.path:
        is_wanted = memories.c.revision.in_(bindparam("revisions", expanding=True))
    else:  # the same text for any number of them, so that it stays prepared
        is_wanted = memories.c.revision == any_(bindparam("revisions", type_=ARRAY(Integer)))
    return select(memories).where(is_wanted, unindexed(*conditions))


def fetch(connection: Connection, allowed: Statement, revisions: Iterable[int]) -> list[Memory]:
    rows = connection.execute(allowed, {"revisions": list(revisions)}).all()
    return [Memory(*row) for row in rows]


def nearest(
    backend: Backend, connection: Connection, probe: Probe, allowed: Statement, count: int
) -> list[Near]:
    """About `count` by words and as many by meaning, unranked."""
    limit = count
    while True:
        scores = by_words(backend.index, connection, probe.text, probe.where, limit)
        cosines = {}
        if backend.vectors and probe.vector is not None:
            cosines = backend.vectors.search(connection, probe.vector, probe.where, limit, scores)
        revisions = {passages.row_of(key) for key in scores | cosines}
        by_revision = {memory.revision: memory for memory in fetch(connection, allowed, revisions)}
        kept = [_best(found, by_revision, count) for found in (scores, cosines)]
        is_short = any(
            len(found) >= limit and len(best) < count // 2
            for found, best in zip((scores, cosines), kept, strict=True)
        )
        if not is_short or limit >= MAX_CANDIDATES:
            break
        limit = min(limit * WIDENING, MAX_CANDIDATES)

    found = {key: by_revision[passages.row_of(key)] for best in kept for key in best}
    return [
        Near(memory, _passage(memory, key), scores.get(key, 0.0), cosines.get(key))
        for key, memory in found.items()
    ]


def _best(scores: dict[int, float], allowed: Collection[int], count: int) -> list[int]:
    """The best passage of each of the best allowed memories."""
    best: dict[int, int] = {}
    for key in sorted(scores, key=scores.__getitem__, reverse=True):
        if passages.row_of(key) in allowed:
            best.setdefault(passages.row_of(key), key)
    return list(best.values())[:count]


def _passage(memory: Memory, key: int) -> str:
    start, end = passages.spans(memory.text)[passages.part_of(key)]
    return memory.text[start:end]
