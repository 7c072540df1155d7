"""Telling a subagent's tool calls from its parent's. Their payloads are alike."""

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from foreword.core.events import Event, Kind
from foreword.hosts.base import SessionState
from foreword.hosts.common import jsonl
from foreword.hosts.common.fields import string, text_of
from foreword.hosts.common.payloads import said

TOOL = "invoke_agent"


def caller(base: Event) -> str:
    """The id of the subagent that made a call, if one did.

    A call is written to its agent's file just before it runs, so that file is the newest.
    """
    with suppress(OSError, ValueError):
        files = [Path(base.transcript), *_folder(base).glob("*.jsonl")]
        newest = max(files, key=lambda path: path.stat().st_mtime_ns)
        return "" if newest == files[0] else newest.stem
    return ""


def late_start(base: Event, state: SessionState) -> list[Event]:
    """No hook reports a subagent's start, so its first tool result stands in for one."""
    if not base.subagent or state.has_task.get(base.subagent):
        return []
    state.has_task[base.subagent] = True
    for record in jsonl.first_records(_folder(base) / f"{base.subagent}.jsonl"):
        if record.get("type") == "user":
            own = replace(base, id=string(record.get("id")) or base.id)
            return said(own, Kind.SUBAGENT, text_of(record.get("content")))
    return []


def _folder(base: Event) -> Path:
    return Path(base.transcript).parent / base.session
