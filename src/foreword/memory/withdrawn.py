"""Recognising past text that states a rejected, replaced, edited or forgotten memory.

Of a forgotten text only a tombstone stays: enough to know it again, and nothing that can be read.
"""

import re
import time
import zlib
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import Connection, Executable, bindparam, insert, or_, select, union

from foreword.memory import store
from foreword.memory.recall.signals import RULE_TERMS
from foreword.memory.records import Memory, Scope, fingerprint
from foreword.storage.tables.memory import memories, memory_sources
from foreword.storage.tables.memory import memory_tombstones as tombstones
from foreword.text.tokens import query_terms

# So few bits that each hash stands for dozens of words.
HASH_MASK = 0xFFF
RESTATED_SHARE = 0.6

_AFTER_SENTENCE = re.compile(r"(?<=[.!?]\s)|(?<=[\n。！？])")


class Wording(NamedTuple):
    fingerprint: str
    sketch: frozenset[int]
    withdrawn_at: float

    def covers(self, text: str, said_at: float) -> bool:
        """Whether `text` is this statement, or an echo of it, from before it was withdrawn."""
        if said_at > self.withdrawn_at:
            return False
        is_echo = len(self.sketch & _sketch(text)) >= max(2, RESTATED_SHARE * len(self.sketch))
        return is_echo or fingerprint(text) == self.fingerprint


class Withdrawn(NamedTuple):
    wordings: list[Wording]
    message_ids: frozenset[int]  # these state one, perhaps in quite other words

    def covers(self, text: str, said_at: float, message_id: int | None = None) -> bool:
        is_echo = any(wording.covers(text, said_at) for wording in self.wordings)
        return is_echo or message_id in self.message_ids

    def strip(self, text: str, said_at: float, message_id: int | None = None) -> str:
        """The text without the sentences that state one. Empty if they cannot be told apart."""
        if not self.covers(text, said_at, message_id):
            return text
        rest = "".join(s for s in _AFTER_SENTENCE.split(text) if not self.covers(s, said_at))
        return "" if rest == text or self.covers(rest, said_at) else rest.strip()


def bury(connection: Connection, memory: Memory) -> None:
    row = {
        "memory": memory.uuid,
        "user_id": memory.user_id,
        "project_id": memory.project_id,
        "fingerprint": memory.fingerprint,
        "sketch": sorted(_sketch(memory.text)),
        "said_at": memory.created_at,
        "time": time.time(),
    }
    connection.execute(insert(tombstones), row)


def load(connection: Connection, scope: Scope, since: float = 0) -> Withdrawn:
    """`since` is the time of the oldest text that will be asked about."""
    buried, retired, stating = _statements(scope)
    wordings = [
        Wording(row.fingerprint, frozenset(row.sketch), row.time)
        for row in connection.execute(buried, {"since": since})
    ]
    for row in connection.execute(retired, {"since": since}):
        # The successor's own message resembles the old rule, and must not count as stating it.
        is_followed = row.replaced_at is not None and row.replaced_at > row.said_at
        until = row.replaced_at - 1e-3 if is_followed else row.updated_at
        wordings.append(Wording(row.fingerprint, _sketch(row.text), until))
    return Withdrawn(wordings, frozenset(connection.scalars(stating) if wordings else ()))


def fingerprints(connection: Connection, scope: Scope) -> set[str]:
    """Of the exact wordings, less any that a current memory has taken up again."""
    stored = select(memories.c.fingerprint).where(scope.sees(memories))
    buried = select(tombstones.c.fingerprint).where(scope.sees(tombstones))
    withdrawn = set(connection.scalars(union(stored, buried)))
    return withdrawn - set(connection.scalars(stored.where(store.IS_CURRENT)))


@lru_cache(maxsize=64)
def _statements(scope: Scope) -> tuple[Executable, Executable, Executable]:
    """Kept, since building them takes longer than running them, and a prompt waits."""
    successor, link = memories.alias(), memory_sources.c
    is_retired = or_(memories.c.superseded_by > "", memories.c.review_status == "rejected")
    is_retired &= store.unindexed(scope.sees(memories))
    is_buried = scope.sees(tombstones)
    buried = select(*tombstones.c["fingerprint", "sketch", "time"])
    retired = (
        select(*memories.c["text", "fingerprint", "said_at", "updated_at"])
        .add_columns(successor.c.created_at.label("replaced_at"))
        .outerjoin_from(memories, successor, successor.c.uuid == memories.c.superseded_by)
        .where(is_retired, memories.c.updated_at >= bindparam("since"))
    )
    stating = select(link.message_id)
    of_retired = stating.where(link.memory.in_(select(memories.c.uuid).where(is_retired)))
    of_buried = stating.where(link.memory.in_(select(tombstones.c.memory).where(is_buried)))
    return (
        buried.where(is_buried, tombstones.c.time >= bindparam("since")),
        retired,
        union(of_retired, of_buried.where(link.outdated)),
    )


@lru_cache(maxsize=256)
def _sketch(text: str) -> frozenset[int]:
    """Short hashes of its words, less those that an echo of a rule leaves out."""
    terms = set(query_terms(text)) - RULE_TERMS - {"use"}
    return frozenset(zlib.crc32(term.encode()) & HASH_MASK for term in terms)
