"""Codex's hook payloads as events."""

import glob
from pathlib import Path

from msgspec.structs import replace

from foreword.core.events import Event, Kind
from foreword.hosts.base import Delivery, Host, Sessions
from foreword.hosts.codex import HOST, lineage, origin, records, transcript
from foreword.hosts.common import jsonl
from foreword.hosts.common.fields import Json, mapping, string, text_of
from foreword.hosts.common.payloads import base_event, hook_output, said, start_event
from foreword.hosts.common.tools import as_text, tool_event

RECENT_BYTES = 256_000


def events(payload: Json, delivery: Delivery, sessions: Sessions) -> list[Event]:
    base = replace(base_event(HOST, payload, delivery), prompts_last=True)
    base.instruction_files = (("AGENTS.override.md", "AGENTS.md"),)
    match payload.get("hook_event_name"):
        case "SessionStart":
            return [start_event(base, payload)]
        case "UserPromptSubmit":
            spoken = origin.spoken(base, string(payload.get("prompt")))
            return [replace(one, accepts_context=one.kind is not Kind.NOTICE) for one in spoken]
        case "PostToolUse":
            return [_tool(replace(base, accepts_context=True), payload)]
        case "Stop" | "SubagentStop":
            return said(base, Kind.ANSWER, payload.get("last_assistant_message"))
        case "Interrupt":
            return [replace(base, kind=Kind.INTERRUPT)]
        case "SubagentStart" if base.subagent:
            return [replace(base, kind=Kind.SUBAGENT, text=_task(base), accepts_context=True)]
        case "PostCompact":  # after `/compact`, quit and resume, no start says "compact"
            return [replace(base, kind=Kind.COMPACTED)]
        case "SessionEnd":
            return [replace(base, kind=Kind.END)]
    return []


def _tool(base: Event, payload: Json) -> Event:
    name, response = string(payload.get("tool_name")), payload.get("tool_response")
    output = text_of(mapping(response).get("content")) or as_text(response)
    failed, folder = bool(mapping(response).get("isError")), ""
    if name == "Bash":  # only the transcript has the exit code and the command's own folder
        for record in jsonl.last_records(base.transcript, RECENT_BYTES, base.id.encode()):
            item = mapping(mapping(record.get("payload")).get("item"))
            if item.get("id") == base.id:
                failed, folder = records.has_failed(item), records.folder_of(item)
                break
    return tool_event(base, name, mapping(payload.get("tool_input")), output, failed, folder)


def _task(base: Event) -> str:
    """The payload lacks the subagent's task. The call is in its parent's file."""
    own = Path(base.transcript)
    if not (header := lineage.header_of(own)):
        return ""
    name = string(header.get("agent_path")).rpartition("/")[2]
    # Each file lies in the folder of the day on which its session began.
    pattern = f"*-{glob.escape(base.session)}.jsonl"
    for parent in list(own.parent.glob(pattern)) or own.parent.glob(f"../../../*/*/*/{pattern}"):
        for record in jsonl.last_records(str(parent), RECENT_BYTES, b'spawn_agent"'):
            call = records.arguments_of(mapping(record.get("payload")))
            if call.get("task_name") == name:
                return string(call.get("message"))
    return ""


ADAPTER = Host(
    HOST,
    events,
    hook_output,
    transcript.find,
    transcript.recognises,
    transcript.read,
    origin.classify,
)
