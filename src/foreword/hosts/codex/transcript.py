"""Codex's rollout files. A message is in them twice: as the model saw it and as it was shown."""

import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from msgspec.structs import replace

from foreword.core.events import NO_LINES, Batch, Event, FileUse, Kind, Todo, ToolCall
from foreword.hosts.codex import HOST, config_folder
from foreword.hosts.common import jsonl
from foreword.hosts.common.fields import Json, absolute, mapping, mappings, string, text_of
from foreword.hosts.common.parser import BaseParser
from foreword.hosts.common.payloads import compaction, said
from foreword.hosts.common.tools import as_text, todo_status, tool_event

_BOOKKEEPING = {"turn_context", "world_state", "token_usage_record", "inter_agent_communication"}
_QUIET_ITEMS = {
    "CollabAgentToolCall",
    "ContextCompaction",
    "HookPrompt",
    "ImageView",
    "Reasoning",
    "SubAgentActivity",
    "WebSearch",
}
_CALLS = ("function_call", "custom_tool_call")
_CALLS_WITHOUT_ITEM = ("update_plan", "request_user_input")
_RESULTS = ("function_call_output", "custom_tool_call_output")
_MACHINE_OPENINGS = (
    "<environment_context>",
    "<user_instructions>",
    "<user_shell_command>",
    "<turn_aborted>",
    "<subagent_notification>",
    "<hook_prompt",
    "<skill>",
    "<image>",
    "<image name=",
    "</image>",
    "# AGENTS.md",
)
# Before this line stand the open files and the selection, as an editor's extension gives them.
_AFTER_EDITOR = "\n## My request for Codex:\n"
_SUMMARY_PREAMBLE = "Another language model started to solve this problem"
_EXIT_CODE = re.compile(
    r'^(?:Exit code:|Process exited with code) (-?\d+)|"exit_code": ?(-?\d+)', re.M
)
_PLAN_STEP = re.compile(r'"?step"?: ?"((?:[^"\\]|\\.)*)", ?"?status"?: ?"(\w+)"')


def find(env: Mapping[str, str]) -> list[Path]:
    folders = (config_folder(env) / name for name in ("sessions", "archived_sessions"))
    return [path for folder in folders for path in sorted(folder.rglob("*.jsonl"))]


def recognises(path: Path) -> bool:
    kinds = ("session_meta", "response_item", "event_msg")
    return any(record.get("type") in kinds for record in jsonl.first_records(path))


def read(path: Path, cursor: str = "", session: str = "") -> Iterator[Batch]:
    return Parser(path).batches(cursor)


def classify(text: str, base: Event) -> tuple[Kind, str]:
    """The kind of a text in the user's role, and the part of it that is worth keeping."""
    if text.lstrip().startswith(_MACHINE_OPENINGS):
        return Kind.NOTICE, text
    return Kind.SUBAGENT if base.subagent else Kind.PROMPT, text.rpartition(_AFTER_EDITOR)[2]


def has_failed(item: Json) -> bool:
    return bool(item.get("exit_code")) or item.get("status") in ("failed", "declined")


def folder_of(item: Json) -> str:
    folder = string(item.get("cwd"))
    return unquote(folder.removeprefix("file://")) if folder.startswith("file://") else folder


def arguments_of(call: Json) -> Json:
    if "input" in call:
        return {"input": call["input"]}
    with suppress(ValueError, RecursionError):
        return mapping(jsonl.decode(string(call.get("arguments")).encode()))
    return {}


