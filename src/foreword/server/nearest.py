"""The memories nearest to a text, by words and by meaning, among those that meet conditions."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import Connection, select

from foreword.memory import store
from foreword.memory.records import Memory
from foreword.search import passages
from foreword.search.source import Filter
from foreword.server import tags
from foreword.server.access import Condition
from foreword.server.backend import Backend
from foreword.server.index import TEAM, by_words
from foreword.storage.tables.memory import memories
from foreword.text.embeddings import Vector

# The indexes know nothing of tags, expiry or deletion, so the search widens until enough is left.
WIDENING = 8
MAX_CANDIDATES = 5000


class Near(NamedTuple):
    memory: Memory
    passage: str  # the part of a long memory that matched
    bm25: float
    cosine: float | None


class Probe(NamedTuple):
    text: str
    vector: Vector | None
    where: Filter


def nearest(
    backend: Backend, connection: Connection, probe: Probe, conditions: list[Condition], count: int
) -> list[Near]:
    """About `count` by words and as many by meaning, unranked."""
    limit = count
    while True:
        scores = by_words(backend.index, probe.text, probe.where, limit)
        cosines = {}
        if backend.meanings and probe.vector is not None:
            cosines = backend.meanings.search(connection, probe.vector, probe.where, limit)
        by_revision = _fetch(connection, scores | cosines, conditions)
        kept = [_best(found, by_revision, count) for found in (scores, cosines)]
        is_short = any(
            len(found) >= limit and len(best) < count // 2
            for found, best in zip((scores, cosines), kept, strict=True)
        )
        if not is_short or limit >= MAX_CANDIDATES:
            break
        limit = min(limit * WIDENING, MAX_CANDIDATES)

    found = {key: by_revision[passages.row_of(key)] for best in kept for key in best}
    unknown = {key: _scope(memory) for key, memory in found.items() if key not in cosines}
    if backend.meanings and probe.vector is not None and unknown:
        cosines |= backend.meanings.cosines(connection, probe.vector, unknown)
    return [
        Near(memory, _passage(memory, key), scores.get(key, 0.0), cosines.get(key))
        for key, memory in found.items()
    ]


def _fetch(
    connection: Connection, keys: Iterable[int], conditions: list[Condition]
) -> dict[int, Memory]:
    is_found = memories.c.revision.in_({passages.row_of(key) for key in keys})
    found = store.fetch(connection, select(memories).where(is_found, *conditions))
    return {memory.revision: memory for memory in found}


def _best(scores: dict[int, float], allowed: Collection[int], count: int) -> list[int]:
    """The best passage of each of the best allowed memories."""
    best: dict[int, int] = {}
    for key in sorted(scores, key=scores.__getitem__, reverse=True):
        if passages.row_of(key) in allowed:
            best.setdefault(passages.row_of(key), key)
    return list(best.values())[:count]


def _scope(memory: Memory) -> str | None:
    return TEAM if tags.is_shared(memory.metadata) else memory.user_id


def _passage(memory: Memory, key: int) -> str:
    start, end = passages.spans(memory.text)[passages.part_of(key)]
    return memory.text[start:end]
