"""OpenClaw's plugin events as events. `relay.js` sends them as `{hook, event, ctx}`."""

import re

import msgspec
from msgspec.structs import replace

from foreword.core.events import Event, Kind, Reply
from foreword.hosts.base import Delivery, Host, Sessions
from foreword.hosts.common.fields import Json, absolute, mapping, mappings, string, text_of
from foreword.hosts.common.payloads import launch_event, said
from foreword.hosts.common.tools import tool_event
from foreword.hosts.openclaw import HOST, config_folder, origin, transcript

_INNER_CALL = re.compile(r"tool_search_code:([^:]+):")


def events(payload: Json, delivery: Delivery, sessions: Sessions) -> list[Event]:
    event, context = mapping(payload.get("event")), mapping(payload.get("ctx"))
    key = string(context.get("sessionKey"))
    session = string(context.get("sessionId")) or key or delivery.id
    if context.get("trigger") == "memory" or transcript.is_hidden(key):
        return []
    agent = string(context.get("agentId")) or transcript.DEFAULT_AGENT
    base = Event(
        kind=Kind.NOTICE,
        host=HOST,
        session=session,
        folder=absolute(string(context.get("workspaceDir")), delivery.cwd),
        time=delivery.time,
        id=string(event.get("toolCallId")) or delivery.id,
        subagent=session if transcript.is_subagent(key) else "",
        compartment=transcript.compartment_of(agent),
        transcript=f"{config_folder(delivery.env)}/agents/{agent}/{transcript.DATABASE}",
        context_lasts=False,
        instruction_files=(("AGENTS.md",),),
    )
    match payload.get("hook"):
        case "gateway_start" if context.get("workspaceDir"):
            return [launch_event(base)]
        case "before_prompt_build":
            return _prompt(base, event, context)
        case "after_tool_call":
            return [_tool(base, event)]
        case "tool_result":  # the same call, while its result can still be added to
            return [_tool(replace(base, accepts_context=True, context_lasts=True), event)]
        case "agent_end":
            last = next(reversed(mappings(event.get("messages"))), {})
            return transcript.answer(base, last) if last.get("role") == "assistant" else []
        case "after_compaction" if event.get("compactedCount") != 0:
            return [replace(base, kind=Kind.COMPACTED)]
        case "before_reset":  # `/new` and `/reset` keep the session's id
            return [replace(base, kind=Kind.START, source="clear")]
        case "session_end" if context.get("workspaceDir"):
            return [replace(base, kind=Kind.END)]
    return []


def render(payload: Json, event: Event, reply: Reply) -> bytes:
    # Beside the prompt: in the system prompt, it would spoil the provider's cache each turn.
    return msgspec.json.encode({"appendContext": reply.context, "notice": reply.notice})


def _tool(base: Event, event: Json) -> Event:
    # A wrapped call is reported twice, itself and then its wrapper. One id makes them one.
    if inner := _INNER_CALL.match(base.id):
        base = replace(base, id=inner[1])
    call = transcript.unwrapped(string(event.get("toolName")), mapping(event.get("params")))
    result = mapping(event.get("result"))
    output = text_of(result.get("content")) or string(event.get("error"))
    failed = bool(event.get("error") or event.get("isError")) or transcript.has_failed(result)
    return tool_event(base, *call, output, failed)


def _prompt(base: Event, event: Json, context: Json) -> list[Event]:
    text = string(event.get("currentUserMessage", event.get("prompt")))
    asking = replace(base, accepts_context=True)
    if base.subagent:
        return transcript.task(asking, text)
    is_relayed = origin.is_machine(mapping(context.get("inputProvenance")))
    if is_relayed or context.get("trigger") not in ("user", None):
        return said(base, Kind.NOTICE, text)
    asking.from_guest = origin.is_guest(event | context, string(context.get("sessionKey")), text)
    kind, words = origin.classify(text)
    prompt = said(asking if kind is Kind.PROMPT else base, kind, words)
    if event.get("messages") == []:  # `agent --local` has no event for a session's start
        start = replace(base, kind=Kind.START, source="startup", id=f"{base.id}-start")
        start.time -= 0.001  # events that were queued are replayed by time
        return [start, *prompt]
    return prompt


ADAPTER = Host(
    HOST, events, render, transcript.find, transcript.recognises, transcript.read, origin.classify
)
