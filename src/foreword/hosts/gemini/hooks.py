"""Gemini CLI's hook payloads as events. What they lack is looked up in the transcript."""

from itertools import pairwise

import msgspec
from msgspec.structs import replace

from foreword.core.events import Event, Kind, Reply
from foreword.hosts.base import Delivery, Host, Sessions, SessionState
from foreword.hosts.common import compactions, jsonl
from foreword.hosts.common.fields import Json, mapping, mappings, string, text_of
from foreword.hosts.common.payloads import base_event, hook_output, said, start_event
from foreword.hosts.gemini import HOST, origin, subagents, transcript

LAST_ANSWER_BYTES = 256_000
NO_ANSWER = "[no response text]"


def events(payload: Json, delivery: Delivery, sessions: Sessions) -> list[Event]:
    base = base_event(HOST, payload, delivery)
    base.instruction_files = (("GEMINI.md",),)
    asking = replace(base, accepts_context=True)
    state = sessions[base.session]
    match payload.get("hook_event_name"):
        case "SessionStart":
            # Its context would open the first prompt, and a resume drops a prompt that opens so.
            # The file that it names need not last, either.
            return [start_event(replace(base, transcript=""), payload, accepts_context=False)]
        case "BeforeAgent":
            asking.attaches_mentions = True
            return _new_compaction(base, state) + transcript.spoken(
                asking, string(payload.get("prompt"))
            )
        case "BeforeModel":
            # The reply lasts for this request. The next tool result or prompt stores it for good.
            return _new_compaction(replace(asking, context_lasts=False), state)
        case "AfterTool":
            if payload.get("tool_name") != subagents.TOOL:
                asking.subagent = subagents.caller(base)
            # With an error, the host drops our context.
            asking.accepts_context = not mapping(payload.get("tool_response")).get("error")
            start = subagents.late_start(asking, state) if asking.accepts_context else []
            return [*_new_compaction(base, state), _tool(asking, payload), *start]
        case "AfterAgent" if payload.get("prompt_response") != NO_ANSWER:
            answer = _last_answer(base, string(payload.get("prompt_response")))
            return _new_compaction(base, state) + said(base, Kind.ANSWER, answer)
        case "SessionEnd":  # one exit can fire it three times
            return [replace(base, kind=Kind.END, id=f"end-{compactions.size_of(base.transcript)}")]
    return []


def render(payload: Json, event: Event, reply: Reply) -> bytes:
    if payload["hook_event_name"] != "BeforeModel":
        return hook_output(payload, event, reply)
    # This event takes no context, only the messages again. The block joins the summary, since a
    # message added at the end could come between a tool's result and the model's turn.
    messages = mappings(mapping(payload.get("llm_request")).get("messages"))
    for summary, following in pairwise(messages):
        if string(following.get("content")).startswith(transcript.ACKNOWLEDGEMENT):
            summary["content"] = f"{summary.get('content')}\n\n{reply.context}"
            output = {"hookEventName": "BeforeModel", "llm_request": {"messages": messages}}
            return msgspec.json.encode({"hookSpecificOutput": output})
    return b""


def _tool(base: Event, payload: Json) -> Event:
    name, arguments = string(payload.get("tool_name")), mapping(payload.get("tool_input"))
    response = mapping(payload.get("tool_response"))
    base = replace(base, id=f"unpaired-{base.id}")  # only the transcript has the call's id
    output = text_of(response.get("llmContent"))
    return transcript.call_event(base, name, arguments, output, bool(response.get("error")))


def _last_answer(base: Event, whole_turn: str) -> str:
    """The payload joins all that the model said in the turn. The transcript keeps them apart."""
    for record in jsonl.last_records(base.transcript, LAST_ANSWER_BYTES, b'"gemini"'):
        if record.get("type") == "gemini" and (text := transcript.model_text(record).strip()):
            return text if whole_turn.rstrip().endswith(text) else whole_turn
    return whole_turn


def _new_compaction(base: Event, state: SessionState) -> list[Event]:
    text, is_compaction = transcript.ACKNOWLEDGEMENT, transcript.is_acknowledgement
    return compactions.since_last_look(base, state, text, is_compaction)


ADAPTER = Host(
    HOST, events, render, transcript.find, transcript.recognises, transcript.read, origin.classify
)
