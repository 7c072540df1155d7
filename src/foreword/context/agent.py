"""What the agent of a session has in its context, and what it has been working on."""

import hashlib
import os
from typing import Any, Literal

from msgspec import Struct

from foreword.core.events import Event, FileUse, Kind
from foreword.text.frames import strip_injected

MAX_REMEMBERED = 2000
RECENT_PROMPTS = 8
RECENT_TEXT_CHARS = 8000
MAX_RANGES = 50
# After this many steps, a rule lies far enough back in the context to be given once more.
LONG_AGO = 50
ONE_READ = (1, 2000)  # where the hosts' read tools stop


class Touch(Struct, array_like=True):
    turn: int
    edited: bool


class SeenLines(Struct, array_like=True):
    version: int  # of the file; someone else's change makes the ranges void
    ranges: list[tuple[int, int]]


class CodeSpan(Struct, frozen=True, array_like=True):
    """Lines that were injected. It is stored, so their text and path are hashes."""

    is_shown: bool  # False for a pointer
    text: str
    file: str
    version: str
    first: int
    last: int

    def repeats(self, old: "CodeSpan") -> bool:
        """The same text, or mostly the same lines of an unchanged file. Code repeats no pointer."""
        if self.is_shown and not old.is_shown:
            return False
        if self.file != old.file or self.version != old.version:
            return self.text == old.text
        shared = min(self.last, old.last) - max(self.first, old.first) + 1
        return self.text == old.text or 2 * shared > self.last - self.first


_STORED_NAMES = {"injected": "told", "seen_lines": "lines_held", "block_due": "owed"}


class Agent(Struct, omit_defaults=True, rename=_STORED_NAMES):
    turn: int = 0  # how many prompts it has had, the one being answered included
    step: int = 0  # how many events of any kind
    # Emptied by a compaction:
    injected: dict[str, int] = {}  # the key of each injected item, and the turn
    injected_code: list[CodeSpan] = []
    rule_steps: dict[str, int] = {}  # the step at which each rule was given, if only once
    memories_recalled: int = 0  # by relevance
    has_excerpt: bool = False
    seen_lines: dict[str, SeenLines] = {}  # what it read or edited, by `digest`
    # Due at the next event whose reply reaches the model: which `<restored-context>`, and rules.
    block_due: Literal["start", "clear", "restore", ""] = ""
    rules_due: bool = False
    last_change: int | None = None  # of the memories, when it last heard of changed rules
    compacted_at: float = 0
    warned: bool = False
    # Kept in memory only, since they are not redacted. The latest is last.
    touched: dict[str, Touch] = {}  # by real path; outlives a compaction
    prompts: list[str] = []
    last_answer: str = ""

    def observe(self, event: Event) -> None:
        if event.subagent and not self.step:  # not every host reports a subagent's start
            self.rules_due = True
        self.step += 1
        if event.kind is Kind.COMPACTED or (event.kind is Kind.START and event.source == "compact"):
            # A compaction that is read from a transcript may be reported again.
            if event.time > self.compacted_at:
                self.forget_context()
                self.block_due, self.rules_due, self.compacted_at = "restore", True, event.time
        elif event.kind is Kind.START:
            self.rules_due = True
            if event.source == "clear":
                self.forget_context()
                self.block_due, self.prompts, self.last_answer, self.touched = "clear", [], "", {}
            elif event.source in ("startup", "") and not self.turn and not self.block_due:
                self.block_due = "start"
        elif event.kind is Kind.SUBAGENT:
            self.rules_due = True
        elif event.kind is Kind.PROMPT or (event.kind is Kind.PLAN and event.accepts_context):
            self.turn += 1
            prompt = strip_injected(event.text)[:RECENT_TEXT_CHARS]
            self.prompts = [*self.prompts, prompt][-RECENT_PROMPTS:]
        elif event.kind is Kind.ANSWER:
            self.last_answer = event.text[-RECENT_TEXT_CHARS:]
        elif event.tool and not event.tool.failed:
            for use in event.tool.files:
                self._note_use(use)

    def has_seen(self, path: str, lines: tuple[int, int]) -> bool:
        seen = self.seen_lines.get(digest(path))
        if seen is None or seen.version != _version(path):
            return False
        return any(first <= lines[0] and lines[1] <= last for first, last in seen.ranges)

    def is_old(self, key: str) -> bool:
        """Whether it is a rule that was given once, and long ago."""
        return self.step - self.rule_steps.get(key, self.step) >= LONG_AGO

    def note_injected(self, key: str, is_rule: bool = False) -> None:
        if key in self.injected:
            self.rule_steps.pop(key, None)
        elif is_rule:
            self.rule_steps[key] = self.step
        self.injected[key] = self.turn
        _keep_latest(self.rule_steps)
        _keep_latest(self.injected)

    def note_code(self, span: CodeSpan) -> None:
        self.injected_code = [*self.injected_code, span][-MAX_REMEMBERED:]

    def forget_injected(self) -> None:
        self.injected, self.injected_code = {}, []
        self.memories_recalled, self.has_excerpt = 0, False

    def forget_context(self) -> None:
        self.forget_injected()
        self.rule_steps, self.seen_lines = {}, {}

    def _note_use(self, use: FileUse) -> None:
        path = os.path.realpath(use.path)
        earlier = self.touched.pop(path, None)
        self.touched[path] = Touch(self.turn, use.edited or bool(earlier and earlier.edited))
        version, seen = _version(path), self.seen_lines.get(digest(path))
        # Its own edit tells the agent nothing new of a file, and outdates nothing that it knew.
        ranges = seen.ranges if seen and (use.edited or seen.version == version) else []
        if not (use.edited and ranges) and (lines := use.lines or ONE_READ) not in ranges:
            ranges = [*ranges, lines][-MAX_RANGES:]
        self.seen_lines[digest(path)] = SeenLines(version, ranges)
        _keep_latest(self.touched)
        _keep_latest(self.seen_lines)


def _version(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


def digest(text: str) -> str:
    return hashlib.blake2b(os.fsencode(text), digest_size=8).hexdigest()


def _keep_latest(entries: dict[str, Any]) -> None:
    if len(entries) > MAX_REMEMBERED:
        del entries[next(iter(entries))]
