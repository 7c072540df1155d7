"""Copilot CLI's hook payloads as events. They do not name their event, so their fields tell."""

import msgspec
from msgspec.structs import replace

from foreword.core.events import Event, Kind, Reply
from foreword.hosts.base import Delivery, Host, Sessions
from foreword.hosts.common import compactions
from foreword.hosts.common.fields import Json, mapping, string
from foreword.hosts.common.payloads import base_event, said, start_event
from foreword.hosts.common.tools import tool_event
from foreword.hosts.copilot import HOST, TRANSCRIPT_NAME, origin, sessions_folder, tools, transcript

INSTRUCTION_FILES = (
    ("AGENTS.md",),
    ("CLAUDE.md",),
    ("GEMINI.md",),
    (".github/copilot-instructions.md",),
)


def events(payload: Json, delivery: Delivery, sessions: Sessions) -> list[Event]:
    base = _base(payload, delivery, sessions)
    match payload:
        case {"hook_event_name": _}:  # from another program that reads the same file of hooks
            return []
        case {"prompt": str(prompt)}:
            kind, text = (Kind.SUBAGENT, prompt) if base.subagent else origin.classify(prompt)
            asking = replace(base, accepts_context=kind is not Kind.NOTICE)
            return _new_compaction(base, sessions) + said(asking, kind, text)
        case {"toolName": str()}:
            return [*_new_compaction(base, sessions), _tool(base, payload)]
        case _ if base.subagent:
            return []
        case {"stopReason": _}:
            # The answer is in neither the payload nor, yet, the transcript. This has it read soon.
            return [replace(base, kind=Kind.ANSWER)]
        case {"source": _}:
            # A resume drops what was added here, so the rules go with the prompt that follows.
            return [start_event(base, payload, accepts_context=False)]
        case {"reason": _}:
            return [replace(base, kind=Kind.END)]
    return []


def render(payload: Json, event: Event, reply: Reply) -> bytes:
    """Without the notice: a line for the user would land in the output of `copilot -p`."""
    return msgspec.json.encode({"additionalContext": reply.context}) if reply.context else b""


def _base(payload: Json, delivery: Delivery, sessions: Sessions) -> Event:
    session, subagent = string(payload.get("sessionId")) or delivery.id, ""
    if parent := string(payload.get("parentAgentId")):  # which may be a subagent too
        subagent = string(payload.get("agentId")) or session
        session = sessions[subagent].main_session = sessions[parent].main_session or parent
    usual_path = sessions_folder(delivery.env) / session / TRANSCRIPT_NAME
    return replace(
        base_event(HOST, payload, delivery),
        session=session,
        subagent=subagent,
        transcript=string(payload.get("transcriptPath")) or str(usual_path),
        prompts_last=True,
        instruction_files=INSTRUCTION_FILES,
    )


def _tool(base: Event, payload: Json) -> Event:
    # Only the transcript has the call's id.
    base = replace(base, id=f"unpaired-{base.id}", accepts_context=True)
    result = mapping(payload.get("toolResult"))
    output = string(result.get("textResultForLlm")) or string(payload.get("error"))
    failed = tools.has_failed(output, "error" in payload)
    arguments = tools.arguments_of(payload.get("toolArgs"))
    return tool_event(base, payload["toolName"], arguments, output, failed)


def _new_compaction(base: Event, sessions: Sessions) -> list[Event]:
    if base.subagent:
        return []
    state = sessions[base.session]
    return compactions.since_last_look(base, state, transcript.COMPACTION, transcript.is_compaction)


ADAPTER = Host(
    HOST, events, render, transcript.find, transcript.recognises, transcript.read, origin.classify
)
