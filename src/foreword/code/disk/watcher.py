"""Keeping every listed folder of a work tree watched, as folders come and go."""

import os
import re
import threading
import time
from contextlib import suppress

from foreword.code.disk.ignores import ALL_FILES
from foreword.code.disk.listing import Listing
from foreword.code.disk.notifier import Watch

RETRY_SECONDS = 300
# A folder can go between its listing and its watch, but not this many times in a row.
MAX_MISSES = 10
# The kernel's queue holds 16,384 events and drops the rest, and a path makes several.
FLOOD_PATHS = 3000
# Windows' drives under WSL accept watches, and then report nothing.
_WINDOWS_DRIVE = re.compile(r"/mnt/[a-z]/")


class Watcher:
    """A watch cannot be extended and is slow to make, so later folders share a second, small one.

    Paths are from the root. The root itself, "", stands for "anything may have changed".
    """

    def __init__(self, root: str) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._watches: list[Watch] = []
        self._unreported: set[str] = set()
        self._misses = 0
        self._next_try = float("inf") if _WINDOWS_DRIVE.match(root) else 0.0
        self.problem = "a Windows drive reports no changes" if self._next_try else ""

    @property
    def is_working(self) -> bool:
        return bool(self._watches) and not self.problem

    def lacks(self, listing: Listing) -> set[str]:
        """The folders that could be watched and are not."""
        if time.monotonic() < self._next_try:
            return set()
        wanted = self._wanted(listing)
        with self._lock:
            return wanted.difference(*(watch.folders for watch in self._watches))

    def cover(self, listing: Listing) -> set[str]:
        """Watch what is lacking. Returns those folders, which may have changed since listed."""
        if not (lacking := self.lacks(listing)):
            return set()
        with self._lock:
            first = self._watches[0] if self._watches else None
        wanted = self._wanted(listing)
        outside = {folder for folder in listing.rule_folders() if os.access(folder, os.R_OK)}
        try:
            watch = Watch(wanted - first.folders if first else wanted | outside)
        except (OSError, RuntimeError, UnicodeError) as error:
            self._misses += 1
            if isinstance(error, FileNotFoundError | PermissionError) and self._misses < MAX_MISSES:
                return {""}
            self.close()
            self.problem, self._next_try = str(error), time.monotonic() + RETRY_SECONDS
            return set()
        with self._lock:
            self._unreported = self._drain()
            if not first or self._watches:  # else the first was lost meanwhile, and all starts over
                self._watches[1:] = [watch]
            self.problem, self._misses = "", 0
        tops = (path for path in lacking if path.rpartition("/")[0] not in lacking)
        return {path[len(self._root) + 1 :] for path in tops}

    def changes(self) -> set[str]:
        with self._lock:
            return self._drain()

    def close(self) -> None:
        with self._lock:
            self._watches.clear()

    def _wanted(self, listing: Listing) -> set[str]:
        return {f"{self._root}/{path}" if path else self._root for path in listing.folders}

    def _drain(self) -> set[str]:
        changed, self._unreported = self._unreported, set()
        with suppress(RuntimeError):
            reported = set().union(*(watch.changes() for watch in self._watches))
            if len(reported) < FLOOD_PATHS:
                return changed | self._relative(reported) if reported else changed
        self._watches.clear()
        return {""}

    def _relative(self, reported: set[str]) -> set[str]:
        changed = set()
        for path in reported:
            folder, _, name = path.rpartition("/")
            if path == self._root or path.endswith("/info/exclude"):
                changed.add("")
            elif not path.startswith(f"{self._root}/"):
                changed.update([""] if name in ALL_FILES else [])
            elif any(folder in watch.folders for watch in self._watches):
                changed.add(path[len(self._root) + 1 :])
        for watch in self._watches:
            # A watch follows the folder that it was set on, not one that takes its name.
            if replaced := tuple(f"{path}/" for path in reported & watch.folders):
                watch.folders = {f for f in watch.folders if not f"{f}/".startswith(replaced)}
        return changed
