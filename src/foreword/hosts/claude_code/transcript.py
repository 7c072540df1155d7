"""Claude Code's transcripts. The structs name only what is read, so the bulk is never built."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from foreword.core.events import Batch, Event, Kind, Rewind
from foreword.hosts.claude_code import HOST, config_folder
from foreword.hosts.claude_code.origin import classify, plan_of, summary_of
from foreword.hosts.common import jsonl
from foreword.hosts.common.fields import Json, mapping, seconds, string, text_of
from foreword.hosts.common.parser import BaseParser
from foreword.hosts.common.payloads import said
from foreword.hosts.common.tools import as_text

_BOOKKEEPING = frozenset(
    """agent-name ai-title api-request api-request-blob api-request-route api-request-shape
    atis-latch attribution-snapshot call-started cost-state custom-title file-history-delta
    file-history-snapshot last-prompt mode permission-mode pr-link progress queue-operation
    summary tag tools-used""".split()  # noqa: SIM905
)
_NEVER_TYPED = ("system", "loop_wakeup", "schedule_wakeup", "poll_event")
_COMMANDS = ("<command-name>", "<local-command-caveat>", "<bash-input>")
_REFUSAL = "The user doesn't want to proceed with this tool use."
_REASON_FOR_REFUSAL = "the user said:\n"


class Block(Struct, gc=False):
    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    content: Any = None
    is_error: bool | None = None


class Message(Struct, gc=False):
    content: str | list[Block] | None = None


class Origin(Struct, gc=False):
    kind: str = "human"


class Attachment(Struct, gc=False, rename="camel"):
    type: str = ""
    prompt: Any = None
    origin: Origin | None = None
    command_mode: str | None = None


class ToolResult(Struct, gc=False, rename="camel", omit_defaults=True):
    """Of a call that asked the user something."""

    answers: Any = None
    annotations: Any = None
    response: Any = None
    afk_timeout_ms: Any = None


class Record(Struct, gc=False, rename="camel"):
    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | msgspec.UnsetType | None = msgspec.UNSET
    timestamp: str | float | None = None
    session_id: str | None = None
    agent_id: str | None = None
    cwd: str | None = None
    message: Message | str | None = None
    attachment: Attachment | None = None
    origin: Origin | None = None
    tool_use_result: ToolResult | list[Any] | str | float | bool | None = None
    prompt_source: str | None = None
    plan_content: Any = None
    is_meta: bool | None = None
    is_sidechain: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None


def find(env: Mapping[str, str]) -> list[Path]:
    projects = config_folder(env) / "projects"
    return [*sorted(projects.glob("*/*.jsonl")), *sorted(projects.glob("*/*/subagents/*.jsonl"))]


def recognises(path: Path) -> bool:
    return any(map(_is_ours, jsonl.first_records(path)))


def read(path: Path, cursor: str = "", session: str = "") -> Iterator[Batch]:
    return Parser(path).batches(cursor)


def _is_ours(record: Json) -> bool:
    if record.get("type") in ("user", "assistant") and "message" in record:
        return True
    return "sessionId" in record and ("uuid" in record or "type" in record)


class Parser(BaseParser[Record]):
    host = HOST
    version = 2
    decoder = msgspec.json.Decoder(Record)

    def parse(self, record: Record) -> list[Event] | None:
        events = self._rewind_before(record)
        if record.uuid and not record.is_sidechain:
            self.state["last"] = record.uuid
            self.state["is_linked"] = "yes" if record.parent_uuid else ""
        own = self._events(record)
        return own if own is None else events + own

    def _rewind_before(self, record: Record) -> list[Event]:
        """No record tells of a rewind. The next prompt just has the same parent as an old one."""
        parent = record.parent_uuid
        if parent is msgspec.UNSET or parent == self.state.get("last") or not _opens_turn(record):
            return []
        if not (parent or self.state.get("is_linked")):
            return []
        earlier = jsonl.records_with(self.path, parent or "user", self.offset)
        siblings = [
            one for one in _valid(earlier) if one.parent_uuid == parent and _opens_turn(one)
        ]
        # A resumed session may write old records again.
        if not siblings or record.uuid in (one.uuid for one in siblings):
            return []
        return self.rewind(Rewind(siblings[0].uuid or "", seconds(siblings[0].timestamp, math.inf)))

    def _events(self, record: Record) -> list[Event] | None:
        if record.type in _BOOKKEEPING:
            return []
        if record.cwd:
            self.state.setdefault("folder", record.cwd)
        if record.session_id:
            self.state["session"] = record.session_id
        match record.type:
            case "user" if _content(record) is not None:
                return self._user(record)
            case "assistant" if _content(record) is not None:
                return self._assistant(record)
            case "system" if record.subtype == "compact_boundary":
                return [replace(self._base(record), kind=Kind.COMPACTED)]
            case "attachment" if record.attachment and record.attachment.type == "queued_command":
                queued = record.attachment
                mode = None if queued.command_mode == "prompt" else queued.command_mode
                source = mode or (queued.origin.kind if queued.origin else None)
                return _spoken(self._base(record), text_of(queued.prompt), source)
            case "system" | "attachment":
                return []
        return None

    def _base(self, record: Record) -> Event:
        base = self.base(record.uuid, record.timestamp)
        if record.is_sidechain:
            base.subagent = record.agent_id or "sidechain"
        return base

    def _user(self, record: Record) -> list[Event]:
        base, blocks = self._base(record), _blocks(record)
        events = [e for b in blocks if b.type == "tool_result" for e in self._result(record, b)]
        text = "\n".join(block.text for block in blocks if block.text)
        if not text or record.is_meta:
            return events
        if record.is_compact_summary:
            return events + said(base, Kind.SUMMARY, summary_of(text))
        events += self.end_all_calls()
        if record.plan_content:
            return events + said(base, Kind.PLAN, plan_of(text))
        return events + _spoken(base, text, _source(record))

    def _result(self, record: Record, block: Block) -> list[Event]:
        base, output, result = self._base(record), text_of(block.content), record.tool_use_result
        if isinstance(result, ToolResult) and result.answers:
            output = as_text(result)
        events = self.end_call(block.tool_use_id or "", output, bool(block.is_error))
        call = events[0].tool if events else None
        # An MCP server words its own errors, so it could pose as the user here.
        if call and call.failed and output.startswith(_REFUSAL) and "__" not in call.name:
            call.output, _, reason = output.partition(_REASON_FOR_REFUSAL)
            events += [] if base.subagent else _spoken(base, reason, "user")
        return events

    def _assistant(self, record: Record) -> list[Event]:
        base, blocks = self._base(record), _blocks(record)
        text = "\n".join(block.text for block in blocks if block.text)
        events = said(base, Kind.NOTICE if record.is_api_error_message else Kind.ANSWER, text)
        for block in blocks:
            if block.type == "tool_use":
                name, arguments = string(block.name), mapping(block.input)
                self.begin_call(base, block.id or "", name, arguments, record.cwd or "")
        return events


def _content(record: Record) -> str | list[Block] | None:
    return record.message.content if isinstance(record.message, Message) else record.message


def _blocks(record: Record) -> list[Block]:
    content = _content(record)
    return [Block("text", content)] if isinstance(content, str) else content or []


def _valid(records: Iterator[Json]) -> Iterator[Record]:
    for record in records:
        with suppress(msgspec.ValidationError):
            yield msgspec.convert(record, Record)


def _opens_turn(record: Record) -> bool:
    """A prompt or a command of the user's, and not a tool's result or an interruption."""
    if record.type != "user" or record.is_sidechain or record.is_compact_summary:
        return False
    blocks = _blocks(record)
    if not blocks or any(block.type == "tool_result" for block in blocks):
        return False
    text = "\n".join(block.text for block in blocks if block.text)
    return classify(text, _source(record))[0] is Kind.PROMPT or text.startswith(_COMMANDS)


def _source(record: Record) -> str | None:
    """`origin` says who wrote it. Older records only say how it came, or say nothing."""
    if record.origin and record.prompt_source not in _NEVER_TYPED:
        return record.origin.kind
    return record.prompt_source


def _spoken(base: Event, text: str, source: str | None) -> list[Event]:
    kind, text = classify(text, "user" if base.subagent else source)
    if kind is Kind.INTERRUPT:
        return [replace(base, kind=kind)]
    if kind is Kind.PROMPT and base.subagent:
        kind = Kind.SUBAGENT
    return said(base, kind, text)
