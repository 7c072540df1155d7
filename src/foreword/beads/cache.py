"""What `bd` last said about a workspace, kept so that no hook has to run it."""

import hashlib
import os
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec import Struct

from foreword.beads.bd import Bd
from foreword.beads.issues import Issue, redacted
from foreword.beads.trust import Untrusted
from foreword.core.paths import private_folder, write_atomically
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler

# The most that a hook waits for `bd`. One that was slower than this is not waited for again.
WAIT_SECONDS = 1.0
MAX_READY = 100
IDLE_SECONDS = 1800
STALE_SECONDS = 6 * 3600

# What changes when someone works with bd here, or pulls its issues.
_SIGNS_OF_CHANGE = ("last-touched", "issues.jsonl", "PRIME.md")


class OpenIssues(Struct):
    taken: float
    prime: str
    issues: list[Issue]  # all that are not closed, redacted, without traces
    ready: list[str]  # ids, the most urgent first

    @property
    def is_stale(self) -> bool:
        return time.time() - self.taken > STALE_SECONDS

    def is_outdated(self, workspace: Path) -> bool:
        for name in _SIGNS_OF_CHANGE:
            with suppress(OSError):
                if os.stat(f"{workspace}/{name}").st_mtime > self.taken:
                    return True
        return self.is_stale


@dataclass
class _Entry:
    known: OpenIssues | None
    asked: float = 0  # when a refresh was last asked for, on `time.monotonic()`
    answered: float = 0  # when the latest finished refresh began
    is_slow: bool = False
    changed: threading.Condition = field(default_factory=threading.Condition)


class IssueCache:
    def __init__(self, home: Path, scheduler: Scheduler) -> None:
        self._home = home
        self._scheduler = scheduler
        self._entries: dict[Path, _Entry] = {}

    def cached(self, workspace: Path) -> OpenIssues | None:
        return self._entry(workspace).known

    def refresh(self, request: Request, workspace: Path, unless_within: float = 0) -> None:
        entry = self._entry(workspace)
        if not entry.asked or time.monotonic() - entry.asked >= unless_within:
            entry.asked = time.monotonic()
            self._scheduler.soon(area(workspace), lambda: self._take(request, workspace, entry))

    def refreshed(self, request: Request, workspace: Path, deadline: float) -> OpenIssues | None:
        """New issues if `bd` gives one promptly, or else the last."""
        entry, now = self._entry(workspace), time.monotonic()
        self.refresh(request, workspace)
        if self._scheduler.enabled and not entry.is_slow:
            with entry.changed:
                seconds = min(WAIT_SECONDS, deadline - now)
                entry.is_slow = not entry.changed.wait_for(lambda: entry.answered >= now, seconds)
        return entry.known

    def maintain(self) -> None:
        for workspace, entry in list(self._entries.items()):
            if time.monotonic() - entry.asked > IDLE_SECONDS:
                del self._entries[workspace]

    def _take(self, request: Request, workspace: Path, entry: _Entry) -> None:
        started = time.monotonic()
        try:
            entry.known = take(request, Bd(request, workspace))
        except Untrusted:  # nothing is broken, and `doctor` explains
            return
        finally:
            with entry.changed:
                entry.answered, entry.is_slow = started, time.monotonic() - started > WAIT_SECONDS
                entry.changed.notify_all()
        private_folder(self._file(workspace).parent)
        write_atomically(self._file(workspace), msgspec.json.encode(entry.known))

    def _entry(self, workspace: Path) -> _Entry:
        if entry := self._entries.get(workspace):
            return entry
        try:
            known = msgspec.json.decode(self._file(workspace).read_bytes(), type=OpenIssues)
        except (OSError, msgspec.DecodeError):
            known = None
        return self._entries.setdefault(workspace, _Entry(known))

    def _file(self, workspace: Path) -> Path:
        digest = hashlib.sha256(os.fsencode(workspace)).hexdigest()[:16]
        return self._home / "beads" / f"{digest}.json"


def area(workspace: Path) -> str:
    """The name of the job, and so of its fault."""
    return f"Beads at {workspace}"


def take(request: Request, bd: Bd) -> OpenIssues:
    taken = time.time()
    # `list` hides the status "pinned" unless it is asked for.
    listed = bd.issues("list", "-n", "0") + bd.issues("list", "-s", "pinned", "-n", "0")
    ready = bd.issues("ready", "-n", str(MAX_READY))
    issues = {issue.id: issue for issue in ready + listed}
    return OpenIssues(
        taken=taken,
        prime=request.redact(bd.run("prime", "--full")),
        issues=[redacted(request, i) for i in issues.values() if not i.is_trace],
        ready=[issue.id for issue in ready],
    )
