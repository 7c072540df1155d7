"""One loaded work tree: what has changed in it, and the job that takes that into its index."""

import math
import os
import threading
import time
import weakref
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from foreword.code import ranking
from foreword.code.disk import files
from foreword.code.disk.listing import Listing, Rules
from foreword.code.disk.watcher import Watcher
from foreword.code.index import build, segments
from foreword.code.index.snapshot import Snapshot
from foreword.code.index.store import Store
from foreword.code.index.versions import Version, Versions
from foreword.core.log import describe
from foreword.core.request import Request
from foreword.text.cutting import valid

EVERYTHING = ("",)
# Some changes make no sound: git's global ignore file, or another machine's edits to a share.
RESWEEP_SECONDS = 300
RECONSIDER_SECONDS = 0.25
# Setting a large tree's watches holds the interpreter, so those who waited get a start on it.
HEAD_START_SECONDS = 0.02


def job_name(root: Path) -> str:
    return valid(f"index of {root}")


class Tree:
    """Each piece of news gets a number, and a caller waits until the index has taken in its own."""

    def __init__(self, request: Request, root: Path, rules: Rules) -> None:
        self.root = root
        self.job = job_name(root)
        self.versions = Versions(Store(request.runtime.home, root, rules))
        self.watcher = Watcher(str(root))
        self.snapshot: Snapshot | None = None
        self.failure = ""
        self.last_used = time.monotonic()
        self._request = request
        self._rules = rules
        self._listing = Listing(root, rules)
        self._state = threading.Condition()
        self._news: set[str] = set()
        self._told = self._taken = 0
        self._is_syncing = False
        self._swept = self._failed = -math.inf
        self._published: Path | None = None
        self._inode = 0

    @property
    def is_behind(self) -> bool:
        return self._taken < self._told

    @property
    def may_be_stale(self) -> bool:
        """Whether only a sweep can tell that it is current."""
        return bool(self.failure) or not (self.watcher.is_working or self.is_behind)

    def use(self, request: Request, rules: Rules, sweep: bool) -> None:
        """Start on whatever has changed, under this caller's settings."""
        now, settings = time.monotonic(), request.settings
        self._request, self.last_used = request, now
        if self.failure:
            sweep = sweep or now - self._failed >= settings.lock_ttl_ms / 1000
        elif self.may_be_stale:
            sweep = sweep or now - self._swept >= settings.cooldown_ms / 1000
        if self._was_replaced() or sweep or rules != self._rules:
            self._rules = rules
            self.tell(EVERYTHING)
        if self.snapshot and self._is_damaged():
            self.snapshot = None
            self.tell(())
        self.listen()

    def listen(self) -> None:
        # Under the lock, so that nobody finds the watcher drained and the news not yet told.
        with self._state:
            heard = () if self.failure else self.watcher.changes()
            if paths := [path for path in heard if self._listing.matters(path)]:
                self.tell(paths)

    def resweep(self) -> None:
        is_due = time.monotonic() - self._swept > RESWEEP_SECONDS
        if is_due and not self.is_behind and not self.failure:
            self.tell(EVERYTHING)

    def tell(self, paths: Collection[str]) -> None:
        with self._state:
            self._news.update(paths)
            self._told += 1
            self.failure = ""
            self._request.runtime.background.submit(self.job, self._sync)

    def wait(self, deadline: float) -> bool:
        """Whether the index has caught up with all that was told before this call."""
        if not self._request.runtime.is_daemon and self.is_behind:
            self._sync()
        with self._state:
            wanted = self._told
            while self._taken < wanted:
                seconds = deadline - time.monotonic()
                if seconds <= self.versions.seconds_left() / 2:  # no use waiting for nothing
                    return False
                self._state.wait(min(seconds, RECONSIDER_SECONDS))
        return True

    def _sync(self) -> None:
        with self._state:
            news, self._news, told = self._news, set(), self._told
            self._is_syncing = True
        try:
            self._take_in(news)
        except BaseException as error:
            self.failure, self._failed = describe(error), time.monotonic()
            self._news.update(EVERYTHING)  # for the next try
            raise
        else:
            self.failure = ""
        finally:
            with self._state:
                self._taken, self._is_syncing = told, False
                self._state.notify_all()

    def _take_in(self, news: set[str]) -> None:
        if self._listing.rules != self._rules:
            self._listing = Listing(self.root, self._rules)
            news.update(EVERYTHING)
        if self.snapshot and not news and not self.watcher.is_working:
            time.sleep(HEAD_START_SECONDS)
            self._request.runtime.background.checkpoint()
        if "" in news:
            self._swept = time.monotonic()
        self._listing.look_at(news | self._watch())
        base = self.versions.base()
        known = base.manifest.files if base else {}
        touched = self._listing.take_touched()
        among = touched if base and base is self.versions.current else None
        plan = build.plan(self.root, known, self._listing.stamps, news, among)
        if base and not plan.is_empty and not (self.snapshot and plan.is_small):
            self._publish_stopgap(base, plan.gone)
        workers = self._request.settings.index_workers
        version = self.versions.update(self._listing, base, plan, workers, self._watch_during_build)
        if self.snapshot is None or version.folder != self._published:
            self._publish(version)
        if self._request.runtime.is_daemon and self.watcher.lacks(self._listing):
            self.tell(())

    def _publish(self, version: Version) -> None:
        doubt = weakref.WeakMethod(self._doubt)  # so that unloading frees the index at once
        self._published = version.folder
        self.snapshot = self._snapshot_of(version, lambda path: (tell := doubt()) and tell(path))
        self.versions.store.mark_used()
        ranking.on_indexed(self._request, self.snapshot)

    def _publish_stopgap(self, base: Version, outdated: list[str]) -> None:
        """The old index serves until the new is whole, for the files that it is right about."""
        with suppress(OSError, ValueError):  # a sibling's version can go at any moment
            old = self._snapshot_of(base, lambda path: None)
            self._published = None
            unreadable = {path: b"" for path in outdated if path in old.files}
            self.snapshot = replace(old, files={**old.files, **unreadable})

    def _snapshot_of(self, version: Version, on_stale: Callable[[str], object]) -> Snapshot:
        searcher = segments.open_index(version.folder).searcher()
        digests = files.indexed(version.manifest.files)
        return Snapshot(self.root, searcher, digests, self.versions.store.derived, on_stale)

    def _doubt(self, path: str) -> None:
        if not self.failure:
            self.tell([path] if self.is_behind else [path, *EVERYTHING])

    def _watch(self) -> set[str]:
        """Returns the folders that were not watched until now."""
        if not self._request.runtime.is_daemon:
            return set()
        return self.watcher.cover(self._listing)

    def _watch_during_build(self) -> None:
        if folders := self._watch():
            before = dict(self._listing.stamps)
            self._listing.look_at(folders)
            if self._listing.stamps != before:
                self.tell(())

    def _is_damaged(self) -> bool:
        with self._state:  # a sync removes the version that it supersedes
            version = None if self._is_syncing else self.versions.current
            return version is not None and not version.is_intact()

    def _was_replaced(self) -> bool:
        """As when a folder above it is moved away, and the project cloned afresh."""
        earlier, self._inode = self._inode, os.stat(self.root).st_ino
        if replaced := earlier not in (0, self._inode):
            self.watcher.close()
        return replaced
