"""Matching a subagent with its task. Its own payloads lack it, and name no call of its parent's."""

import os
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from foreword.core.events import Event, Kind
from foreword.hosts.common import jsonl
from foreword.hosts.common.fields import mapping, string, text_of

TOOLS = ("Agent", "Task")
WATCHED_SESSIONS = 200


@dataclass
class _Unmatched:
    tasks: set[str] = field(default_factory=set)
    subagents: set[str] = field(default_factory=set)


@lru_cache(maxsize=WATCHED_SESSIONS)
def _unmatched(session: str) -> _Unmatched:
    return _Unmatched()


def expect(base: Event, arguments: object) -> None:
    """The parent's call comes before the start, but may not be in the transcript by then."""
    _unmatched(base.session).tasks.add(string(mapping(arguments).get("prompt")))


def end_turn(base: Event) -> None:
    """A call that was refused started nothing."""
    _unmatched(base.session).tasks = set()


def start(base: Event) -> Event:
    unmatched = _unmatched(base.session)
    tasks = list(unmatched.tasks)
    # Of several that start together, there is no telling yet which one this is.
    if len(tasks) != 1:
        unmatched.subagents.add(base.subagent)
        return replace(base, kind=Kind.SUBAGENT)
    unmatched.tasks.discard(tasks[0])
    return replace(base, kind=Kind.SUBAGENT, text=tasks[0])


def late_start(base: Event) -> list[Event]:
    """By its first tool result, a subagent has a file of its own, which opens with its task."""
    unmatched = _unmatched(base.session)
    if base.subagent not in unmatched.subagents:
        return []
    folder = Path(os.path.splitext(base.transcript)[0], "subagents")
    for record in jsonl.first_records(folder / f"agent-{base.subagent}.jsonl"):
        if record.get("type") == "user":
            task = text_of(mapping(record.get("message")).get("content"))
            unmatched.subagents.discard(base.subagent)
            unmatched.tasks.discard(task)
            return [replace(base, kind=Kind.SUBAGENT, text=task, id=f"{base.id}-task")]
    return []
