"""Beads: keeping its cache fresh, searching it, and its health."""

import re
from typing import TYPE_CHECKING

from foreword.beads import bd, discovery, snapshots
from foreword.beads.snapshots import Snapshots
from foreword.beads.trust import Untrusted
from foreword.core.events import Event, Kind
from foreword.core.health import Check, Status
from foreword.core.log import Log
from foreword.core.request import Request
from foreword.errors import ForewordError

if TYPE_CHECKING:
    from foreword.beads.search import Found

# How old a refresh may be before each of these events asks for another.
_REFRESH_AFTER_SECONDS = {Kind.START: 2, Kind.PROMPT: 120, Kind.COMPACTING: 0, Kind.TOOL: 0}
_USES_BD = re.compile(r"(?<![\w.-])bd [a-z-]")


class Tracker:
    def __init__(self, log: Log, snapshots: Snapshots) -> None:
        self._log = log
        self._snapshots = snapshots

    def on_event(self, request: Request, event: Event) -> None:
        if event.kind is Kind.TOOL and not _uses_beads(event):
            return
        if not (workspace := discovery.find(request)):
            return
        if event.kind in _REFRESH_AFTER_SECONDS and request.settings.restore:
            seconds = _REFRESH_AFTER_SECONDS[event.kind]
            self._snapshots.refresh(request, workspace, unless_within=seconds)

    def search(self, request: Request, query: str, limit: int) -> "Found":
        from foreword.beads.search import search

        if not (workspace := discovery.find(request)):
            raise ForewordError(
                "there is no Beads workspace here, or beads.enabled is off; set BEADS_DIR, or"
                " search earlier sessions with `foreword history search`"
            )
        return search(self._snapshots, request, workspace, query, limit)

    def status(self, request: Request) -> Status:
        if not (workspace := discovery.find(request)):
            return {"summary": "", "workspace": None}
        snapshot = self._snapshots.cached(workspace)
        traces = request.settings.beads.traces
        state = f"{len(snapshot.issues)} open issues" if snapshot else "not read yet"
        return {
            "summary": f"{workspace}: {state}{'; traces are copied there' if traces else ''}",
            "workspace": str(workspace),
            "open_issues": len(snapshot.issues) if snapshot else None,
            "read_at": snapshot.taken if snapshot else None,
            "traces": traces,
        }

    def checks(self, request: Request) -> list[Check]:
        """Only reads from the workspace."""
        if not (workspace := discovery.find(request)):
            return []
        try:
            bd.Bd(request, workspace).issues("list", "-n", "1")
        except ForewordError as error:
            return [
                Check(
                    "Beads",
                    "note" if isinstance(error, Untrusted) else "fault",
                    error.cause,
                    error.cure,
                )
            ]
        self._log.clear(snapshots.area(workspace))
        return [Check("Beads", "ok", f"`bd list` works in {workspace}")]


def _uses_beads(event: Event) -> bool:
    tool = event.tool
    return bool(tool and ("beads" in tool.name or _USES_BD.search(tool.input, 0, 10_000)))
