"""One loaded work tree: what has changed in it, and the job that takes that into its index."""

import math
import os
import threading
import time
import weakref
from collections.abc import Callable, Collection, Set
from contextlib import suppress
from functools import partial
from pathlib import Path

from foreword.code.disk import files
from foreword.code.disk.listing import EVERYTHING, Listing, Rules
from foreword.code.disk.watcher import Watcher
from foreword.code.index.plan import make_plan
from foreword.code.index.snapshot import Snapshot
from foreword.code.index.store import TreeFolder, TreeVersion
from foreword.code.index.updater import Updater
from foreword.core.log import describe
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler
from foreword.search.folder import open_searcher
from foreword.text.cutting import valid

# Some changes make no event: git's global ignore file, or another machine's edits to a share.
RESWEEP_SECONDS = 300
# A smaller tree is walked in a tenth of a second, so its saved listing is not used.
FILES_TO_RESUME = 10_000
REESTIMATE_SECONDS = 0.25
# Setting a large tree's watches holds the interpreter, so those who waited get a start on it.
HEAD_START_SECONDS = 0.02

OnIndexed = Callable[[Request, Snapshot], object]


def job_name(root: Path) -> str:
    return valid(f"index of {root}")


class Tree:
    """Each request for a sync gets a number, and a caller waits until its own has been served."""

    def __init__(
        self,
        scheduler: Scheduler,
        on_indexed: OnIndexed,
        request: Request,
        root: Path,
        rules: Rules,
    ) -> None:
        self.root = root
        self.store = TreeFolder(request.home, root, rules)
        self.updater = Updater(self.store)
        self.watcher = Watcher(str(root))
        self.snapshot: Snapshot | None = None
        self.failure = ""
        self.last_used = time.monotonic()
        self._scheduler = scheduler
        self._on_indexed = on_indexed
        self._request = request
        self._rules = rules
        self._listing = Listing(root, rules)
        self._state = threading.Condition()
        self._changed: set[str] = set()
        self._requested = self._served = 0
        self._is_syncing = False
        self._swept_at = self._failed_at = -math.inf
        self._published: Path | None = None  # the snapshot's version, unless that is outdated
        self._inode = 0

    @property
    def is_behind(self) -> bool:
        return self._served < self._requested

    @property
    def may_be_stale(self) -> bool:
        """Whether only a sweep can tell that it is current."""
        return bool(self.failure) or not (self.watcher.is_working or self.is_behind)

    def use(self, request: Request, rules: Rules, sweep: bool) -> None:
        """Start on whatever has changed, under this caller's settings."""
        self._request, self.last_used = request, time.monotonic()
        if self._was_replaced() or sweep or rules != self._rules or self._is_sweep_due():
            self._rules = rules
            self.schedule(EVERYTHING)
        elif not self._requested:
            self.schedule()
        if self.snapshot and self._is_damaged():
            self.snapshot = None
            self.schedule()
        self.poll()

    def poll(self) -> None:
        # Under the lock, so that nobody finds the watcher drained and no sync scheduled.
        with self._state:
            reported = () if self.failure else self.watcher.changes()
            if paths := [path for path in reported if self._listing.matters(path)]:
                self.schedule(paths)

    def resweep(self) -> None:
        is_due = time.monotonic() - self._swept_at > RESWEEP_SECONDS
        if is_due and not self.is_behind and not self.failure:
            self.schedule(EVERYTHING)

    def close_searcher(self) -> None:
        with self._state:
            if self.snapshot and self._published and not self.is_behind:
                self.snapshot.close()

    def schedule(self, changed: Collection[str] = ()) -> None:
        with self._state:
            self._changed.update(changed)
            self._requested += 1
            self.failure = ""
            self._scheduler.soon(job_name(self.root), self._run)

    def wait(self, deadline: float) -> bool:
        """Whether the index has caught up with all that was scheduled before this call."""
        if not self._scheduler.enabled and self.is_behind:
            self._run()
        with self._state:
            wanted = self._requested
            while self._served < wanted:
                seconds = deadline - time.monotonic()
                if seconds <= self.updater.seconds_left() / 2:  # no use waiting for nothing
                    return False
                self._state.wait(min(seconds, REESTIMATE_SECONDS))
        return True

    def _run(self) -> None:
        with self._state:
            changed, self._changed, number = self._changed, set(), self._requested
            self._is_syncing = True
        try:
            self._sync(changed)
        except BaseException as error:
            self.failure, self._failed_at = describe(error), time.monotonic()
            self._changed.update(EVERYTHING)  # for the next try
            raise
        else:
            self.failure = ""
        finally:
            with self._state:
                self._served, self._is_syncing = number, False
                self._state.notify_all()

    def _sync(self, changed: set[str]) -> None:
        if self.snapshot:
            with suppress(ValueError):  # a damaged index is replaced below
                self.snapshot.open()  # while its files exist, for those who still hold it
            if not changed and not self.watcher.is_working:
                time.sleep(HEAD_START_SECONDS)
                self._scheduler.checkpoint()
        base = self._relist(changed)
        touched = self._listing.take_touched()
        among = touched if base and base is self.updater.current else None
        known = base.manifest.files if base else {}
        plan = make_plan(self.root, known, self._listing.stamps, changed, among)
        if base and not plan.is_empty and not (self.snapshot and plan.is_small):
            self._publish_outdated(base, plan.gone)
        workers = self._request.settings.index_workers
        version = self.updater.update(self._listing, base, plan, workers, self._watch_during_build)
        if self.snapshot is None or version.folder != self._published:
            self._publish(version)
        if self._scheduler.enabled and self.watcher.lacks(self._listing):
            self.schedule()

    def _relist(self, changed: set[str]) -> TreeVersion | None:
        """Bring the listing up to date, and return the version to compare it with."""
        if self._listing.rules != self._rules:
            self._listing = Listing(self.root, self._rules)
        paths = changed | self._watch()
        if not self._listing.folders and "" not in paths:
            paths |= self._resume()
        if "" in paths:
            self._swept_at = time.monotonic()
        self._listing.look_at(paths)
        return self.updater.base(read_all="" in paths)

    def _resume(self) -> Set[str]:
        """What has changed since the tree was last loaded. A sweep follows, once it is watched."""
        stored = self.store.find(read_all=False)
        if not stored or not self.store.owns(stored):
            return EVERYTHING
        self.updater.current, known = stored, stored.manifest.files
        if len(known) < FILES_TO_RESUME:
            return EVERYTHING
        return self._listing.resume(stored.manifest.listing, known)

    def _publish(self, version: TreeVersion) -> None:
        recheck = weakref.WeakMethod(self._recheck)  # so that unloading frees the index at once
        self._published = version.folder
        self.snapshot = self._open(version, lambda path: (call := recheck()) and call(path))
        self.store.mark_used()
        self._on_indexed(self._request, self.snapshot)

    def _publish_outdated(self, base: TreeVersion, gone: list[str]) -> None:
        """The old index serves until the new is whole, for the files that it is right about."""
        with suppress(ValueError):  # a sibling's version can go at any moment
            self.snapshot, self._published = self._open(base, lambda path: None, gone), None

    def _open(
        self, version: TreeVersion, on_stale: Callable[[str], object], gone: Collection[str] = ()
    ) -> Snapshot:
        digests = files.indexed(version.manifest.files)
        digests |= {path: b"" for path in gone if path in digests}  # which no content matches
        searcher = partial(open_searcher, version.folder)
        snapshot = Snapshot(self.root, searcher, digests, self.store.derived, on_stale)
        snapshot.open()
        return snapshot

    def _recheck(self, path: str) -> None:
        """A file was not as indexed. If no sync is under way, other changes may be missed too."""
        if not self.failure:
            self.schedule([path] if self.is_behind else [path, *EVERYTHING])

    def _watch(self) -> set[str]:
        """Returns the folders that were not watched until now."""
        return self.watcher.cover(self._listing) if self._scheduler.enabled else set()

    def _watch_during_build(self) -> None:
        if self._watch() and (missed := self._listing.changes()):
            self.schedule(missed)

    def _is_sweep_due(self) -> bool:
        now, settings = time.monotonic(), self._request.settings
        if self.failure:
            return now - self._failed_at >= settings.lock_ttl_ms / 1000
        is_unwatched = self._requested > 0 and self.may_be_stale
        return is_unwatched and now - self._swept_at >= settings.cooldown_ms / 1000

    def _is_damaged(self) -> bool:
        with self._state:  # a sync removes the version that it supersedes
            version = None if self._is_syncing else self.updater.current
            return version is not None and not version.is_untouched()

    def _was_replaced(self) -> bool:
        """As when a folder above it is moved away, and the project cloned afresh."""
        earlier, self._inode = self._inode, os.stat(self.root).st_ino
        if replaced := earlier not in (0, self._inode):
            self.watcher.close()
        return replaced
