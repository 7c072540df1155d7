"""OpenCode's plugin hooks as events."""

from pathlib import Path

from msgspec.structs import replace

from foreword.core.events import Event, Kind
from foreword.hosts.base import Delivery
from foreword.hosts.commands import launch_event, said
from foreword.hosts.fields import Json, absolute, string, table, tables
from foreword.hosts.opencode import transcript


def events(payload: Json, delivery: Delivery, database: Path) -> list[Event]:
    given, output = table(payload.get("input")), table(payload.get("output"))
    session = string(given.get("sessionID")) or delivery.id
    parent = string(payload.get("parentID"))
    base = Event(
        kind=Kind.NOTICE,
        host=transcript.Parser.host,
        session=parent or session,
        folder=absolute(string(payload.get("directory")), delivery.cwd),
        time=delivery.time,
        id=string(given.get("partID") or table(output.get("message")).get("id")) or delivery.id,
        subagent=session if parent else "",
        transcript=str(database),
    )
    asking = replace(base, accepts_context=True)
    match payload.get("hook"):
        case "launch":
            return [launch_event(base)]
        case "session.created" if not parent:
            return [replace(base, kind=Kind.START, source="startup")]
        case "chat.message":
            return transcript.prompt(asking, tables(output.get("parts")))
        case "tool.execute.after":
            return transcript.call(base, given | {"state": output | {"input": given.get("args")}})
        case "message.part.updated":  # a call that failed reaches no other hook
            return transcript.call(base, table(given.get("part")))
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
