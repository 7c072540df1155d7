"""Finding a subagent's task, which no payload has."""

import os
from pathlib import Path

from msgspec.structs import replace

from foreword.core.events import Event, Kind
from foreword.hosts import jsonl
from foreword.hosts.fields import string, table, tables, text_of

TASK_SEARCH_BYTES = 256_000
MAX_WAITING = 1000

# The subagents whose task could not be told at their start.
_waiting: set[str] = set()


def start(base: Event) -> Event:
    task = _task_in_parent(base.transcript)
    if not task:
        if len(_waiting) >= MAX_WAITING:
            _waiting.clear()
        _waiting.add(base.subagent)
    return replace(base, kind=Kind.SUBAGENT, text=task)


def late_start(base: Event) -> list[Event]:
    """By its first tool result, a subagent has a file of its own, which opens with its task."""
    if base.subagent not in _waiting:
        return []
    folder = Path(os.path.splitext(base.transcript)[0], "subagents")
    for record in jsonl.first_records(folder / f"agent-{base.subagent}.jsonl"):
        if record.get("type") == "user":
            _waiting.discard(base.subagent)
            task = text_of(table(record.get("message")).get("content"))
            return [replace(base, kind=Kind.SUBAGENT, text=task, id=f"{base.id}-task")]
    return []


def _task_in_parent(transcript: str) -> str:
    """The parent's call may be on disk already."""
    records = jsonl.last_records(transcript, TASK_SEARCH_BYTES, b'"tool_use')
    newest = table(next(records, {}).get("message"))
    calls = tables(newest.get("content"))
    for record in records:
        message = table(record.get("message"))
        if message.get("id") != newest.get("id"):
            break
        calls += tables(message.get("content"))
    tasks = [table(call.get("input")) for call in calls if call.get("name") in ("Agent", "Task")]
    # Of several that start together, there is no telling which one this is.
    return string(tasks[0].get("prompt")) if len(tasks) == 1 else ""
