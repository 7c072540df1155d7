"""Searching and indexing code."""

import math
import os
import time
from typing import TYPE_CHECKING

from msgspec import Struct

from foreword.code import ranking, report, semble, targets
from foreword.code.disk import clones
from foreword.code.index.snapshot import Snapshot
from foreword.code.ranking import Hit
from foreword.code.report import Report
from foreword.code.sync.trees import Trees
from foreword.code.targets import Target
from foreword.core.events import Event, Kind
from foreword.core.health import Check
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.service.operations import operation

if TYPE_CHECKING:
    from foreword.code.ranking.track_record import TrackRecords

MAX_TOP_K = 1000


class Result(Struct):
    file_path: str  # from `root`
    start_line: int
    end_line: int
    score: float
    content: str
    symbol: str
    root: str  # the folder or URL
    is_weak: bool  # nothing matches well, and this is merely among the nearest


@operation
def search(
    request: Request, query: str, paths: tuple[str, ...] = (), top_k: int = 5
) -> list[Result]:
    """In these folders and git URLs; with none, in what a prompt here would search."""
    if not query.strip():
        raise ForewordError("the query is empty; say what to search for")
    _check_top_k(top_k)
    query, results = query[: request.settings.max_query_chars], []
    for target in _prepared(request, paths):
        if request.settings.engine == "semble":
            hits = semble.ask(request, target, query, top_k, _semble_deadline(request))
        else:
            hits = ranking.search(request, _snapshot(request, target), query, top_k)
        results += _results(request, target, hits)
    return sorted(results, key=lambda result: -result.score)[:top_k]


@operation
def related(
    request: Request, file_path: str, line: int, paths: tuple[str, ...] = (), top_k: int = 5
) -> list[Result]:
    """Code like that at a line of a file, whose path is absolute or from a target's root."""
    _check_top_k(top_k)
    for target in _prepared(request, paths):
        snapshot = _snapshot(request, target)
        for base in target.root, request.folder:
            path = os.path.relpath(os.path.realpath(base / file_path), target.root)
            if path in snapshot.files:
                hits = ranking.related(request, snapshot, path, line, top_k)
                return _results(request, target, hits)
    raise ForewordError(f"{file_path} is not in the index; give a path that a search returned")


@operation
def index(request: Request, paths: tuple[str, ...] = ()) -> list[Report]:
    """Returns when all of the code can be searched."""
    reports = []
    for target in _prepared(request, paths, refetch=True):
        if request.settings.engine == "semble":
            semble.ask(request, target, "main", 1, _semble_deadline(request))
            reports.append(Report(target.name, "ready", "ready in Semble"))
        else:
            _snapshot(request, target, sweep=True)
            reports.append(report.of(request, target))
    return reports


@operation
def progress(request: Request, paths: tuple[str, ...] = ()) -> tuple[int, int]:
    """Files done and in all, of the builds that are under way."""
    trees = [request.runtime.get(Trees).loaded(target.root) for target in _chosen(request, paths)]
    counts = [tree.updater.progress() for tree in trees if tree]
    return sum(done for done, _ in counts), sum(total for _, total in counts)


def on_start(request: Request) -> None:
    request.runtime.get(Trees)  # its upkeep prunes the stored indexes


def on_event(request: Request, event: Event) -> None:
    settings = request.settings
    if not settings.code_recall:
        return
    _track_records(request).observe(request, event)
    if event.kind not in (Kind.START, Kind.TOOL, Kind.ANSWER):
        return
    if event.kind is not Kind.START:
        request.runtime.get(Trees).expect_edits(request.workspace.root)
    elif not settings.bootstrap_enabled:
        request.debug("skip", reason="bootstrap disabled")
    else:
        name = f"warm-up of {request.workspace.root}"
        request.runtime.background.submit(name, lambda: _warm_up(request))


def on_messages(request: Request) -> None:
    _track_records(request).refresh_all()


