"""What stays of a forgotten text: enough to know it again, and nothing that can be read."""

import time
import zlib
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import Connection, Executable, bindparam, insert, select

from foreword.memory.records import Memory, Scope, fingerprint
from foreword.storage.tables.memory import memory_tombstones as table
from foreword.text.tokens import query_terms

# So few that each hash stands for dozens of words.
HASH_MASK = 0xFFF
RESTATED_SHARE = 0.6
# These announce a rule, and an echo of it leaves them out.
_OPENING_TERMS = frozenset(query_terms("always never now remember must use"))


class Tombstone(NamedTuple):
    fingerprint: str
    sketch: frozenset[int]
    said_at: float
    time: float

    def covers(self, text: str, said_at: float) -> bool:
        """Whether `text` is the buried statement, or an echo of it, from before the burial."""
        if said_at > self.time:
            return False
        shared = len(self.sketch & sketch(text))
        is_echo = shared >= max(2, RESTATED_SHARE * len(self.sketch))
        return is_echo or fingerprint(text) == self.fingerprint


def bury(connection: Connection, memory: Memory) -> None:
    row = {
        "memory": memory.uuid,
        "user_id": memory.user_id,
        "project_id": memory.project_id,
        "fingerprint": memory.fingerprint,
        "sketch": sorted(sketch(memory.text)),
        "said_at": memory.created_at,
        "time": time.time(),
    }
    connection.execute(insert(table), row)


def since(connection: Connection, scope: Scope, said_at: float) -> list[Tombstone]:
    """Those that could cover something said at that time."""
    rows = connection.execute(_since(scope), {"said_at": said_at})
    return [Tombstone(row[0], frozenset(row[1]), row[2], row[3]) for row in rows]


@lru_cache(maxsize=64)
def _since(scope: Scope) -> Executable:
    columns = table.c["fingerprint", "sketch", "said_at", "time"]
    return select(*columns).where(scope.sees(table), table.c.time >= bindparam("said_at"))


def holds(connection: Connection, scope: Scope, uuid: str, text: str, said_at: float) -> bool:
    """Whether this very memory or text was buried after it was said."""
    values = {"uuid": uuid, "fingerprint": fingerprint(text), "said_at": said_at}
    return connection.scalar(_same_since(scope), values) is not None


@lru_cache(maxsize=64)
def _same_since(scope: Scope) -> Executable:
    is_same = (table.c.memory == bindparam("uuid")) | (
        table.c.fingerprint == bindparam("fingerprint")
    )
    return select(table.c.id).where(scope.sees(table), is_same, table.c.time > bindparam("said_at"))


@lru_cache(maxsize=256)
def sketch(text: str) -> frozenset[int]:
    terms = set(query_terms(text)) - _OPENING_TERMS
    return frozenset(zlib.crc32(term.encode()) & HASH_MASK for term in terms)
