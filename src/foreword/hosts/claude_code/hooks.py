"""Claude Code's hook payloads as events."""

from msgspec.structs import replace

from foreword.core.events import Event, FileUse, Kind, Reply
from foreword.core.workspace import work_tree
from foreword.hosts import copilot
from foreword.hosts.base import Delivery, Host, Sessions
from foreword.hosts.claude_code import HOST, origin, subagents, transcript
from foreword.hosts.common.fields import Json, integer, mapping, string, text_of, user_home
from foreword.hosts.common.payloads import base_event, hook_output, said, start_event
from foreword.hosts.common.tools import as_text, tool_event

INSTRUCTION_FILES = (("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"), ("CLAUDE.local.md",))


def events(payload: Json, delivery: Delivery, sessions: Sessions) -> list[Event]:
    if _is_from_copilot(payload):
        return []
    base = base_event(HOST, payload, delivery, _folder(payload, delivery))
    base.instruction_files = INSTRUCTION_FILES
    state = sessions[base.session]
    match payload.get("hook_event_name"):
        case "SessionStart":
            return [start_event(base, payload)]
        case "UserPromptSubmit":
            kind, text = origin.classify(string(payload.get("prompt")), payload.get("source"))
            if kind is Kind.PLAN:
                base.id = f"unpaired-{base.id}"  # it is no call, so its record has another id
            is_task = kind in (Kind.PROMPT, Kind.PLAN)
            base = replace(base, accepts_context=is_task, attaches_mentions=True)
            return said(base, kind, text)
        case "PreToolUse" if payload.get("tool_name") in subagents.TOOLS:
            # This comes before the subagent starts, and may not be in the transcript by then.
            state.tasks.add(string(mapping(payload.get("tool_input")).get("prompt")))
        case "PostToolUse":
            asking = replace(base, accepts_context=True)
            return [_tool(asking, payload), *subagents.late_start(asking, state)]
        case "PostToolUseFailure" if payload.get("is_interrupt"):
            return [_tool(base, payload, failed=True), _interrupt(base, payload)]
        case "PostToolUseFailure":
            return [_tool(replace(base, accepts_context=True), payload, failed=True)]
        case "Stop":
            state.tasks = set()  # a call that was refused started nothing
            return said(base, Kind.ANSWER, payload.get("last_assistant_message"))
        case "StopFailure":
            return said(base, Kind.NOTICE, payload.get("last_assistant_message"))
        case "Interrupt":
            return [_interrupt(base, payload)]
        case "SubagentStart" if base.subagent:
            return [subagents.start(replace(base, accepts_context=True), state)]
        case "SubagentStop" if payload.get("agent_type"):  # the host's own work has no type
            return said(base, Kind.ANSWER, payload.get("last_assistant_message"))
        case "PreCompact":
            return [replace(base, kind=Kind.COMPACTING, accepts_context=True)]
        case "PostCompact":
            return said(
                base, Kind.SUMMARY, origin.summary_of(string(payload.get("compact_summary")))
            )
        case "SessionEnd":
            return [replace(base, kind=Kind.END)]
    return []


def render(payload: Json, event: Event, reply: Reply) -> bytes:
    if event.kind is Kind.COMPACTING:
        return reply.context.encode()  # plain text joins the request for a summary
    return hook_output(payload, event, reply)


def _is_from_copilot(payload: Json) -> bool:
    """Copilot CLI runs a project's Claude Code hooks too, and drops their replies.

    Its variables would not tell, since a Claude Code that it starts inherits them.
    """
    path = string(payload.get("transcript_path"))
    return "timestamp" in payload and (not path or path.endswith(f"/{copilot.TRANSCRIPT_NAME}"))


def _folder(payload: Json, delivery: Delivery) -> str:
    """The payload's `cwd` follows the agent's `cd`, and it alone follows it into a worktree."""
    project, current = delivery.env.get("CLAUDE_PROJECT_DIR", ""), string(payload.get("cwd"))
    if not project or project == current:
        return project
    return work_tree(project, current, user_home(delivery.env))


def _interrupt(base: Event, payload: Json) -> Event:
    """Two hooks report one that stops a tool. With the turn's id, it is stored once."""
    turn = string(payload.get("prompt_id")) or base.id
    return replace(base, kind=Kind.INTERRUPT, id=f"{turn}-interrupt")


def _tool(base: Event, payload: Json, failed: bool = False) -> Event:
    name, arguments = string(payload.get("tool_name")), mapping(payload.get("tool_input"))
    response = payload.get("error" if failed else "tool_response")
    if name == "ExitPlanMode":
        arguments = mapping(response) | arguments
    event = tool_event(base, name, arguments, _output(response), failed, string(payload.get("cwd")))
    file = mapping(mapping(response).get("file"))
    first, count = integer(file.get("startLine")), integer(file.get("numLines"))
    if event.tool and event.tool.files and count < integer(file.get("totalLines")):
        event.tool.files = [FileUse(event.tool.files[0].path, lines=(first, first + count - 1))]
    return event


def _output(response: object) -> str:
    """What the model was shown, rather than the copies of whole files that come with it."""
    if not isinstance(response, dict):
        return text_of(response)
    if "stdout" in response or "stderr" in response:
        return "\n".join(filter(None, (string(response.get(key)) for key in ("stdout", "stderr"))))
    if "file" in response:
        return string(mapping(response["file"]).get("content"))
    if "structuredPatch" in response or "originalFile" in response:
        return ""
    return text_of(response.get("content")) or as_text(response)


ADAPTER = Host(
    HOST, events, render, transcript.find, transcript.recognises, transcript.read, origin.classify
)
