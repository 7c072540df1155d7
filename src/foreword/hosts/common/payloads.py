"""Making events from payloads, and the reply that Claude Code, Codex and Gemini CLI share."""

from typing import Any

import msgspec
from msgspec.structs import replace

from foreword.core.events import Event, Kind, Reply
from foreword.hosts.base import Delivery
from foreword.hosts.common.fields import Json, absolute, string

_SOURCES = ("startup", "resume", "fork", "clear", "compact")


def base_event(host: str, payload: Json, delivery: Delivery, project: str = "") -> Event:
    """What every event of this payload has. Its kind is for the caller to replace."""
    return Event(
        kind=Kind.NOTICE,
        host=host,
        session=string(payload.get("session_id")) or delivery.id,
        folder=absolute(project or string(payload.get("cwd")), delivery.cwd),
        cwd=absolute(string(payload.get("cwd")), delivery.cwd),
        time=delivery.time,
        id=string(payload.get("tool_use_id")) or delivery.id,
        subagent=string(payload.get("agent_id")),
        transcript=string(payload.get("transcript_path")),
    )


def start_event(base: Event, payload: Json, accepts_context: bool = True) -> Event:
    source: Any = payload.get("source") if payload.get("source") in _SOURCES else "startup"
    return replace(base, kind=Kind.START, source=source, accepts_context=accepts_context)


def launch_event(base: Event) -> Event:
    """A host is up, with no session yet. Like a subagent's start, it is not recorded."""
    return replace(base, kind=Kind.START, session="launch", subagent="launch", transcript="")


def said(base: Event, kind: Kind, text: object) -> list[Event]:
    """An event that is only its text; none where there is no text."""
    if not string(text).strip():
        return []
    return [replace(base, kind=kind, text=text)]


def compaction(base: Event, summary: object) -> list[Event]:
    """For a host that writes a compaction and its summary as one record."""
    compacted = replace(base, kind=Kind.COMPACTED, id=f"{base.id}-compacted")
    return [compacted, *said(base, Kind.SUMMARY, summary)]


def hook_output(payload: Json, event: Event, reply: Reply) -> bytes:
    """Only these keys: Codex discards a reply that has any other."""
    output: Json = {}
    if reply.context:
        output["hookSpecificOutput"] = {
            "hookEventName": payload["hook_event_name"],
            "additionalContext": reply.context,
        }
    if reply.notice:
        output["systemMessage"] = reply.notice
    return msgspec.json.encode(output)
