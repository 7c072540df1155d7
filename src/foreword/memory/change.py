"""Taking in a statement: it repeats a memory, supersedes some, or is new."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from sqlalchemy import Connection

from foreword.memory import store
from foreword.memory.records import Draft, Memory, Scope, fingerprint
from foreword.storage.tables.memory import memories


class Match(NamedTuple):
    memory: Memory
    cosine: float | None = None  # None without the model, or before the vector is made


# The few memories that a scope sees which are nearest to a text, superseded ones included.
Finder = Callable[[Connection, Scope, str], list[Match]]


class Learned(NamedTuple):
    outcome: Literal["added", "repeated", "forgotten"]
    memory: Memory | None = None  # None if a tombstone kept it out
    superseded: tuple[Memory, ...] = ()


def learn(connection: Connection, draft: Draft, finder: Finder) -> Learned:
    same = memories.c.fingerprint == fingerprint(draft.text)
    if known := store.find(connection, draft.scope.owns(memories), same):
        return Learned("repeated", known[0])
    return Learned("added", store.add(connection, draft))
