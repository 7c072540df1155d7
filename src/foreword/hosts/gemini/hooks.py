"""Gemini CLI's hook payloads as events. What they lack is looked up in the transcript."""

import os
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from foreword.core.events import Event, Kind, Reply
from foreword.hosts.base import Delivery
from foreword.hosts.common import jsonl
from foreword.hosts.common.fields import Json, mapping, seconds, string, text_of
from foreword.hosts.common.payloads import base_event, hook_output, said, start_event
from foreword.hosts.gemini import HOST, transcript

# How far back a daemon that has not seen a session before looks for its latest compaction.
FIRST_LOOK_BYTES = 16_000_000
WATCHED_SESSIONS = 200
NO_ANSWER = "[no response text]"


def events(payload: Json, delivery: Delivery) -> list[Event]:
    base = base_event(HOST, payload, delivery)
    asking = replace(base, accepts_context=True)
    match payload.get("hook_event_name"):
        case "SessionStart":
            # Its context would open the first prompt, and a resume drops a prompt that opens so.
            # The file that it names need not last, either.
            return [start_event(replace(base, transcript=""), payload, accepts_context=False)]
        case "BeforeAgent":
            text = transcript.typed_text(string(payload.get("prompt")))
            kind = transcript.kind_of(text, base)
            prompt = said(base if kind is Kind.NOTICE else asking, kind, text)
            return _new_compaction(base) + prompt
        case "AfterTool":
            return [*_new_compaction(base), _tool(asking, payload)]
        case "AfterAgent" if payload.get("prompt_response") != NO_ANSWER:
            return _new_compaction(base) + said(base, Kind.ANSWER, payload.get("prompt_response"))
        case "SessionEnd":  # one exit can fire it three times
            return [replace(base, kind=Kind.END, id=f"end-{_size(base.transcript)}")]
    return []


def render(payload: Json, event: Event, reply: Reply) -> bytes:
    return hook_output(payload, reply)


def _tool(base: Event, payload: Json) -> Event:
    name, arguments = string(payload.get("tool_name")), mapping(payload.get("tool_input"))
    response = mapping(payload.get("tool_response"))
    base = replace(base, id=f"unpaired-{base.id}")  # only the transcript has the call's id
    output = text_of(response.get("llmContent"))
    return transcript.call_event(base, name, arguments, output, bool(response.get("error")))


class _Look(NamedTuple):
    size: int
    delivery: str
    found: list[Event]


@lru_cache(maxsize=WATCHED_SESSIONS)
def _last_look(path: str) -> list[_Look]:
    """A slot for each transcript."""
    return [_Look(0, "", [])]


def _new_compaction(base: Event) -> list[Event]:
    """No hook follows a compaction, so the bytes added since the last look are searched for one.

    It has the transcript's id and time, which make a second report after a restart harmless.
    """
    slot = _last_look(base.transcript)
    if slot[0].delivery == base.id:
        return slot[0].found
    size = _size(base.transcript)
    added = size - slot[0].size if size >= slot[0].size else size
    found = []
    marker = transcript.ACKNOWLEDGEMENT.encode()
    for record in jsonl.last_records(base.transcript, min(added, FIRST_LOOK_BYTES), marker):
        if transcript.is_acknowledgement(record):
            time = seconds(record.get("timestamp"), base.time)
            found = [replace(base, kind=Kind.COMPACTED, id=string(record.get("id")), time=time)]
            break
    slot[0] = _Look(size, base.id, found)
    return found


def _size(path: str) -> int:
    try:
        return os.stat(path).st_size
    except (OSError, ValueError):
        return 0
