"""Recognising past text that states a rejected, replaced, edited or forgotten memory."""

import re
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Executable, bindparam, or_, select, true, union

from foreword.memory import store, tombstones
from foreword.memory.records import Scope
from foreword.memory.tombstones import Tombstone
from foreword.storage.tables.memory import memories, memory_sources, memory_tombstones

_AFTER_SENTENCE = re.compile(r"(?<=[.!?]\s)|(?<=[\n。！？])")


class Withdrawn(NamedTuple):
    wordings: list[Tombstone]
    message_ids: frozenset[int]  # these state one, perhaps in quite other words

    def covers(self, text: str, said_at: float, message_id: int | None = None) -> bool:
        is_echo = any(wording.covers(text, said_at) for wording in self.wordings)
        return is_echo or message_id in self.message_ids

    def strip(self, text: str, said_at: float, message_id: int | None = None) -> str:
        """The text without the sentences that state one. Empty if they cannot be told apart."""
        if not self.covers(text, said_at, message_id):
            return text
        sentences = _AFTER_SENTENCE.split(text)
        rest = "".join(part for part in sentences if not self.covers(part, said_at))
        return "" if rest == text or self.covers(rest, said_at) else rest.strip()


def load(connection: Connection, scope: Scope, since: float = 0) -> Withdrawn:
    """`since` is the time of the oldest text that will be asked about."""
    wordings = tombstones.since(connection, scope, since)
    for row in connection.execute(_retired(scope), {"since": since}):
        # The successor's own message resembles the old rule, and must not count as stating it.
        is_followed = row.replaced_at is not None and row.replaced_at > row.said_at
        until = row.replaced_at - 1e-3 if is_followed else row.updated_at
        wordings.append(Tombstone(row.fingerprint, tombstones.sketch(row.text), row.said_at, until))
    message_ids = connection.scalars(_messages(scope)) if wordings else ()
    return Withdrawn(wordings, frozenset(message_ids))


def fingerprints(connection: Connection, scope: Scope) -> set[str]:
    """Of the exact wordings, less any that a current memory has taken up again."""
    stored = select(memories.c.fingerprint).where(scope.sees(memories))
    buried = select(memory_tombstones.c.fingerprint).where(scope.sees(memory_tombstones))
    withdrawn = set(connection.scalars(union(stored, buried)))
    return withdrawn - set(connection.scalars(stored.where(store.is_current())))


def _is_retired(scope: Scope) -> ColumnElement[bool]:
    """Worded so that SQLite looks up the few retired rows, and not all of the scope's."""
    is_retired = or_(memories.c.superseded_by > "", memories.c.review_status == "rejected")
    return is_retired & scope.sees(memories).is_(true())


@lru_cache(maxsize=64)
def _retired(scope: Scope) -> Executable:
    successor = memories.alias()
    return (
        select(*memories.c["text", "fingerprint", "said_at", "updated_at"])
        .add_columns(successor.c.created_at.label("replaced_at"))
        .outerjoin_from(memories, successor, successor.c.uuid == memories.c.superseded_by)
        .where(_is_retired(scope), memories.c.updated_at >= bindparam("since"))
    )


@lru_cache(maxsize=64)
def _messages(scope: Scope) -> Executable:
    link = memory_sources.c
    retired = select(memories.c.uuid).where(_is_retired(scope))
    buried = select(memory_tombstones.c.memory).where(scope.sees(memory_tombstones))
    return union(
        select(link.message_id).where(link.memory.in_(retired)),
        select(link.message_id).where(link.memory.in_(buried), link.outdated),
    )
