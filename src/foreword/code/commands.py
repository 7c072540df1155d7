"""Searching and indexing code."""

import os
from typing import TypedDict

from msgspec import to_builtins

from foreword.code.disk import clones
from foreword.code.engines import Engine
from foreword.code.engines.builtin import BuiltinEngine, passage_at
from foreword.code.ranking.ranker import Hit
from foreword.code.targets import Target, Targets
from foreword.core.events import Event, Kind
from foreword.core.log import Log
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler
from foreword.errors import ForewordError

MAX_TOP_K = 1000


class Indexed(TypedDict):
    """The fields of `report.Report` that a command prints."""

    path: str
    summary: str


class Result(TypedDict):
    file_path: str  # from `root`
    start_line: int
    end_line: int
    score: float
    content: str
    symbol: str
    root: str  # the folder or URL
    is_weak: bool  # nothing matches well, and this is merely among the nearest


class Code:
    def __init__(
        self,
        log: Log,
        scheduler: Scheduler,
        targets: Targets,
        builtin: BuiltinEngine,
        semble: Engine,
    ) -> None:
        self._log = log
        self._scheduler = scheduler
        self._targets = targets
        self._builtin = builtin
        self._semble = semble

    def engine(self, request: Request) -> Engine:
        return self._semble if request.settings.engine == "semble" else self._builtin

    def _warm_up(self, request: Request) -> None:
        for target in self._targets.configured(request):
            self.engine(request).warm_up(request, target)

    def search(
        self, request: Request, query: str, paths: tuple[str, ...] = (), top_k: int = 5
    ) -> list[Result]:
        """In these folders and git URLs; with none, in what a prompt here would search."""
        if not query.strip():
            raise ForewordError("the query is empty; say what to search for")
        _check_top_k(top_k)
        query, results = query[: request.settings.max_query_chars], []
        for target in self._prepared(request, paths):
            hits = self.engine(request).search(request, target, query, top_k)
            results += _results(request, target, hits)
        return sorted(results, key=lambda result: -result["score"])[:top_k]

    def related(
        self,
        request: Request,
        file_path: str,
        line: int,
        paths: tuple[str, ...] = (),
        top_k: int = 5,
    ) -> list[Result]:
        """Code like that at a line of a file, whose path is absolute or from a target's root."""
        _check_top_k(top_k)
        for target in self._prepared(request, paths):
            snapshot = self._builtin.snapshot(request, target)
            for base in target.root, request.folder:
                path = os.path.relpath(os.path.realpath(base / file_path), target.root)
                if path in snapshot.files:
                    query = passage_at(snapshot, path, line)[: request.settings.max_query_chars]
                    hits = self._builtin.search_in(request, snapshot, query, top_k, but=path)
                    return _results(request, target, hits)
        raise ForewordError(f"{file_path} is not in the index; give a path that a search returned")

    def index(self, request: Request, paths: tuple[str, ...] = ()) -> list[Indexed]:
        """Returns when all of the code can be searched."""
        engine, chosen = self.engine(request), self._prepared(request, paths, refetch=True)
        return [to_builtins(engine.index(request, target)) for target in chosen]

    def progress(self, request: Request, paths: tuple[str, ...] = ()) -> tuple[int, int]:
        """Files done and in all, of the builds that are under way."""
        trees = [self._targets.trees.loaded(target.root) for target in self._chosen(request, paths)]
        counts = [tree.updater.progress() for tree in trees if tree]
        return sum(done for done, _ in counts), sum(total for _, total in counts)

    def on_event(self, request: Request, event: Event) -> None:
        if event.kind in (Kind.TOOL, Kind.ANSWER):
            self._targets.trees.expect_edits(request.workspace.root)
        elif event.kind is Kind.START and request.settings.bootstrap_enabled:
            name = f"warm-up of {request.workspace.root}"
            self._scheduler.soon(name, lambda: self._warm_up(request))
        elif event.kind is Kind.START:
            self._log.debug(request, "skip", reason="bootstrap disabled")

    def _chosen(self, request: Request, paths: tuple[str, ...]) -> list[Target]:
        return self._targets.named(request, paths) if paths else self._targets.configured(request)

    def _prepared(
        self, request: Request, paths: tuple[str, ...], refetch: bool = False
    ) -> list[Target]:
        """The targets, each on the disk. A command fails on one that a prompt would pass over."""
        chosen = self._chosen(request, paths)
        usable = [target for target in chosen if not target.refusal]
        for target in chosen:
            if target.refusal and (paths or not usable):
                raise ForewordError(
                    f"{target.name} is not indexed: {target.refusal}; name a project's folder"
                )
        for target in usable:
            if not (target.lacks_clone or (target.url and refetch)):
                continue
            if self._targets.read_only:
                raise ForewordError(
                    f"{target.name} is not cloned; run `foreword index` on it first"
                )
            self._targets.clones.fetch(request, target.url, force=True)
            self._log.clear(clones.job_name(target.url))
        return usable


def _check_top_k(top_k: int) -> None:
    if not 1 <= top_k <= MAX_TOP_K:
        raise ForewordError(f"ask for 1 to {MAX_TOP_K} results, not {top_k}")


def _results(request: Request, target: Target, hits: list[Hit]) -> list[Result]:
    return [
        Result(
            file_path=hit.path,
            start_line=hit.lines[0],
            end_line=hit.lines[1],
            score=hit.score,
            content=request.redact(hit.text),
            symbol=request.redact(hit.symbol),
            root=target.name,
            is_weak=hit.is_weak,
        )
        for hit in hits
    ]
