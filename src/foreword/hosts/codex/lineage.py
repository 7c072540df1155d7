"""What one rollout file takes from another. A fork or a rewind starts a new file.

A newer file points into the one that it goes on from. An older fork copies its parent's records,
and gives them new times.
"""

import re
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from foreword.core.events import Event, Kind, Parent, Rewind
from foreword.hosts.codex.records import Copy, RecordParser, RolloutState
from foreword.hosts.common import jsonl
from foreword.hosts.common.fields import Json, integer, mapping, seconds, string

# Enough for the last record before a fork, unless that is a long output.
TAIL_BYTES = 256_000
COPYING_SECONDS = 1

_PROMPTS = (Kind.PROMPT, Kind.SUBAGENT)
_THREAD = re.compile(r"[\w-]{1,100}")


class _Original(NamedTuple):
    """The parent of an older fork."""

    folder: str | None  # None if its file is gone
    turns: list[tuple[str, float]]  # each prompt, with the time at which its turn ended


class Parser(RecordParser):
    _original: _Original | None = None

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
            self.state.copy = Copy(parent, own, start.time)
        return []

    def parse(self, record: Json) -> list[Event] | None:
        if self.state.copy and (turn := mapping(record.get("payload")).get("turn_id")):
            self.state.copy.turn = string(turn)
        events = super().parse(record)
        for event in events or ():
            if self.state.copy:
                self._note_if_copied(event, self.state.copy)
        return events

    def _note_if_copied(self, event: Event, copy: Copy) -> None:
        """The copy ends at the first prompt that is not the parent's."""
        original = self._original = self._original or _read_original(copy, self.path)
        turns = original.turns
        if event.kind in _PROMPTS:
            if original.folder is not None:
                is_copy = copy.prompts < len(turns) and turns[copy.prompts][0] == event.text
            else:  # ids begin with their time, where they are UUIDs
                is_new = len(copy.turn) == len(copy.fork) and copy.turn > copy.fork
                is_copy = not is_new and event.time - copy.forked_at < COPYING_SECONDS
            if not is_copy:
                self.state.copy = None
                return
            copy.prompts += 1
        if copy.prompts:
            until = turns[copy.prompts - 1][1] if copy.prompts <= len(turns) else copy.forked_at
            event.parent = Parent(copy.parent, until, original.folder == self.state.folder)


def _read_original(copy: Copy, beside: Path) -> _Original:
    if not (path := rollout_of(copy.parent, beside)):
        return _Original(None, [])
    turns: list[tuple[str, float]] = []
    for batch in RecordParser(path, RolloutState()).batches(""):
        for event in (event for event in batch.events if event.time <= copy.forked_at):
            if event.kind in _PROMPTS:
                turns.append((event.text, event.time))
            elif turns:
                turns[-1] = turns[-1][0], max(turns[-1][1], event.time)
    return _Original(string(header_of(path).get("cwd")), turns)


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


def header_of(path: Path) -> Json:
    return mapping(next(jsonl.first_records(path), {}).get("payload"))
