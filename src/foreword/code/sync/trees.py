"""The work trees that are loaded, and when each is unloaded."""

import math
import shutil
import threading
import time
from pathlib import Path

from foreword.code.disk import clones
from foreword.code.disk.listing import Rules
from foreword.code.index import store
from foreword.code.sync.tree import OnIndexed, Tree, job_name
from foreword.core.log import Log
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler

MAX_LOADED = 16
# While someone works in a tree, its edits are indexed before the next prompt asks. Later they
# wait for a prompt or for upkeep, so that an idle daemon does nothing.
POLL_SECONDS = 0.06
ACTIVE_SECONDS = 5
PRUNE_SECONDS = 60


class Trees:
    def __init__(self, home: Path, log: Log, scheduler: Scheduler, on_indexed: OnIndexed) -> None:
        self._home = home
        self._log = log
        self._scheduler = scheduler
        self._on_indexed = on_indexed
        self._lock = threading.Lock()
        self._loaded: dict[Path, Tree] = {}
        self._unload_after = float("inf")
        self._next_pruning = 0.0
        self._is_polling = False

    def loaded(self, root: Path) -> Tree | None:
        return self._loaded.get(root)

    def count(self) -> int:
        return len(self._loaded)

    def use(self, request: Request, root: Path, rules: Rules, sweep: bool = False) -> Tree:
        """The tree, loaded if need be, and already at work on what has changed."""
        with self._lock:
            tree = self._loaded.pop(root, None) or Tree(
                self._scheduler, self._on_indexed, request, root, rules
            )
            self._loaded[root] = tree  # the least recently used come first
            self._unload_after = request.daemon_settings.idle_seconds / 2
            tree.use(request, rules, sweep)
            self._unload_surplus()
            self._start_polling()
        return tree

    def expect_edits(self, root: Path) -> None:
        """An agent is at work there."""
        with self._lock:
            if tree := self._loaded.get(root):
                tree.last_used = time.monotonic()
                tree.resweep()
                self._start_polling()

    def maintain(self) -> None:
        now = time.monotonic()
        with self._lock:
            self._unload_surplus()
            self._close_inactive()
            for tree in self._up_to_date():
                if not tree.root.is_dir():
                    self._unload(tree)
                    self._log.clear(job_name(tree.root))
                    self._next_pruning = now
                elif now - tree.last_used > self._unload_after:
                    self._unload(tree)
        for tree in list(self._loaded.values()):
            tree.poll()
        if now >= self._next_pruning:
            self.prune()

    def prune(self) -> None:
        self._next_pruning = time.monotonic() + PRUNE_SECONDS
        clones.prune(self._home)
        for folder in store.unwanted(self._home):
            with self._lock:
                if all(tree.store.folder != folder for tree in self._loaded.values()):
                    shutil.rmtree(folder, ignore_errors=True)

    def _start_polling(self) -> None:
        if not self._is_polling:
            self._is_polling = True
            self._scheduler.every(POLL_SECONDS, "polling of work trees", self._poll_active)

    def _poll_active(self) -> float:
        with self._lock:
            active = self._close_inactive()
            self._is_polling = bool(active)
        for tree in active:
            tree.poll()
        return POLL_SECONDS if active else math.inf

    def _close_inactive(self) -> list[Tree]:
        """Returns the others."""
        since, active = time.monotonic() - ACTIVE_SECONDS, []
        for tree in self._loaded.values():
            if tree.last_used > since:
                active.append(tree)
            else:
                tree.close_searcher()
        return active

    def _up_to_date(self) -> list[Tree]:
        return [tree for tree in self._loaded.values() if not tree.is_behind]

    def _unload_surplus(self) -> None:
        if (surplus := len(self._loaded) - MAX_LOADED) > 0:
            for tree in self._up_to_date()[:surplus]:
                self._unload(tree)

    def _unload(self, tree: Tree) -> None:
        del self._loaded[tree.root]
        tree.store.mark_used()
        tree.watcher.close()
