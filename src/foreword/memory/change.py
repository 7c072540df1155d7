"""Taking in a statement: it repeats a memory, supersedes some, or is new."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from sqlalchemy import Connection

from foreword.memory import store, tombstones
from foreword.memory.language.claims import MAX_CLAIM_CHARS, claim
from foreword.memory.language.relations import relation
from foreword.memory.language.vocabulary import topic_terms
from foreword.memory.records import Draft, Memory, Scope

AUTOMATIC = ("capture", "llm")
MAX_SUCCESSORS = 100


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
    """Of two statements that conflict, the one said later holds, whichever is learned first."""
    if draft.origin in AUTOMATIC:
        buried = tombstones.since(connection, draft.scope, draft.said_at)
        if tombstones.cover(buried, draft.text, draft.said_at):
            return Learned("forgotten")
    near = finder(connection, draft.scope, draft.text)
    near = [match for match in near if match.memory.belongs_to(draft.scope)]
    displaced: list[Memory] = []
    if known := _repeated(connection, draft, near):
        memory, displaced = _restore(connection, _strengthen(connection, known, draft), draft)
        near = [match for match in near if match.memory.id not in {m.id for m in displaced}]
    else:
        memory = store.add(connection, draft)
    memory, superseded = weigh(connection, memory, near)
    return Learned("repeated" if known else "added", memory, (*displaced, *superseded))


def weigh(connection: Connection, memory: Memory, near: list[Match]) -> tuple[Memory, list[Memory]]:
    """Settle its conflicts with its neighbours. Gives it back, with those that it supersedes."""
    superseded = []
    for other, cosine in sorted(near, key=lambda match: match.memory.said_at):
        if other.id == memory.id or other.review_status == "rejected" or memory.superseded_by:
            continue
        if other.said_at > memory.said_at:
            if relation(memory.text, other.text, cosine) == "supersedes":
                memory = _supersede(connection, memory, other)
        elif other.superseded_by or other.said_at == memory.said_at:  # said in one breath
            continue
        elif relation(other.text, memory.text, cosine) == "supersedes":
            superseded.append(_supersede(connection, other, memory))
            # A standing rule that is amended is still a standing rule.
            memory = store.mark(connection, memory, pinned=memory.pinned or other.pinned)
    return memory, superseded


def successor(connection: Connection, memory: Memory) -> Memory | None:
    """The memory that holds in this one's place: itself, or None if that was forgotten."""
    for _ in range(MAX_SUCCESSORS):
        if not memory.superseded_by:
            return memory
        if not (found := store.with_uuid(connection, memory.superseded_by)):
            break
        memory = found
    return None


def current_form(connection: Connection, memory: Memory) -> Memory | None:
    """What may be told in answer to a match on this memory."""
    holder = successor(connection, memory)
    return holder if holder and holder.state == "current" else None


def _repeated(connection: Connection, draft: Draft, near: list[Match]) -> Memory | None:
    if same := store.with_text(connection, draft.scope, draft.text):
        return same
    for memory, cosine in near:
        # What is saved on purpose is kept, unless a memory has every one of its words.
        if relation(memory.text, draft.text, cosine) == "repeats" and (
            draft.origin in AUTOMATIC or _has_all_words(memory.text, draft.text)
        ):
            return memory
    return None


def _has_all_words(known: str, text: str) -> bool:
    return (
        len(text) <= MAX_CLAIM_CHARS
        and set(claim(text).words) <= set(topic_terms(known))
        and (len(topic_terms(text)) <= len(topic_terms(known)) + 1)
    )


def _strengthen(connection: Connection, memory: Memory, draft: Draft) -> Memory:
    if draft.said_at in (memory.created_at, memory.said_at):  # the same saying, read again
        return memory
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
    return store.mark(connection, memory, pinned=memory.pinned or draft.pinned)


def _restore(connection: Connection, memory: Memory, draft: Draft) -> tuple[Memory, list[Memory]]:
    """A superseded memory that is said again, later than what replaced it, holds again."""
    if not memory.superseded_by:
        return memory, []
    holder = successor(connection, memory)
    if draft.said_at <= (holder.said_at if holder else _superseded_at(connection, memory)):
        return memory, []
    memory = store.mark(connection, memory, "RESTORE", "said again", superseded_by=None)
    return memory, [_supersede(connection, holder, memory)] if holder else []


def _superseded_at(connection: Connection, memory: Memory) -> float:
    events = store.history(connection, memory.uuid)
    return float(max((e["time"] for e in events if e["event"] == "SUPERSEDE"), default=0))


def _supersede(connection: Connection, old: Memory, new: Memory) -> Memory:
    return store.mark(connection, old, "SUPERSEDE", f"by {new.label}", superseded_by=new.uuid)
