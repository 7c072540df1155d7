"""How memories change. Wording retires nothing: a caller must name the memory that is replaced."""

import math
import time
from typing import Literal, NamedTuple

import msgspec
from sqlalchemy import Connection

from foreword.memory import conflicts, sources, store, withdrawn
from foreword.memory.records import Draft, Memory, Scope
from foreword.storage.tables.memory import memories

AUTOMATIC = ("capture", "llm")
MAX_SUCCESSORS = 100


class Learned(NamedTuple):
    outcome: Literal["added", "repeated", "forgotten"]
    memory: Memory | None = None  # None if the user has withdrawn what it says
    superseded: tuple[Memory, ...] = ()
    conflict: Memory | None = None  # what it was to replace, but may not


def learn(connection: Connection, draft: Draft, replaces: Memory | None = None) -> Learned:
    """Add a memory, or count a repeat of the one that has the same text."""
    draft = _not_in_future(draft)
    if known := _with_same_text(connection, draft):
        learned = Learned("repeated", repeat(connection, known, draft))
    elif _is_withdrawn(connection, draft):
        return Learned("forgotten")
    else:
        learned = Learned("added", store.add(connection, draft))
    memory = learned.memory
    assert memory
    sources.link(connection, memory, draft.message_id)
    if not replaces or replaces.id == memory.id or memory.state != "current":
        return learned
    if not _may_replace(draft, replaces):
        conflicts.add(connection, replaces, memory)
        return learned._replace(conflict=replaces)
    old = store.mark(
        connection, replaces, "SUPERSEDE", f"by {memory.label}", superseded_by=memory.uuid
    )
    memory = store.mark(connection, memory, pinned=memory.pinned or old.pinned)
    return learned._replace(memory=memory, superseded=(old,))


def repeat(connection: Connection, memory: Memory, draft: Draft) -> Memory:
    """Note that `draft` says what `memory` does, in any words. A message counts only once."""
    draft = _not_in_future(draft)
    if draft.standing == "note" and (memory.is_rule or memory.review_status == "rejected"):
        return memory  # nobody else's word adds to the user's, or overrides it
    is_adopted = draft.standing == "rule" and not memory.is_rule and not memory.superseded_by
    if is_adopted and (memory.state == "current" or draft.said_at > memory.updated_at):
        # An agent may have set these, and they do not bind the user's own word.
        review, expiry = draft.review_status, draft.expires_at
        memory = store.mark(connection, memory, review_status=review, expires_at=expiry)
    is_new = draft.message_id is None or sources.link(connection, memory, draft.message_id)
    if is_new and draft.said_at not in (memory.created_at, memory.said_at):
        memory = store.mark(
            connection,
            memory,
            "REPEAT",
            f"said {memory.strength + 1} times",
            strength=memory.strength + 1,
            created_at=min(memory.created_at, draft.said_at),
            said_at=max(memory.said_at, draft.said_at),
        )
    if draft.origin not in AUTOMATIC and memory.state != "current":
        review, expiry = draft.review_status, draft.expires_at
        memory = store.mark(connection, memory, review_status=review, expires_at=expiry)
    if draft.standing == "note":
        return memory
    if draft.origin in AUTOMATIC and draft.said_at > (memory.expires_at or math.inf):
        memory = store.mark(connection, memory, expires_at=None)
    origin = "user" if draft.origin == "user" else memory.origin
    pinned = memory.pinned or draft.pinned
    memory = store.mark(connection, memory, standing="rule", origin=origin, pinned=pinned)
    return _restore_if_said_later(connection, memory, draft)


def restore_predecessors(connection: Connection, memory: Memory) -> list[Memory]:
    """Undo its replacements. If it was replaced in turn, its successor takes them over."""
    note = f"{memory.label} was withdrawn"
    return [
        store.mark(connection, old, "RESTORE", note, superseded_by=memory.superseded_by)
        for old in store.find(connection, memories.c.superseded_by == memory.uuid)
    ]


def current_form(connection: Connection, memory: Memory) -> Memory | None:
    """The memory that is in force in this one's place, which is usually itself."""
    for _ in range(MAX_SUCCESSORS):
        if not memory.superseded_by:
            return memory if memory.state == "current" else None
        if not (successor := store.with_uuid(connection, memory.superseded_by)):
            break
        memory = successor
    return None


def _not_in_future(draft: Draft) -> Draft:
    return msgspec.structs.replace(draft, said_at=min(draft.said_at, time.time()))


def _with_same_text(connection: Connection, draft: Draft) -> Memory | None:
    """Typing a global rule again in a project makes no copy, which would outlive the rule."""
    known = store.with_text(connection, draft.scope, draft.text)
    if known or draft.origin not in AUTOMATIC:
        return known
    known = store.with_text(connection, Scope(user_id=draft.scope.user_id), draft.text)
    return known if known and known.is_rule and known.state == "current" else None


def _is_withdrawn(connection: Connection, draft: Draft) -> bool:
    if draft.origin not in AUTOMATIC:
        return False
    return withdrawn.load(connection, draft.scope, draft.said_at).covers(draft.text, draft.said_at)


def _may_replace(draft: Draft, old: Memory) -> bool:
    if draft.origin == "user":
        return True
    is_lesser = old.is_rule and draft.standing == "note"
    return not (old.is_protected or is_lesser) and draft.said_at >= old.said_at


def _restore_if_said_later(connection: Connection, memory: Memory, draft: Draft) -> Memory:
    """A replaced rule that the user says again holds again, beside the one that replaced it."""
    if not memory.superseded_by:
        return memory
    successor = current_form(connection, memory)
    if draft.said_at <= (successor.said_at if successor else memory.created_at):
        return memory
    memory = store.mark(connection, memory, "RESTORE", "said again", superseded_by=None)
    if successor:
        conflicts.add(connection, successor, memory)
    return memory
