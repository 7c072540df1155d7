"""The search behind `memory search`, MCP and the page: by id, by words, by meaning, as written."""

from functools import partial

from foreword.core.request import Request
from foreword.memory import lookup, search, store
from foreword.memory.index import MemoryIndex
from foreword.memory.recall.signals import Query
from foreword.memory.records import Memory
from foreword.memory.store import Condition
from foreword.search.source import Filter
from foreword.storage.lists import among
from foreword.storage.tables.memory import memories

# A search shows more than a prompt is given, but not whatever happens to be nearest.
MIN_SCORE = 0.2

Scored = list[tuple[Memory, float]]


def similar(
    index: MemoryIndex, request: Request, text: str, where: Filter, limit: int, wait: bool
) -> Scored:
    """Current memories, best first. `wait` is whether to wait for the embedding model to load."""
    query, meaning = Query(text), index.meaning(request, text, wait)
    # Some of those found are no longer current.
    hits = index.with_repair(lambda: index.search(text, meaning, where, 2 * limit + 10))
    judged = ((hit, search.judge(query, hit.passage.text, hit.cosine)) for hit in hits)
    passed = [(hit, v) for hit, v in judged if hit.bm25 or v.score >= MIN_SCORE]
    with index.store.read() as connection:
        matches = search.ranked(passed, partial(store.in_force_for, connection))
    return [(match.memory, match.verdict.score) for match in matches[:limit]]


def matching(
    index: MemoryIndex,
    request: Request,
    text: str,
    where: Filter,
    visible: Condition,
    state: lookup.State,
    limit: int,
) -> Scored:
    """The memory with that id, in any state. Failing that, those in `state` that match.

    After the ranked ones come those that have every word as typed, which finds half a word, and
    memories that no longer hold.
    """
    with index.store.read() as connection:
        if named := store.find(connection, visible, lookup.is_named(text)):
            return [(named[0], 1)]
    ranked = similar(index, request, text, where, limit, wait=True)
    wanted = [visible, lookup.in_state(state)]
    with index.store.read() as connection:
        is_ranked = among(memories.c.id, [memory.id for memory, _ in ranked])
        kept = {memory.id for memory in store.find(connection, is_ranked, *wanted)}
        has_words = map(store.contains, text.split(maxsplit=20))
        typed, _ = lookup.page(connection, [*wanted, *has_words], limit)
    found = [(memory, score) for memory, score in ranked if memory.id in kept]
    return [*found, *((memory, 0) for memory in typed if memory.id not in kept)][:limit]
