"""Claude Code's transcripts. The structs name only what is read, so the bulk is never built."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from foreword.core.events import Batch, Event, Kind
from foreword.hosts.claude_code import HOST, config_folder
from foreword.hosts.claude_code.origin import HOST_SOURCES, classify, summary_of
from foreword.hosts.common import jsonl
from foreword.hosts.common.fields import Json, mapping, string, text_of
from foreword.hosts.common.parser import BaseParser
from foreword.hosts.common.payloads import said
from foreword.hosts.common.tools import as_text

_BOOKKEEPING = frozenset(
    """agent-name ai-title api-request api-request-blob api-request-route api-request-shape
    atis-latch attribution-snapshot call-started cost-state custom-title file-history-delta
    file-history-snapshot last-prompt mode permission-mode pr-link progress queue-operation
    summary tag tools-used""".split()  # noqa: SIM905
)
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
    timestamp: str | float | None = None
    session_id: str | None = None
    agent_id: str | None = None
    cwd: str | None = None
    message: Message | str | None = None
    attachment: Attachment | None = None
    origin: Origin | None = None
    tool_use_result: ToolResult | list[Any] | str | float | bool | None = None
    prompt_source: str | None = None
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
                is_typed = _is_human(queued.origin) and queued.command_mode in (None, "prompt")
                return _spoken(self._base(record), text_of(queued.prompt), is_typed)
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
        is_typed = _is_human(record.origin) and record.prompt_source not in HOST_SOURCES
        return events + self.end_all_calls() + _spoken(base, text, is_typed)

    def _result(self, record: Record, block: Block) -> list[Event]:
        base, output, result = self._base(record), text_of(block.content), record.tool_use_result
        if isinstance(result, ToolResult) and result.answers:
            output = as_text(result)
        events = self.end_call(block.tool_use_id or "", output, bool(block.is_error))
        call = events[0].tool if events else None
        # An MCP server words its own errors, so it could pose as the user here.
        if call and call.failed and output.startswith(_REFUSAL) and "__" not in call.name:
            call.output, _, reason = output.partition(_REASON_FOR_REFUSAL)
            events += said(base, Kind.PROMPT, "" if base.subagent else reason)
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


def _is_human(origin: Origin | None) -> bool:
    return origin is None or origin.kind == "human"


def _spoken(base: Event, text: str, is_typed: bool) -> list[Event]:
    kind, text = classify(text, is_typed or bool(base.subagent))
    if kind is Kind.INTERRUPT:
        return [replace(base, kind=kind)]
    if kind is Kind.PROMPT and base.subagent:
        kind = Kind.SUBAGENT
    return said(base, kind, text)
