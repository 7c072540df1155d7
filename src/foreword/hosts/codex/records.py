"""The records of a rollout file. A message is there twice: as the model saw it and as shown."""

import re
import zlib
from typing import Literal
from urllib.parse import unquote

from msgspec import Struct, field
from msgspec.structs import replace

from foreword.core.events import NO_LINES, Event, FileUse, Kind, Rewind, Todo, ToolCall
from foreword.hosts.codex import HOST, origin
from foreword.hosts.common import jsonl
from foreword.hosts.common.envelopes import is_envelope
from foreword.hosts.common.fields import Json, absolute, integer, mapping, mappings, string, text_of
from foreword.hosts.common.jsonl import object_in
from foreword.hosts.common.parser import State, TranscriptParser
from foreword.hosts.common.payloads import compaction, said
from foreword.hosts.common.tools import as_text, todo_status, tool_event

SHOWN_WITHIN_LINES = 4
MAX_UNDONE_TURNS = 100

Form = Literal["shown", "seen"]  # to the user, or by the model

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
    return {"input": call["input"]} if "input" in call else object_in(string(call.get("arguments")))


class Copy(Struct):
    """How far an older fork has come in its copy of its parent's records."""

    parent: str
    fork: str
    forked_at: float
    prompts: int = 0
    turn: str = ""


class RolloutState(State):
    has_header: bool = False
    has_items: bool = False  # newer files give each finished step as an item
    shows_prompts: bool = False  # whether the file has prompts as shown, and not only as seen
    # The digest of the last message in each form, until it comes in the other form.
    unmatched: dict[Form, int] = field(default_factory=dict)
    turns: list[tuple[str, float]] = field(default_factory=list)  # recent prompts' ids and times
    copy: Copy | None = None


class RecordParser(TranscriptParser[Json, RolloutState]):
    host = HOST

    def parse(self, record: Json) -> list[Event] | None:
        kind, payload = string(record.get("type")), mapping(record.get("payload"))
        if kind in _BOOKKEEPING:
            return []
        if kind == "session_meta":
            # A copied history brings its own header along.
            return [] if self.state.has_header else self.begin(payload, record.get("timestamp"))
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
        self.state = RolloutState(
            session=string(header.get("session_id")) or parent or own,
            subagent=own if parent or is_machine else "",
            folder=string(header.get("cwd")),
            remote_url=_CREDENTIALS.sub("", remote),
            has_header=True,
            has_items=header.get("history_mode") == "paginated",
        )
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
        turns = self.state.turns
        if not turns or count < 1:
            return []
        self.state.turns = turns[:-count]
        return self.rewind(Rewind(*turns[-count:][0]))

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
        if kind in _CALLS and name == "exec" and (todos := _plan_in(string(item.get("input")))):
            return [replace(base, kind=Kind.PLAN, todos=todos)]
        if kind in _CALLS and (name in _CALLS_WITHOUT_ITEM or not self.state.has_items):
            self.begin_call(base, call_id, name, arguments_of(item))
        elif kind in _RESULTS:
            output = text_of(item.get("output"))
            code = _EXIT_CODE.search(output)
            return self.end_call(call_id, output, bool(code and (code[1] or code[2]) != "0"))
        elif kind == "message" and not self.state.has_items:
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
        lines = (line for line in self.next_lines(SHOWN_WITHIN_LINES) if b'"user_message"' in line)
        shown = (string(mapping(object_in(line).get("payload")).get("message")) for line in lines)
        is_shown_next = any(_digest(origin.spoken(base, each)) == digest for each in shown)
        return is_shown_next or self.state.unmatched.get("shown") == digest

    def _shows_prompts(self) -> bool:
        """False also at the file's end, where the host may be about to write the event."""
        if not self.state.shows_prompts:
            self.state.shows_prompts = any(jsonl.records_with(self.path, "user_message"))
        return self.state.shows_prompts and bool(self.next_lines())

    def _once(self, events: list[Event], form: Form) -> list[Event]:
        """Whichever form of a message comes first is kept."""
        digest, state = _digest(events), self.state
        if state.unmatched.pop("seen" if form == "shown" else "shown", None) == digest:
            return []
        state.unmatched[form] = digest
        if events and events[0].kind is Kind.PROMPT:
            state.turns = [*state.turns[-MAX_UNDONE_TURNS:], (events[0].id, self.time)]
        return events


def _digest(events: list[Event]) -> int:
    return zlib.crc32(" ".join(f"{e.kind} {e.text.strip()}" for e in events).encode())


def _user_texts(message: Json) -> list[str]:
    """Without the instructions and the surroundings, which are not worth keeping."""
    texts = (string(part.get("text")) for part in mappings(message.get("content")))
    return [text for text in texts if text and origin.classify(text)[0] is Kind.PROMPT]


def _plan_in(script: str) -> list[Todo]:
    """The default model calls its tools from JavaScript."""
    steps = _PLAN_STEP.findall(script) if "tools.update_plan(" in script else []
    return [Todo(step.replace('\\"', '"'), todo_status(status)) for step, status in steps]
