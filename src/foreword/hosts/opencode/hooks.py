"""OpenCode's plugin hooks as events. `relay.js` sends them as `{hook, input, output, ...}`."""

import msgspec
from msgspec.structs import replace

from foreword.core.events import Event, Kind, Reply
from foreword.hosts.base import Delivery, Host, Sessions
from foreword.hosts.common.fields import Json, absolute, mapping, mappings, string
from foreword.hosts.common.payloads import launch_event, said
from foreword.hosts.opencode import HOST, database, origin, transcript
from foreword.hosts.opencode.commands import Commands


def events(payload: Json, delivery: Delivery, sessions: Sessions) -> list[Event]:
    given, output = mapping(payload.get("input")), mapping(payload.get("output"))
    session = string(given.get("sessionID")) or delivery.id
    parent = string(payload.get("parentID"))
    base = Event(
        kind=Kind.NOTICE,
        host=HOST,
        session=parent or session,
        folder=absolute(string(payload.get("directory")), delivery.cwd),
        time=delivery.time,
        id=string(given.get("partID") or mapping(output.get("message")).get("id")) or delivery.id,
        subagent=session if parent else "",
        transcript=str(database(delivery.env)),
        instruction_files=(("AGENTS.md", "CLAUDE.md"),),
    )
    asking = replace(base, accepts_context=True)
    match payload.get("hook"):
        case "launch":
            return [launch_event(base)]
        case "session.created" if not parent:
            return [replace(base, kind=Kind.START, source="startup")]
        case "chat.message" if (command := mapping(payload.get("command"))) and not parent:
            # Its parts hold the text of the command or the skill, which the user did not type.
            typed = f"/{string(command.get('command'))} {string(command.get('arguments'))}"
            return said(asking, Kind.PROMPT, typed.strip())
        case "chat.message":
            return transcript.prompt(
                asking, mappings(output.get("parts")), Commands(base.folder, delivery.env)
            )
        case "tool.execute.after":
            state = output | {"input": given.get("args")}
            return transcript.call(
                asking if payload.get("hasText") else base, given | {"state": state}
            )
        case "message.part.updated":  # a call that failed reaches no other hook
            return transcript.call(base, mapping(given.get("part")))
        case "experimental.text.complete":
            kind = Kind.SUMMARY if payload.get("isSummary") else Kind.ANSWER
            return said(base, kind, output.get("text"))
        case "session.error" if transcript.was_aborted(given):
            return [replace(base, kind=Kind.INTERRUPT)]
        case "experimental.session.compacting":
            return [replace(asking, kind=Kind.COMPACTING)]
        case "session.compacted":
            # The agent may carry on with no prompt. The relay shows it the reply until the next.
            return [replace(asking, kind=Kind.COMPACTED, context_lasts=False)]
    return []


def render(payload: Json, event: Event, reply: Reply) -> bytes:
    return msgspec.json.encode(reply)


ADAPTER = Host(
    HOST, events, render, transcript.find, transcript.recognises, transcript.read, origin.classify
)
