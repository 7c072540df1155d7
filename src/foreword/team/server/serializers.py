"""Memories and their history in memserv's shapes."""

import hashlib
from typing import Any

from foreword.memory.records import Memory
from foreword.text.dates import format_time

Json = dict[str, Any]

_EVENTS = ("ADD", "UPDATE", "DELETE")
# A tag of one of these names must not pose as the field in a keyword hit.
_FIELDS = ("metadata", "score", "content_fp", "agent_id", "run_id")


def brief(memory: Memory) -> Json:
    return {"id": memory.uuid, "memory": memory.text}


def item(memory: Memory) -> Json:
    return _fields(memory) | {"metadata": _tags(memory) or None}


def keyword_hit(memory: Memory) -> Json:
    tags = {key: value for key, value in _tags(memory).items() if key not in _FIELDS}
    return tags | _fields(memory)


def history(events: list[Json]) -> list[Json]:
    return [
        {
            "id": str(event["id"]),
            "memory_id": event["memory"],
            "old_memory": event["old_text"],
            "new_memory": event["new_text"],
            "event": event["event"],
            "created_at": format_time(events[0]["time"]),
            "updated_at": format_time(event["time"]),
            "is_deleted": event["event"] == "DELETE",
            "actor_id": None,
            "role": None,
        }
        for event in events
        if event["event"] in _EVENTS
    ]


def _fields(memory: Memory) -> Json:
    writer = {"agent_id": memory.agent_id, "run_id": memory.run_id}
    return {
        **brief(memory),
        "hash": hashlib.md5(memory.text.encode(), usedforsecurity=False).hexdigest(),
        "created_at": format_time(memory.created_at),
        "updated_at": format_time(memory.updated_at),
        "user_id": memory.user_id,
        **{key: value for key, value in writer.items() if value},
    }


def _tags(memory: Memory) -> Json:
    return memory.metadata | (
        {"superseded_by": memory.superseded_by} if memory.superseded_by else {}
    )
