"""Matching a subagent with its task. Its own payloads lack it, and name no call of its parent's."""

import os
from pathlib import Path

from msgspec.structs import replace

from foreword.core.events import Event, Kind
from foreword.hosts.base import SessionState
from foreword.hosts.common import jsonl
from foreword.hosts.common.fields import mapping, text_of

TOOLS = ("Agent", "Task")


def start(base: Event, state: SessionState) -> Event:
    tasks = list(state.tasks)
    # Of several that start together, there is no telling yet which one this is.
    if len(tasks) != 1:
        state.has_task[base.subagent] = False
        return replace(base, kind=Kind.SUBAGENT)
    state.tasks.discard(tasks[0])
    return replace(base, kind=Kind.SUBAGENT, text=tasks[0])


def late_start(base: Event, state: SessionState) -> list[Event]:
    """By its first tool result, a subagent has a file of its own, which opens with its task."""
    if state.has_task.get(base.subagent, True):
        return []
    folder = Path(os.path.splitext(base.transcript)[0], "subagents")
    for record in jsonl.first_records(folder / f"agent-{base.subagent}.jsonl"):
        if record.get("type") == "user":
            task = text_of(mapping(record.get("message")).get("content"))
            state.has_task[base.subagent] = True
            state.tasks.discard(task)
            return [replace(base, kind=Kind.SUBAGENT, text=task, id=f"{base.id}-task")]
    return []
