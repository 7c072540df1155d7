"""The records of a rollout file. A message is there twice: as the model saw it and as shown."""

import re
import zlib
from contextlib import suppress
from urllib.parse import quote, unquote

from msgspec.structs import replace

from foreword.core.events import NO_LINES, Event, FileUse, Kind, Rewind, Todo, ToolCall
from foreword.hosts.codex import HOST, origin
from foreword.hosts.common import jsonl
from foreword.hosts.common.envelopes import is_envelope
from foreword.hosts.common.fields import Json, absolute, integer, mapping, mappings, string, text_of
from foreword.hosts.common.parser import BaseParser
from foreword.hosts.common.payloads import compaction, said
from foreword.hosts.common.tools import as_text, todo_status, tool_event

SHOWN_WITHIN_LINES = 4
MAX_UNDONE_TURNS = 100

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
_SUMMARY_PREAMBLE = "Another language model started to solve this problem"
_EXIT_CODE = re.compile(
    r'^(?:Exit code:|Process exited with code) (-?\d+)|"exit_code": ?(-?\d+)', re.M
)
_CREDENTIALS = re.compile(r"(?<=://)[^/]*@|\?.*")
_PLAN_STEP = re.compile(r'"?step"?: ?"((?:[^"\\]|\\.)*)", ?"?status"?: ?"(\w+)"')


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


class RecordParser(BaseParser[Json]):
    host = HOST
    version = 2

    def parse(self, record: Json) -> list[Event] | None:
        kind, payload = string(record.get("type")), mapping(record.get("payload"))
        if kind in _BOOKKEEPING:
            return []
        if kind == "session_meta":
            # A copied history brings its own header along.
            return [] if "session" in self.state else self.begin(payload, record.get("timestamp"))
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

    def begin(self, header: Json, stamp: object) -> list[Event]:
        own, parent = string(header.get("id")), string(header.get("parent_thread_id"))
        is_machine = mapping(header.get("source")).keys() - {"custom"}  # another front end
        remote = string(mapping(header.get("git")).get("repository_url"))
        self.state |= {
            "session": string(header.get("session_id")) or parent or own,
            "subagent": own if parent or is_machine else "",
            "folder": string(header.get("cwd")),
            "mode": string(header.get("history_mode")),
            "remote_url": _CREDENTIALS.sub("", remote),
        }
        return []

    def _shown(self, base: Event, payload: Json) -> list[Event] | None:
        match payload.get("type"):
            case "item_completed":
                item = mapping(payload.get("item"))
                return self._item(replace(base, id=string(item.get("id")) or base.id), item)
            case "user_message":
                return self._once(origin.spoken(base, string(payload.get("message"))), "shown")
            case "agent_message":
                return self._once(said(base, Kind.ANSWER, payload.get("message")), "shown")
            case "turn_aborted":
                return [*self.end_all_calls(), replace(base, kind=Kind.INTERRUPT)]
            case "thread_rolled_back":
                return self._roll_back(integer(payload.get("num_turns")))
            case "task_complete":
                return self.end_all_calls()
            case "item_started" | "error" | "warning" | "stream_error" | "background_event":
                return []
        # There are many kinds of event. Only one that holds words could be a renamed message.
        return None if payload.keys() & {"item", "message"} else []

    def _roll_back(self, count: int) -> list[Event]:
        turns = self.state.get("turns", "").splitlines()
        if not turns or count < 1:
            return []
        self.state["turns"] = "\n".join(turns[:-count])
        since, _, first_id = turns[-count:][0].partition(" ")
        return self.rewind(Rewind(unquote(first_id), float(since)))

    def _item(self, base: Event, item: Json) -> list[Event] | None:
        failed, text = has_failed(item), text_of(item.get("content"))
        match item.get("type"):
            case "UserMessage":
                return self._once(origin.spoken(base, text), "shown")
            case "AgentMessage":
                return self._once(said(base, Kind.ANSWER, text), "shown")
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
                return self._once(said(base, Kind.ANSWER, text_of(item.get("content"))), "seen")
            if item.get("role") == "user":
                return self._user_message(base, item)
        return []

    def _user_message(self, base: Event, item: Json) -> list[Event]:
        """The model sees the host's own messages in the user's role too."""
        metadata = mapping(item.get("internal_chat_message_metadata_passthrough"))
        kinds, texts = metadata.get("content_item_kinds"), _user_texts(item)
        if not texts or (isinstance(kinds, list) and "user.text" not in kinds):
            return []
        whole = "\n".join(texts)
        bare = "\n".join(text for text in texts if not is_envelope(text, "_"))
        shown = [self._was_shown(text) for text in (whole, bare)]
        if shown[0] or (bare and (shown[1] or not self._shows_prompts())):
            return self._once(origin.spoken(base, whole if shown[0] else bare), "seen")
        return said(base, Kind.NOTICE, whole)

    def _was_shown(self, text: str) -> bool:
        """Only what a person typed is also written as an event, just before or after."""
        base = self.base(None, None)
        digest = _digest(origin.spoken(base, text))
        for line in self.next_lines(SHOWN_WITHIN_LINES):
            if b'"user_message"' in line:
                with suppress(ValueError, RecursionError):
                    shown = string(mapping(jsonl.decode(line).get("payload")).get("message"))
                    if _digest(origin.spoken(base, shown)) == digest:
                        return True
        return self.state.get("shown") == digest

    def _shows_prompts(self) -> bool:
        """False also at the file's end, where the host may be about to write the event."""
        if "shows_prompts" not in self.state and any(jsonl.records_with(self.path, "user_message")):
            self.state["shows_prompts"] = "yes"
        return "shows_prompts" in self.state and bool(self.next_lines())

    def _once(self, events: list[Event], form: str) -> list[Event]:
        """Whichever form of a message comes first is kept."""
        digest = _digest(events)
        if self.state.pop("seen" if form == "shown" else "shown", None) == digest:
            return []
        self.state[form] = digest
        if events and events[0].kind is Kind.PROMPT:
            turns = self.state.get("turns", "").splitlines()[-MAX_UNDONE_TURNS:]
            self.state["turns"] = "\n".join([*turns, f"{self.time} {quote(events[0].id)}"])
        return events


def _digest(events: list[Event]) -> str:
    return str(zlib.crc32(" ".join(f"{e.kind} {e.text.strip()}" for e in events).encode()))


def _user_texts(message: Json) -> list[str]:
    """Without the instructions and the surroundings, which are not worth keeping."""
    texts = (string(part.get("text")) for part in mappings(message.get("content")))
    return [text for text in texts if text and origin.classify(text)[0] is Kind.PROMPT]


def _plan_in(script: str) -> list[Todo]:
    """The default model calls its tools from JavaScript."""
    steps = _PLAN_STEP.findall(script) if "tools.update_plan(" in script else []
    return [Todo(step.replace('\\"', '"'), todo_status(status)) for step, status in steps]
