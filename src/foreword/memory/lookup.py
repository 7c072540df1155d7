"""Finding memories for a command: by id, by filter, and by search."""

import time
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select, true

from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.memory import change, store
from foreword.memory.index import MemoryIndex, within
from foreword.memory.recall.search import judge
from foreword.memory.recall.signals import Query
from foreword.memory.records import Memory, Scope
from foreword.storage.tables.memory import memories

# A search shows more than a prompt is given, but not whatever happens to be nearest.
MIN_SEARCH_SCORE = 0.2
MIN_CLOSE_SCORE = 0.5
MAX_CLOSE_RULES = 3

Condition = ColumnElement[bool]
State = Literal["current", "superseded", "rejected", "stale", "expired", "all"]
ScopeName = Literal["all", "project", "global"]


class Scored(NamedTuple):
    memory: Memory
    score: float


def visible(scope: Scope, everywhere: bool = False) -> Condition:
    return memories.c.user_id == "" if everywhere else scope.sees(memories)


def in_scope(scope: ScopeName) -> Condition:
    project = memories.c.project_id
    return {"all": true(), "project": project.is_not(None), "global": project.is_(None)}[scope]


def in_state(state: State) -> Condition:
    conditions = {
        "all": true(),
        "current": store.is_current(),
        "superseded": memories.c.superseded_by.is_not(None),
        "expired": memories.c.expires_at <= time.time(),
    }
    return conditions.get(state, memories.c.review_status == state)


def named(connection: Connection, among: Condition, id: str) -> Memory:
    name = id.strip().lower()
    is_named = memories.c.label.in_([name, f"m-{name}"]) | memories.c.uuid.in_([name, id])
    if not (found := store.find(connection, among, is_named)):
        raise ForewordError(
            f"there is no memory {id[:50]!r} here; see `foreword memory list --all`"
        )
    return found[0]


def page(
    connection: Connection, where: list[Condition], limit: int, offset: int = 0
) -> tuple[list[Memory], int]:
    """Newest first, and how many there are in all."""
    newest = memories.c.said_at.desc(), memories.c.id.desc()
    # Sorting ids costs far less than sorting whole rows.
    ids = select(memories.c.id).where(*where).order_by(*newest).limit(limit).offset(offset)
    rows = select(memories).where(memories.c.id.in_(ids.correlate(None))).order_by(*newest)
    found = store.fetch(connection, rows)
    if not offset and len(found) < limit:
        return found, len(found)
    return found, connection.scalars(select(func.count()).where(*where)).one()


def search(
    index: MemoryIndex,
    request: Request,
    own: Scope,
    query: str,
    limit: int,
    scope: ScopeName = "all",
    everywhere: bool = False,
    wait_for_model: bool = True,
) -> list[Scored]:
    """Current memories, best first."""
    question = Query(query)
    where = within(Scope() if scope == "global" else own)
    where = where._replace(scopes=None) if everywhere and scope != "global" else where
    meaning = index.meaning(request, query, wait=wait_for_model)
    # Some of those found are no longer current.
    hits = index.patiently(lambda: index.search(query, meaning, where, 2 * limit + 10))
    by_words = {hit.passage.row.id for hit in hits if hit.bm25}
    best: dict[int, Scored] = {}
    with index.store.read() as connection:
        for found, passage, cosine in index.found(connection, hits):
            score = judge(question, passage.text, cosine).score
            memory = change.current_form(connection, found)
            if not memory or (scope == "project" and not memory.project_id):
                continue
            is_match = score >= MIN_SEARCH_SCORE or found.revision in by_words
            if is_match and (memory.id not in best or score > best[memory.id].score):
                best[memory.id] = Scored(memory, score)
    return sorted(best.values(), key=lambda each: (-each.score, -each.memory.said_at))[:limit]


def close_rules(index: MemoryIndex, request: Request, own: Scope, memory: Memory) -> list[Memory]:
    """Other rules on the same matter, one of which the user may have meant to replace."""
    found = search(index, request, own, memory.text, 3 * MAX_CLOSE_RULES, wait_for_model=False)
    close = [other for other, score in found if score >= MIN_CLOSE_SCORE and other.is_rule]
    return [other for other in close if other.id != memory.id][:MAX_CLOSE_RULES]
