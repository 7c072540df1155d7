"""Reading the history that ContextWeave left in Beads."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from foreword.beads import discovery
from foreword.beads.bd import Bd
from foreword.beads.issues import OUR_SOURCE, Issue, Trace, trace_of
from foreword.core.events import Event, Kind, ToolCall
from foreword.core.request import Request

HOST = "claude-code"  # the only one that ContextWeave's current release supports
STATE_FILE = ".trace_state.json"
DOCTOR_SESSION = "contextweave-doctor"
# Beads keeps whole seconds, so events within one are spread out to keep their order.
TICK_SECONDS = 0.001

_MACHINE_TEXT = re.compile(r"<[a-z]+(?:-[a-z]+)+>")


class Record(NamedTuple):
    issue: Issue
    trace: Trace

    @property
    def time(self) -> float:
        return self.issue.created_at.timestamp() if self.issue.created_at else 0


class Exchange(NamedTuple):
    prompt: Record
    steps: list[Record]


def is_workspace(path: Path) -> bool:
    return _workspace_at(path) is not None


def found(request: Request) -> Path | None:
    """This project's workspace, if ContextWeave has written there."""
    workspace = discovery.find(request)
    return workspace if workspace and (workspace / STATE_FILE).exists() else None


def events(request: Request, path: Path) -> Iterator[Event]:
    workspace = (_workspace_at(path) or path).resolve()
    is_ours = workspace == discovery.find(request) and workspace.name != discovery.FOLDER_NAME
    folder = request.workspace.root if is_ours else workspace.parent
    latest: dict[str, float] = {}
    for exchange in exchanges(Bd(request, workspace).export()[0]):
        trace = exchange.prompt.trace
        if trace.source == OUR_SOURCE or trace.session_id == DOCTOR_SESSION:
            continue
        session = trace.session_id or f"contextweave-{folder.name}"
        for record, kind, tool in _happenings(exchange):
            latest[session] = max(record.time, latest.get(session, 0) + TICK_SECONDS)
            yield Event(
                kind=kind,
                host=HOST,
                session=session,
                folder=str(folder),
                time=latest[session],
                id=f"beads:{record.issue.id}:{kind}",
                text="" if tool or kind is Kind.INTERRUPT else record.trace.snippet,
                tool=tool,
            )


def exchanges(issues: list[Issue]) -> list[Exchange]:
    """Each prompt with its steps, the oldest first."""
    records = [Record(issue, trace) for issue in issues if (trace := trace_of(issue))]
    records.sort(key=lambda r: (r.time, r.trace.prompt_seq or 0, r.trace.step_seq or 0))
    found = {r.issue.id: Exchange(r, []) for r in records if r.trace.trace_kind == "prompt"}
    latest: dict[str | None, Exchange] = {}
    for record in records:
        session, linked = record.trace.session_id, found.get(record.issue.parent or "")
        if record.issue.id in found:
            latest[session] = found[record.issue.id]
        # Sessions that ran at once were linked to each other's prompts, and a killed hook to none.
        elif linked and linked.prompt.trace.session_id == session:
            linked.steps.append(record)
        elif exchange := latest.get(session) or linked:
            exchange.steps.append(record)
    return list(found.values())


def _happenings(exchange: Exchange) -> Iterator[tuple[Record, Kind, ToolCall | None]]:
    prompt, steps = exchange
    yield prompt, Kind.NOTICE if _MACHINE_TEXT.match(prompt.trace.snippet) else Kind.PROMPT, None
    tools = _tool_calls(steps)
    for step in steps:
        if step.issue.id in tools:
            yield step, Kind.TOOL, tools[step.issue.id]
        elif step.trace.trace_kind in ("final", "intermediate"):
            yield step, Kind.ANSWER, None
    is_answered = any(step.trace.trace_kind == "final" for step in steps)
    if "interrupted" in prompt.issue.labels and not is_answered:
        yield prompt, Kind.INTERRUPT, None


def _tool_calls(steps: list[Record]) -> dict[str, ToolCall]:
    """ContextWeave records a call before it runs, and again beside its result."""
    calls: dict[str, ToolCall] = {}
    waiting: dict[tuple[str, str], str] = {}  # by name and input, the latest last
    for issue, trace in steps:
        name = trace.tool_name or "tool"
        if trace.trace_kind == "tool_call":
            id = waiting[name, trace.snippet] = waiting.pop((name, trace.snippet), issue.id)
            calls[id] = ToolCall(name, trace.snippet)
        elif trace.trace_kind == "tool_result":
            key = next((key for key in reversed(waiting) if key[0] == name), (name, ""))
            calls[waiting.pop(key, issue.id)] = ToolCall(*key, trace.snippet, bool(trace.error))
    return calls


def _workspace_at(path: Path) -> Path | None:
    if (path / discovery.FOLDER_NAME).is_dir():
        return path / discovery.FOLDER_NAME
    is_one = path.name == discovery.FOLDER_NAME or (path / STATE_FILE).exists()
    return path if is_one and path.is_dir() else None
