"""What searches code for the commands: Foreword's own index, or `semble`."""

import math
import time
from typing import Protocol

from foreword.code import ranking, report
from foreword.code.index.snapshot import Snapshot
from foreword.code.ranking import Hit
from foreword.code.ranking.sources import SourceLoader
from foreword.code.report import Report
from foreword.code.targets import Target, Targets
from foreword.core.health import Check, Status
from foreword.core.log import Log
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler
from foreword.errors import ForewordError


class Engine(Protocol):
    def search(self, request: Request, target: Target, query: str, top_k: int) -> list[Hit]: ...
    def index(self, request: Request, target: Target) -> Report: ...
    def warm_up(self, request: Request, target: Target) -> None: ...
    def status(self, request: Request) -> Status: ...
    def checks(self, request: Request) -> list[Check]: ...


class IndexEngine:
    def __init__(
        self, log: Log, scheduler: Scheduler, targets: Targets, loader: SourceLoader
    ) -> None:
        self._log = log
        self._scheduler = scheduler
        self._targets = targets
        self._loader = loader

    def search(self, request: Request, target: Target, query: str, top_k: int) -> list[Hit]:
        return ranking.search(self._loader, request, self.snapshot(request, target), query, top_k)

    def related(
        self, request: Request, snapshot: Snapshot, path: str, line: int, top_k: int
    ) -> list[Hit]:
        return ranking.related(self._loader, request, snapshot, path, line, top_k)

    def index(self, request: Request, target: Target) -> Report:
        self.snapshot(request, target, sweep=True)
        return self._report(request, target)

    def warm_up(self, request: Request, target: Target) -> None:
        started = time.monotonic()
        if (tree := self._targets.start(request, target)) and request.settings.debug:
            tree.wait(started + request.settings.bootstrap_timeout / 1000)
            elapsed = time.monotonic() - started
            self._log.debug(request, "warmup_done", path=target.name, elapsed=elapsed)

    def status(self, request: Request) -> Status:
        reports = [self._report(request, target) for target in self._targets.configured(request)]
        is_named = bool(request.settings.search_paths)
        summaries = (f"{r.path}: {r.summary}" if is_named else r.summary for r in reports)
        return {
            "summary": "; ".join(summaries),
            "engine": "foreword",
            "targets": reports,
            "loaded": self._targets.trees.count(),
        }

    def checks(self, request: Request) -> list[Check]:
        return [_check(self._report(request, one)) for one in self._targets.configured(request)]

    def snapshot(self, request: Request, target: Target, sweep: bool = False) -> Snapshot:
        """A command sits out no cooldown, and tries a failed build again at once."""
        loaded = self._targets.trees.loaded(target.root)
        tree = self._targets.start(request, target, sweep or bool(loaded and loaded.may_be_stale))
        snapshot, note = self._targets.finish(request, target, tree, math.inf)
        if snapshot is None or note:
            raise ForewordError(f"{target.name} {note}; fix that, then run `foreword index`")
        return snapshot

    def _report(self, request: Request, target: Target) -> Report:
        trees = self._targets.trees
        return report.of(self._log, self._scheduler, trees, self._loader, request, target)


def _check(found: Report) -> Check:
    detail = f"{found.path}: {found.summary}"
    if found.state == "failed":
        return Check("code", "fault", detail, "fix the cause, then run `foreword index`")
    if found.state == "partial":
        return Check("code", "note", detail, "leave folders out with a .forewordignore file")
    return Check("code", "ok" if found.state == "ready" else "note", detail)
