"""Beads: keeping its cache fresh, searching it, and its health."""

import re
from typing import TypedDict

from foreword.beads import bd, discovery
from foreword.beads.cache import IssueCache, area
from foreword.beads.trust import Untrusted
from foreword.core.events import Event, Kind
from foreword.core.health import Check, Status
from foreword.core.log import Log
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.text.plurals import counted

# How old a refresh may be before each of these events asks for another.
_REFRESH_AFTER_SECONDS = {Kind.START: 2, Kind.PROMPT: 120, Kind.COMPACTING: 0, Kind.TOOL: 0}
_USES_BD = re.compile(r"(?<![\w.-])bd [a-z-]")


class Found(TypedDict):
    results: list[list[str]]
    problem: str  # why only the cache was searched


class Tracker:
    def __init__(self, log: Log, cache: IssueCache) -> None:
        self._log = log
        self._cache = cache

    def on_event(self, request: Request, event: Event) -> None:
        if event.kind is Kind.TOOL and not _uses_beads(event):
            return
        if not (workspace := discovery.find(request)):
            return
        if event.kind in _REFRESH_AFTER_SECONDS and request.settings.restore:
            seconds = _REFRESH_AFTER_SECONDS[event.kind]
            self._cache.refresh(request, workspace, unless_within=seconds)

    def search(self, request: Request, query: str, limit: int) -> Found:
        from foreword.beads.search import search

        if not (workspace := discovery.find(request)):
            raise ForewordError(
                "there is no Beads workspace here, or beads.enabled is off; set BEADS_DIR, or"
                " search earlier sessions with `foreword history search`"
            )
        try:
            (issues, memories), problem = bd.Bd(request, workspace).export(), ""
        except ForewordError as error:
            # In a sandbox, bd can neither take its lock nor reach its server.
            cached = self._cache.cached(workspace)
            issues, memories, problem = cached.issues if cached else [], {}, str(error)
        results = search(issues, memories, query, limit, request.redact)
        return Found(results=results, problem=problem)

    def status(self, request: Request) -> Status:
        if not (workspace := discovery.find(request)):
            return {"summary": "", "workspace": None}
        known = self._cache.cached(workspace)
        traces = request.settings.beads.traces
        state = counted(len(known.issues), "open issue") if known else "not read yet"
        return {
            "summary": f"{workspace}: {state}{'; sessions are copied there' if traces else ''}",
            "workspace": str(workspace),
            "open_issues": len(known.issues) if known else None,
            "read_at": known.taken if known else None,
            "traces": traces,
        }

    def checks(self, request: Request) -> list[Check]:
        """Only reads from the workspace."""
        if not (workspace := discovery.find(request)):
            return []
        try:
            bd.Bd(request, workspace).issues("list", "-n", "1")
        except ForewordError as error:
            if isinstance(error, Untrusted):
                return [Check("Beads", "note", error.cause, error.cure)]
            return [Check.fault("Beads", error)]
        self._log.clear(area(workspace))
        return [Check("Beads", "ok", f"`bd list` works in {workspace}")]


def _uses_beads(event: Event) -> bool:
    tool = event.tool
    return bool(tool and ("beads" in tool.name or _USES_BD.search(tool.input, 0, 10_000)))
