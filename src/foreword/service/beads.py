"""Beads: keeping its cache fresh, mirroring traces, searching it, and its health."""

import re

from foreword.beads import bd, discovery, snapshots
from foreword.beads.snapshots import Snapshots
from foreword.beads.trust import Untrusted
from foreword.core.events import Event, Kind
from foreword.core.health import Check
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.service.operations import operation

# How old a refresh may be before each of these events asks for another.
_REFRESH_AFTER_SECONDS = {Kind.START: 2, Kind.PROMPT: 120, Kind.COMPACTING: 0, Kind.TOOL: 0}
_ENDS_A_BATCH = (Kind.START, Kind.ANSWER, Kind.INTERRUPT, Kind.COMPACTING, Kind.END)
_USES_BD = re.compile(r"(?<![\w.-])bd [a-z-]")


def on_start(request: Request) -> None:
    """Nothing: `bd` needs a caller's environment, so unfinished traces wait for the next hook."""


def on_event(request: Request, event: Event) -> None:
    if event.kind is Kind.TOOL and not _uses_beads(event):
        return
    if not (workspace := discovery.find(request)):
        return
    if event.kind in _REFRESH_AFTER_SECONDS and request.settings.restore:
        seconds = _REFRESH_AFTER_SECONDS[event.kind]
        request.runtime.get(Snapshots).refresh(request, workspace, unless_within=seconds)
    if event.kind in _ENDS_A_BATCH and request.settings.beads.traces:
        from foreword.beads.mirror import Mirror

        request.runtime.get(Mirror).on_hook(request, workspace, event)


def _uses_beads(event: Event) -> bool:
    tool = event.tool
    return bool(tool and ("beads" in tool.name or _USES_BD.search(tool.input, 0, 10_000)))


@operation
def search(request: Request, query: str, limit: int) -> object:
    from foreword.beads.search import search

    if not (workspace := discovery.find(request)):
        raise ForewordError(
            "there is no Beads workspace here, or beads.enabled is off; set BEADS_DIR, or search"
            " earlier sessions with `foreword history search`"
        )
    return search(request, workspace, query, limit)


def status(request: Request) -> dict[str, object]:
    if not (workspace := discovery.find(request)):
        return {"summary": "", "workspace": None}
    snapshot = request.runtime.get(Snapshots).cached(workspace)
    traces = request.settings.beads.traces
    state = f"{len(snapshot.issues)} open issues" if snapshot else "not read yet"
    return {
        "summary": f"{workspace}: {state}{'; traces are copied there' if traces else ''}",
        "workspace": str(workspace),
        "open_issues": len(snapshot.issues) if snapshot else None,
        "read_at": snapshot.taken if snapshot else None,
        "traces": traces,
    }


def checks(request: Request) -> list[Check]:
    """Only reads from the workspace."""
    if not (workspace := discovery.find(request)):
        return []
    try:
        bd.Bd(request, workspace).issues("list", "-n", "1")
    except ForewordError as error:
        cause, _, cure = str(error).rpartition("; ")
        return [Check("Beads", "note" if isinstance(error, Untrusted) else "fault", cause, cure)]
    request.runtime.log.clear(snapshots.area(workspace))
    return [Check("Beads", "ok", f"`bd list` works in {workspace}")]
