"""A session's injections, each with the message that it came with."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, TypedDict

from sqlalchemy import Connection, Row, select

from foreword.context import described
from foreword.context.described import Described
from foreword.history.sessions import IN_ORDER, conversation
from foreword.storage.tables.context import injections
from foreword.storage.tables.history import messages


class Injection(TypedDict):
    message: int | None  # its own, or else the last one before it
    is_paired: bool  # False where its event left no message, as a subagent's start may not
    kind: str
    subagent: str
    time: float
    bytes: int
    milliseconds: float
    missed: bool
    requests: int
    items: list[Described]


def of_session(connection: Connection, session: Row[Any]) -> list[Injection]:
    """Oldest first. A fork has those of the messages that it took over, too."""
    keys = messages.c["id", "session_id", "key", "twin_key", "from_hook", "digest", "time"]
    query = select(*keys).where(conversation(connection, session)).order_by(*IN_ORDER)
    rows = connection.execute(query).all()
    pairs = _Pairs(rows)
    is_in_lineage = injections.c.session_id.in_({session.id, *(row.session_id for row in rows)})
    ends = {row.session_id: row.time for row in rows}
    found = []
    for one in connection.execute(
        select(injections).where(is_in_lineage).order_by(injections.c.id)
    ):
        own = pairs.message_of(one)
        if own or one.session_id == session.id or one.time <= ends[one.session_id]:
            found.append((one, own))
    items = described.recorded(connection, [one.id for one, _ in found])
    return [
        {
            "message": own.id if own else _last_before(rows, one.time),
            "is_paired": own is not None,
            "kind": one.kind,
            "subagent": one.subagent,
            "time": one.time,
            "bytes": one.bytes,
            "milliseconds": one.milliseconds,
            "missed": one.missed,
            "requests": one.requests,
            "items": items[one.id],
        }
        for one, own in found
    ]


class _Pairs:
    """A message's keys end in the ids that its hook and its transcript gave the event."""

    def __init__(self, rows: Sequence[Row[Any]]) -> None:
        self._by_event: dict[tuple[int, str], Row[Any]] = {}
        self._read_first: dict[tuple[int, str], list[Row[Any]]] = defaultdict(list)
        for row in rows:
            for key in filter(None, (row.key, row.twin_key)):
                self._by_event.setdefault((row.session_id, key.partition(":")[2]), row)
            if not row.from_hook:
                self._read_first[row.session_id, row.digest].append(row)

    def message_of(self, injection: Row[Any]) -> Row[Any] | None:
        row = self._by_event.get((injection.session_id, injection.event_id))
        if row is None or row.from_hook or row.key.partition(":")[2] == injection.event_id:
            return row
        # Recording matched the hook to this row by its words alone. Where the same words were
        # said before any hook ran ("continue"), it takes the earlier message for this one.
        same_words = self._read_first[row.session_id, row.digest]
        return min(same_words, key=lambda other: abs(other.time - injection.time))


def _last_before(rows: Sequence[Row[Any]], moment: float) -> int | None:
    earlier = (row for row in reversed(rows) if row.time <= moment)
    return next((int(row.id) for row in earlier), rows[0].id if rows else None)
