"""How memories change. Wording retires nothing: a caller must name the memory that is replaced."""

import math
import time
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, insert, select

from foreword.memory import sources, store, withdrawn
from foreword.memory.records import Draft, Memory, Scope
from foreword.storage.tables.memory import memories, memory_conflicts


class Learned(NamedTuple):
    outcome: Literal["added", "repeated", "forgotten"]
    memory: Memory | None = None  # None if the user has withdrawn what it says
    replaced: Memory | None = None
    conflict: Memory | None = None  # what it was to replace, but may not


class Memories:
    """The changes of one transaction. The caller has redacted the text and checked the rights."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def on_change(self, memory: Memory) -> None:
        """For a subclass: the memory has a new text, or has come into force or gone out of it."""

    def on_erase(self, memory: Memory) -> None:
        """For a subclass: this text of the memory was edited away or forgotten."""

    def learn(self, draft: Draft, replaces: Memory | None = None) -> Learned:
        """Add a memory, or count a repeat of the one that has the same text."""
        connection = self.connection
        if known := self._with_same_text(draft):
            memory = self.repeat(known, draft)
        elif self._is_withdrawn(draft):
            return Learned("forgotten")
        else:
            memory = store.add(connection, draft)
        sources.link(connection, memory, draft.message_id)
        outcome: Literal["added", "repeated"] = "repeated" if known else "added"
        if not replaces or replaces.id == memory.id or not memory.is_current:
            return Learned(outcome, memory)
        if not _may_replace(draft, replaces):
            self._add_conflict(replaces, memory)
            return Learned(outcome, memory, conflict=replaces)
        old, memory = self.replace(replaces, memory)
        return Learned(outcome, memory, replaced=old)

    def replace(self, old: Memory, new: Memory) -> tuple[Memory, Memory]:
        """Gives both back. The new one takes over the pin."""
        note = f"by {new.label}"
        old = store.change(self.connection, old, "SUPERSEDE", note, superseded_by=new.uuid)
        new = store.change(self.connection, new, pinned=new.pinned or old.pinned)
        self.on_change(old)
        return old, new

    def repeat(self, memory: Memory, draft: Draft) -> Memory:
        """Note that `draft` says what `memory` does, in any words. A message counts only once."""
        connection = self.connection
        if draft.standing == "note" and (memory.is_rule or memory.review_status == "rejected"):
            return memory  # nobody else's word adds to the user's, or overrides it
        if _resets_review(memory, draft):
            review, expiry = draft.review_status, draft.expires_at
            memory = store.change(connection, memory, review_status=review, expires_at=expiry)
        is_new = draft.message_id is None or sources.link(connection, memory, draft.message_id)
        if is_new and draft.said_at not in (memory.created_at, memory.said_at):
            memory = store.change(
                connection,
                memory,
                "REPEAT",
                f"said {memory.strength + 1} times",
                strength=memory.strength + 1,
                created_at=min(memory.created_at, draft.said_at),
                said_at=max(memory.said_at, draft.said_at),
            )
        if draft.standing == "note":
            return memory
        if draft.is_automatic and draft.said_at > (memory.expires_at or math.inf):
            memory = store.change(connection, memory, expires_at=None)
        origin = "user" if draft.origin == "user" else memory.origin
        pinned = memory.pinned or draft.pinned
        memory = store.change(connection, memory, standing="rule", origin=origin, pinned=pinned)
        return self._restore_if_said_later(memory, draft) if memory.superseded_by else memory

    def edit(self, before: Memory, text: str, by_agent: bool = False) -> Memory:
        """An agent that rewords its own note withdraws nothing that the user said."""
        memory = before
        if text != before.text:
            if not (by_agent and before.origin == "agent"):
                withdrawn.bury(self.connection, before)
            memory = store.set_text(self.connection, before, text)
            self.on_erase(before)
        if memory.is_rule and memory.is_current and not memory.is_protected:
            # From now on no model may replace it.
            memory = store.change(self.connection, memory, review_status="approved")
        self._dismiss_conflicts(memory)
        self.on_change(memory)
        return memory

    def approve(self, before: Memory) -> Memory:
        """It becomes a rule, and holds even if it was rejected, replaced, expired or in doubt."""
        columns = {"review_status": "approved", "standing": "rule", "reviewed_at": time.time()}
        memory = store.change(self.connection, before, "MARK", "approved", **columns)
        memory = store.change(self.connection, memory, "RESTORE", "by you", superseded_by=None)
        if memory.state == "expired":
            memory = store.change(self.connection, memory, expires_at=None)
        self._dismiss_conflicts(memory)
        if memory.state != before.state:
            self.on_change(memory)
        return memory

    def reject(self, memory: Memory) -> list[Memory]:
        """Gives it back, followed by those that it had replaced, which hold again."""
        columns = {"review_status": "rejected", "reviewed_at": time.time()}
        memory = store.change(self.connection, memory, "MARK", "rejected", **columns)
        self.on_change(memory)
        return [memory, *self.restore_predecessors(memory, "was rejected")]

    def forget(self, memory: Memory, bury: bool = True) -> list[Memory]:
        """Gives those that it had replaced, which hold again.

        `bury` leaves a tombstone, which keeps what was said so far from bringing it back.
        """
        if bury:
            withdrawn.bury(self.connection, memory)
        store.remove(self.connection, memory)
        self.on_erase(memory)
        return self.restore_predecessors(memory, "was forgotten")

    def forget_stated_in(self, which: ColumnElement[bool], bury: bool) -> None:
        """Forget what only these messages state, unless the user saved, pinned or approved it."""
        for memory in sources.stated_in(self.connection, which):
            if sources.detach(self.connection, memory, which) or memory.is_protected:
                store.erase_earlier_wordings(self.connection, memory)
            else:
                self.forget(memory, bury)

    def restore_predecessors(self, memory: Memory, reason: str) -> list[Memory]:
        """Undo its replacements. If it was replaced in turn, its successor takes them over."""
        restored, successor = [], memory.superseded_by
        heir = store.with_uuid(self.connection, successor) if successor else None
        event = (
            ("SUPERSEDE", f"by {heir.label}") if heir else ("RESTORE", f"its successor {reason}")
        )
        for old in store.find(self.connection, memories.c.superseded_by == memory.uuid):
            old = store.change(self.connection, old, *event, superseded_by=successor)
            if old.is_current:
                self.on_change(old)
                restored.append(old)
        return restored

    def _with_same_text(self, draft: Draft) -> Memory | None:
        """Typing a global rule again in a project makes no copy, which would outlive the rule."""
        known = store.with_text(self.connection, draft.scope, draft.text)
        if known or not draft.is_automatic:
            return known
        known = store.with_text(self.connection, Scope(user_id=draft.scope.user_id), draft.text)
        return known if known and known.is_rule and known.is_current else None

    def _is_withdrawn(self, draft: Draft) -> bool:
        if not draft.is_automatic:
            return False
        gone = withdrawn.load(self.connection, draft.scope, draft.said_at)
        return gone.covers(draft.text, draft.said_at)

    def _restore_if_said_later(self, memory: Memory, draft: Draft) -> Memory:
        """A replaced rule that the user says again holds again, beside the one that replaced it."""
        successor = store.current_form(self.connection, memory)
        if draft.said_at <= (successor.said_at if successor else memory.created_at):
            return memory
        if successor:
            self._add_conflict(successor, memory)
        return store.change(self.connection, memory, "RESTORE", "said again", superseded_by=None)

    def _add_conflict(self, memory: Memory, newer: Memory) -> None:
        """The two may contradict each other. Both hold until the user decides."""
        pair = {"memory_id": memory.id, "newer_id": newer.id}
        if not self.connection.execute(select(memory_conflicts).filter_by(**pair)).first():
            self.connection.execute(insert(memory_conflicts), pair)

    def _dismiss_conflicts(self, memory: Memory) -> None:
        pair = memory_conflicts.c
        is_in_pair = (pair.memory_id == memory.id) | (pair.newer_id == memory.id)
        self.connection.execute(delete(memory_conflicts).where(is_in_pair))


def _resets_review(memory: Memory, draft: Draft) -> bool:
    """Whether a repeat brings its own review status and expiry."""
    if not (draft.is_automatic or memory.is_current):
        return True
    # An agent may have set those of a note, and they do not bind the user's own word.
    is_adopted = draft.standing == "rule" and not memory.is_rule and not memory.superseded_by
    return is_adopted and (memory.is_current or draft.said_at > memory.updated_at)


def _may_replace(draft: Draft, old: Memory) -> bool:
    if draft.origin == "user":
        return True
    is_lesser = old.is_rule and draft.standing == "note"
    return not (old.is_protected or is_lesser) and draft.said_at >= old.said_at
