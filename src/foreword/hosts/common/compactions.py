"""Finding a compaction in the transcript, for a host that has no hook after one."""

import os
from collections.abc import Callable

from msgspec.structs import replace

from foreword.core.events import Event, Kind
from foreword.hosts.base import SessionState
from foreword.hosts.common import jsonl
from foreword.hosts.common.fields import Json, seconds, string

# How far back a daemon that has not seen a session before looks for its latest compaction.
FIRST_LOOK_BYTES = 16_000_000


def since_last_look(
    base: Event, state: SessionState, containing: str, is_compaction: Callable[[Json], bool]
) -> list[Event]:
    """It has its record's id and time, which make a second report after a restart harmless."""
    if state.searched_by == base.id:
        return state.compactions
    size = size_of(base.transcript)
    has_grown = state.transcript == base.transcript and size >= state.searched_bytes
    added = min(size - state.searched_bytes if has_grown else size, FIRST_LOOK_BYTES)
    records = jsonl.last_records(base.transcript, added, containing.encode())
    state.transcript, state.searched_bytes, state.searched_by = base.transcript, size, base.id
    state.compactions = []
    if record := next(filter(is_compaction, records), None):
        id, time = string(record.get("id")), seconds(record.get("timestamp"), base.time)
        state.compactions = [replace(base, kind=Kind.COMPACTED, id=id, time=time)]
    return state.compactions


def size_of(path: str) -> int:
    try:
        return os.stat(path).st_size
    except (OSError, ValueError):
        return 0
