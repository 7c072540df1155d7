"""The memories nearest to a text, by words and by meaning, among those that meet conditions."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ARRAY, Connection, Integer, Select, any_, bindparam, select

from foreword.memory import store
from foreword.memory.records import Memory
from foreword.search import passages
from foreword.search.embedding import MAX_PASSAGES_PER_ROW
from foreword.search.source import Filter
from foreword.storage.tables.memory import memories
from foreword.team.server.access import Condition
from foreword.team.server.backend import Backend
from foreword.team.server.database import unindexed
from foreword.team.server.search.index import by_words
from foreword.text.embeddings import Vector

# The indexes know nothing of tags, expiry or deletion, so the search widens until enough is left.
WIDENING = 8
MAX_CANDIDATES = 5000
FEW = 500  # so many are compared with the query one by one

Statement = Select[*tuple[Any, ...]]
Scores = dict[int, float]  # by passage key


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
    backend: Backend,
    connection: Connection,
    probe: Probe,
    allowed: Statement,
    count: int,
    narrow: Sequence[Condition] = (),
) -> list[Near]:
    """About `count` by words and as many by meaning, unranked.

    `narrow` repeats the conditions of `allowed` where few memories may meet them.
    """
    limit = count
    while True:
        scores = by_words(backend.index, connection, probe.text, probe.where, limit)
        cosines = _cosines(backend, connection, probe, limit, scores)
        found = fetch(connection, allowed, {passages.row_of(key) for key in scores | cosines})
        revisions = {memory.revision for memory in found}
        is_short = any(
            len(hits) >= limit and len(_best(hits, revisions, count)) < count // 2
            for hits in (scores, cosines)
        )
        if not is_short or limit >= MAX_CANDIDATES:
            return _near(found, scores, cosines, count)
        if narrow and limit == count:
            rows = select(memories).where(unindexed(*narrow)).limit(FEW + 1)
            if len(few := store.fetch(connection, rows)) <= FEW:
                return _nearest_of(few, backend, connection, probe, count)
        limit = min(limit * WIDENING, MAX_CANDIDATES)


def _nearest_of(
    few: list[Memory], backend: Backend, connection: Connection, probe: Probe, count: int
) -> list[Near]:
    keys = [passages.key_of(m.revision, part) for m in few for part in range(MAX_PASSAGES_PER_ROW)]
    scores = by_words(backend.index, connection, probe.text, probe.where, MAX_CANDIDATES)
    return _near(few, scores, _cosines(backend, connection, probe, 1, keys), count)


def _cosines(
    backend: Backend, connection: Connection, probe: Probe, limit: int, also: Collection[int]
) -> Scores:
    if backend.vectors is None or probe.vector is None:
        return {}
    return backend.vectors.search(connection, probe.vector, probe.where, limit, also)


def _near(found: list[Memory], scores: Scores, cosines: Scores, count: int) -> list[Near]:
    by_revision = {memory.revision: memory for memory in found}
    keys = _best(scores, by_revision, count) + _best(cosines, by_revision, count)
    best = {key: by_revision[passages.row_of(key)] for key in keys}
    return [
        Near(memory, _passage(memory, key), scores.get(key, 0.0), cosines.get(key))
        for key, memory in best.items()
    ]


def _best(scores: Scores, allowed: Collection[int], count: int) -> list[int]:
    """The best passage of each of the best allowed memories."""
    best: dict[int, int] = {}
    for key in sorted(scores, key=scores.__getitem__, reverse=True):
        if passages.row_of(key) in allowed:
            best.setdefault(passages.row_of(key), key)
    return list(best.values())[:count]


def _passage(memory: Memory, key: int) -> str:
    start, end = passages.spans(memory.text)[passages.part_of(key)]
    return memory.text[start:end]
