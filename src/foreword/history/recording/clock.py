"""A host's clock may run ahead of ours. Nothing is dated later than when it was taken in."""

import math
import time

from msgspec.structs import replace
from sqlalchemy import Connection, Double, func, select, update

from foreword.history.entries import Entry
from foreword.storage.tables.history import messages

# The key in a message's `detail` that holds its own time, where that lay in the future.
AHEAD = "host_time"

_AHEAD = func.json_extract(messages.c.detail, f"$.{AHEAD}", type_=Double)
HOST_TIME = func.coalesce(_AHEAD, messages.c.time)


def host_time(moment: float, detail: dict[str, float] | None) -> float:
    return (detail or {}).get(AHEAD, moment)


def not_in_the_future(entries: list[Entry]) -> list[Entry]:
    now = time.time()
    return [
        replace(entry, time=now, detail={AHEAD: entry.time} | (entry.detail or {}))
        if entry.time > now
        else entry
        for entry in entries
    ]


def restore_order(connection: Connection, session: int) -> None:
    """A message came no later than the next one, whose true time a hook may have given."""
    query = select(messages.c.id, messages.c.time).filter_by(session_id=session)
    newest_first = query.where(_AHEAD.is_not(None)).order_by(_AHEAD.desc())
    limit = math.inf
    for row in connection.execute(newest_first).all():
        if row.time > limit:
            connection.execute(update(messages).filter_by(id=row.id).values(time=limit))
        limit = min(limit, row.time)