class Parser(BaseParser[Json]):
    host = HOST
    version = 2

    def parse(self, record: Json) -> list[Event] | None:
        kind, payload = string(record.get("type")), mapping(record.get("payload"))
        if kind in _BOOKKEEPING:
            return []
        if kind == "session_meta":
            self._note_header(payload)
            return []
        base = self.base(None, record.get("timestamp"))
        if base.subagent:  # its offsets are also those of its parent's file
            base.id = f"{base.subagent}-{base.id}"
        match kind:
            case "event_msg":
                return self._shown(base, payload)
            case "response_item" if not mapping(record.get("metadata")).get("compaction_output"):
                return self._seen_by_model(base, payload)
            case "response_item":
                return []
            case "compacted":
                summary = string(payload.get("message"))
                if summary.startswith(_SUMMARY_PREAMBLE):
                    summary = summary.partition("\n")[2]
                return compaction(base, summary)
        return None

    def _note_header(self, header: Json) -> None:
        if "session" not in self.state:  # a copied history brings its own header along
            own, parent = string(header.get("id")), string(header.get("parent_thread_id"))
            self.state["session"] = string(header.get("session_id")) or parent or own
            is_machine = mapping(header.get("source")).keys() - {"custom"}  # another front end
            self.state["subagent"] = own if parent or is_machine else ""
            self.state["folder"] = string(header.get("cwd"))
            self.state["mode"] = string(header.get("history_mode"))

    def _shown(self, base: Event, payload: Json) -> list[Event] | None:
        match payload.get("type"):
            case "item_completed":
                item = mapping(payload.get("item"))
                return self._item(replace(base, id=string(item.get("id")) or base.id), item)
            case "user_message":
                return self._once(base, *classify(string(payload.get("message")), base), "shown")
            case "agent_message":
                return self._once(base, Kind.ANSWER, string(payload.get("message")), "shown")
            case "turn_aborted":
                return [*self.end_all_calls(), replace(base, kind=Kind.INTERRUPT)]
            case "task_complete":
                return self.end_all_calls()
            case "item_started" | "error" | "warning" | "stream_error" | "background_event":
                return []
        # There are many kinds of event. Only one that holds words could be a renamed message.
        return None if payload.keys() & {"item", "message"} else []

    def _item(self, base: Event, item: Json) -> list[Event] | None:
        failed, text = has_failed(item), text_of(item.get("content"))
        match item.get("type"):
            case "UserMessage":
                return self._once(base, *classify(text, base), "shown")
            case "AgentMessage":
                return self._once(base, Kind.ANSWER, text, "shown")
            case "Plan":
                return said(base, Kind.PLAN, item.get("text"))
            case "CommandExecution":
                arguments, output = {"command": item.get("command")}, item.get("aggregated_output")
                return [
                    tool_event(base, "Bash", arguments, string(output), failed, folder_of(item))
                ]
            case "FileChange":
                changes = mapping(item.get("changes"))
                files = [FileUse(absolute(path, base.folder), True, NO_LINES) for path in changes]
                output = string(item.get("stdout")) + string(item.get("stderr"))
                call = ToolCall("apply_patch", as_text(changes), output, failed, files)
                return [replace(base, kind=Kind.TOOL, tool=call)]
            case "McpToolCall":
                name = f"mcp__{item.get('server')}__{item.get('tool')}"
                output = text_of(mapping(item.get("result")).get("content"))
                output = output or as_text(item.get("error"))
                return [tool_event(base, name, mapping(item.get("arguments")), output, failed)]
        return [] if string(item.get("type")) in _QUIET_ITEMS else None

    def _seen_by_model(self, base: Event, item: Json) -> list[Event]:
        kind, name = item.get("type"), string(item.get("name"))
        call_id = string(item.get("call_id"))
        has_items = self.state.get("mode") == "paginated"
        if kind in _CALLS and name == "exec" and (todos := _plan_in(string(item.get("input")))):
            return [replace(base, kind=Kind.PLAN, todos=todos)]
        if kind in _CALLS and (name in _CALLS_WITHOUT_ITEM or not has_items):
            self.begin_call(base, call_id, name, arguments_of(item))
        elif kind in _RESULTS:
            output = text_of(item.get("output"))
            code = _EXIT_CODE.search(output)
            return self.end_call(call_id, output, bool(code and (code[1] or code[2]) != "0"))
        elif kind == "message" and not has_items:
            if item.get("role") == "assistant":
                return self._once(base, Kind.ANSWER, text_of(item.get("content")), "seen")
            if item.get("role") == "user" and (text := _typed_text(item)):
                return self._once(base, *classify(text, base), "seen")
        return []

    def _once(self, base: Event, kind: Kind, text: str, form: str) -> list[Event]:
        """Whichever form of a message comes first is kept."""
        digest = str(zlib.crc32(f"{kind} {text.strip()}".encode()))
        if self.state.pop("seen" if form == "shown" else "shown", None) == digest:
            return []
        self.state[form] = digest
        return said(base, kind, text)


def _typed_text(message: Json) -> str:
    metadata = mapping(message.get("internal_chat_message_metadata_passthrough"))
    kinds = metadata.get("content_item_kinds")
    if isinstance(kinds, list) and "user.text" not in kinds:
        return ""
    texts = (string(part.get("text")) for part in mappings(message.get("content")))
    return "\n".join(t for t in texts if t and not t.lstrip().startswith(_MACHINE_OPENINGS))


def _plan_in(script: str) -> list[Todo]:
    """The default model calls its tools from JavaScript."""
    steps = _PLAN_STEP.findall(script) if "tools.update_plan(" in script else []
    return [Todo(step.replace('\\"', '"'), todo_status(status)) for step, status in steps]
