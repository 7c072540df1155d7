"""Finding the user's own memories, by words and by meaning."""

from sqlalchemy import null, select

from foreword.memory.records import Scope
from foreword.memory.store import Statement
from foreword.search.live import LiveIndex
from foreword.search.source import Filter, Source
from foreword.storage.tables.memory import memories


def _rows() -> Statement:
    memory = memories.c
    return select(
        memory.revision, memory.text, memory.project_id, null(), null(), memory.created_at
    )


class MemoryIndex(LiveIndex):
    """Superseded memories stay in it, since their words lead to the memory that replaced them."""

    SOURCE = Source("memories", _rows)


def within(scope: Scope) -> Filter:
    return Filter(scopes=[*scope.project_ids, None])