def status(request: Request) -> dict[str, object]:
    if request.settings.engine == "semble":
        program = semble.program(request)
        missing = f"nothing, since Semble was not found at {request.settings.semble_path}"
        return {"summary": f"searched with {program or missing}", "engine": "semble"}
    reports = [report.of(request, target) for target in targets.configured(request)]
    is_named = bool(request.settings.search_paths)
    return {
        "summary": "; ".join(f"{r.path}: {r.summary}" if is_named else r.summary for r in reports),
        "engine": "foreword",
        "targets": reports,
        "loaded": request.runtime.get(Trees).count(),
    }


def checks(request: Request) -> list[Check]:
    if request.settings.engine == "semble":
        if program := semble.program(request):
            return [Check("code", "ok", f"searched with {program}")]
        cure = 'install Semble, set semblePath, or set "engine": "foreword"'
        return [Check("code", "fault", "Semble was not found, so no code is recalled", cure)]
    return [_check(report.of(request, target)) for target in targets.configured(request)]


def _track_records(request: Request) -> "TrackRecords":
    # Imported here so that a first build need not wait for SQLAlchemy to load.
    from foreword.code.ranking.track_record import TrackRecords

    return request.runtime.get(TrackRecords)


def _check(found: Report) -> Check:
    detail = f"{found.path}: {found.summary}"
    if found.state == "failed":
        return Check("code", "fault", detail, "fix the cause, then run `foreword index`")
    if found.state == "partial":
        return Check("code", "note", detail, "leave folders out with a .forewordignore file")
    return Check("code", "ok" if found.state == "ready" else "note", detail)


def _warm_up(request: Request) -> None:
    started = time.monotonic()
    for target in targets.configured(request):
        if request.settings.engine == "semble":
            semble.warm_up(request, target)
        elif (tree := targets.start(request, target)) and request.settings.debug:
            tree.wait(started + request.settings.bootstrap_timeout / 1000)
            request.debug("warmup_done", path=target.name, elapsed=time.monotonic() - started)


def _chosen(request: Request, paths: tuple[str, ...]) -> list[Target]:
    return targets.named(request, paths) if paths else targets.configured(request)


def _prepared(request: Request, paths: tuple[str, ...], refetch: bool = False) -> list[Target]:
    """The targets, each on the disk. A command fails on one that a prompt would pass over."""
    chosen = _chosen(request, paths)
    usable = [target for target in chosen if not target.refusal]
    for target in chosen:
        if target.refusal and (paths or not usable):
            raise ForewordError(
                f"{target.name} is not indexed: {target.refusal}; name a project's folder"
            )
    for target in usable:
        if not (target.lacks_clone or (target.url and refetch)):
            continue
        if request.runtime.read_only:
            raise ForewordError(f"{target.name} is not cloned; run `foreword index` on it first")
        request.runtime.get(clones.Clones).fetch(request, target.url, force=True)
        request.runtime.log.clear(clones.job_name(target.url))
    return usable


def _snapshot(request: Request, target: Target, sweep: bool = False) -> Snapshot:
    """A command sits out no cooldown, and tries a failed build again at once."""
    loaded = request.runtime.get(Trees).loaded(target.root)
    tree = targets.start(request, target, sweep or bool(loaded and loaded.may_be_stale))
    snapshot, note = targets.finish(request, target, tree, math.inf)
    if snapshot is None or note:
        raise ForewordError(f"{target.name} {note}; fix that, then run `foreword index`")
    return snapshot


def _check_top_k(top_k: int) -> None:
    if not 1 <= top_k <= MAX_TOP_K:
        raise ForewordError(f"top-k is {top_k}; give a number from 1 to {MAX_TOP_K}")


def _results(request: Request, target: Target, hits: list[Hit]) -> list[Result]:
    return [
        Result(
            hit.path,
            *hit.lines,
            score=hit.score,
            content=request.redact(hit.text),
            symbol=request.redact(hit.symbol),
            root=target.name,
            is_weak=hit.is_weak,
        )
        for hit in hits
    ]


def _semble_deadline(request: Request) -> float:
    return time.monotonic() + request.settings.bootstrap_timeout / 1000
