"""Claude Code's hook payloads as events."""

from msgspec.structs import replace

from foreword.core.events import Event, FileUse, Kind
from foreword.hosts.claude_code import subagents
from foreword.hosts.claude_code.origin import classify, summary_of
from foreword.hosts.commands import said, start_event
from foreword.hosts.fields import Json, string, table, text_of, whole_number
from foreword.hosts.tools import as_text, tool_event


def events(base: Event, payload: Json) -> list[Event]:
    match payload.get("hook_event_name"):
        case "SessionStart":
            return [start_event(base, payload)]
        case "UserPromptSubmit":
            kind, text = classify(string(payload.get("prompt")))
            return said(replace(base, accepts_context=kind is Kind.PROMPT), kind, text)
        case "PreToolUse" if payload.get("tool_name") in subagents.TOOLS:
            subagents.expect(base, payload.get("tool_input"))
        case "PostToolUse":
            asking = replace(base, accepts_context=True)
            return [_tool(asking, payload), *subagents.late_start(asking)]
        case "PostToolUseFailure":
            failure = _tool(base, payload, failed=True)
            interrupt = replace(base, kind=Kind.INTERRUPT, id=f"{base.id}-interrupt")
            return [failure, interrupt] if payload.get("is_interrupt") else [failure]
        case "Stop":
            subagents.end_turn(base)
            return said(base, Kind.ANSWER, payload.get("last_assistant_message"))
        case "StopFailure":
            return said(base, Kind.NOTICE, payload.get("last_assistant_message"))
        case "SubagentStart" if base.subagent:
            return [subagents.start(replace(base, accepts_context=True))]
        case "SubagentStop" if payload.get("agent_type"):  # the host's own work has no type
            return said(base, Kind.ANSWER, payload.get("last_assistant_message"))
        case "PreCompact":
            return [replace(base, kind=Kind.COMPACTING, accepts_context=True)]
        case "PostCompact":
            return said(base, Kind.SUMMARY, summary_of(string(payload.get("compact_summary"))))
        case "SessionEnd":
            return [replace(base, kind=Kind.END)]
    return []


def _tool(base: Event, payload: Json, failed: bool = False) -> Event:
    name, arguments = string(payload.get("tool_name")), table(payload.get("tool_input"))
    response = payload.get("error" if failed else "tool_response")
    if name == "ExitPlanMode":
        arguments = table(response) | arguments
    event = tool_event(base, name, arguments, _output(response), failed, string(payload.get("cwd")))
    file = table(table(response).get("file"))
    first, count = whole_number(file.get("startLine")), whole_number(file.get("numLines"))
    if event.tool and event.tool.files and count < whole_number(file.get("totalLines")):
        event.tool.files = [FileUse(event.tool.files[0].path, lines=(first, first + count - 1))]
    return event


def _output(response: object) -> str:
    """What the model was shown, rather than the copies of whole files that come with it."""
    if not isinstance(response, dict):
        return text_of(response)
    if "stdout" in response or "stderr" in response:
        return "\n".join(filter(None, (string(response.get(key)) for key in ("stdout", "stderr"))))
    if "file" in response:
        return string(table(response["file"]).get("content"))
    if "structuredPatch" in response or "originalFile" in response:
        return ""
    return text_of(response.get("content")) or as_text(response)
