"""What one rollout file takes from another. A fork or a rewind starts a new file.

A newer file points into the one that it goes on from. An older fork copies its parent's records,
and gives them new times.
"""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from foreword.core.events import Event, Kind, Parent, Rewind
from foreword.hosts.codex.records import RecordParser
from foreword.hosts.common import jsonl
from foreword.hosts.common.fields import Json, integer, mapping, seconds, string

# Enough for the last record before a fork, unless that is a long output.
TAIL_BYTES = 256_000
COPYING_SECONDS = 1

_PROMPTS = (Kind.PROMPT, Kind.SUBAGENT)
_THREAD = re.compile(r"[\w-]{1,100}")


class Parser(RecordParser):
    def begin(self, header: Json, stamp: object) -> list[Event]:
        super().begin(header, stamp)
        start = replace(self.base("fork", stamp), kind=Kind.START, source="fork")
        own, parent = string(header.get("id")), string(header.get("forked_from_id"))
        if base := mapping(header.get("history_base")):
            kept, dropped = times_at_cut(base, self.path)
            if f"{own}_" in self.path.name or not parent:  # the same thread, in a new file
                return self.rewind(Rewind(since=dropped)) if dropped else []
            return [replace(start, parent=Parent(parent, kept))] if kept else []
        if parent:
            self.state |= {
                "parent": parent,
                "own": own,
                "forked_at": str(start.time),
                "copied": "0",
            }
        return []

    def parse(self, record: Json) -> list[Event] | None:
        if "copied" in self.state and (turn := mapping(record.get("payload")).get("turn_id")):
            self.state["turn"] = string(turn)
        events = super().parse(record)
        for event in events or ():
            if "copied" in self.state:
                self._mark_if_copied(event)
        return events

    def _mark_if_copied(self, event: Event) -> None:
        """The copy ends at the first prompt that is not the parent's."""
        count, forked_at = int(self.state["copied"]), float(self.state["forked_at"])
        turns = self._parent_turns
        if event.kind in _PROMPTS:
            if self._parent_path:
                is_copy = count < len(turns) and turns[count][0] == event.text
            else:  # ids begin with their time, where they are UUIDs
                turn, own = self.state.get("turn", ""), self.state["own"]
                is_new = len(turn) == len(own) and turn > own
                is_copy = not is_new and event.time - forked_at < COPYING_SECONDS
            if not is_copy:
                del self.state["copied"]
                return
            self.state["copied"] = str(count := count + 1)
        if count:
            until = turns[count - 1][1] if count <= len(turns) else forked_at
            event.parent = Parent(self.state["parent"], until, self._has_parent_here)

    @cached_property
    def _parent_path(self) -> Path | None:
        return rollout_of(self.state["parent"], self.path)

    @cached_property
    def _has_parent_here(self) -> bool:
        path = self._parent_path
        return path is not None and header_of(path).get("cwd") == self.state["folder"]

    @cached_property
    def _parent_turns(self) -> list[tuple[str, float]]:
        if not (path := self._parent_path):
            return []
        events = (event for batch in RecordParser(path).batches("") for event in batch.events)
        forked_at = float(self.state["forked_at"])
        return _turns(event for event in events if event.time <= forked_at)


def rollout_of(thread: str, beside: Path) -> Path | None:
    """Each file lies in the folder of the day on which it began, until it is archived."""
    if not _THREAD.fullmatch(thread):
        return None
    name = f"*{thread}.jsonl"
    homes = [home for home in beside.absolute().parents[1:5] if (home / "sessions").is_dir()]
    named = chain(
        beside.parent.glob(name),
        *(home.glob(f"*sessions/**/{name}") for home in homes),
        (path for path in beside.parent.glob("*.jsonl") if header_of(path).get("id") == thread),
    )
    return next((path for path in named if path != beside), None)


def times_at_cut(base: Json, beside: Path) -> tuple[float, float]:
    """Of the last record that a `history_base` keeps and the first that it drops; 0 for none."""
    thread, offset = string(base.get("thread_id")), max(0, integer(base.get("end_byte_offset")))
    if not (path := rollout_of(thread, beside)):
        return 0, 0
    kept = next(jsonl.last_records(str(path), TAIL_BYTES, b'"timestamp"', offset), {})
    dropped = next(jsonl.first_records(path, offset), {})
    return seconds(kept.get("timestamp"), 0), seconds(dropped.get("timestamp"), 0)


def _turns(events: Iterable[Event]) -> list[tuple[str, float]]:
    """Each prompt, with the time at which its turn ended."""
    found: list[tuple[str, float]] = []
    for event in events:
        if event.kind in _PROMPTS:
            found.append((event.text, event.time))
        elif found:
            found[-1] = found[-1][0], max(found[-1][1], event.time)
    return found


def header_of(path: Path) -> Json:
    return mapping(next(jsonl.first_records(path), {}).get("payload"))
