"""Claude Code's transcripts."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec
from msgspec.structs import replace

from foreword.core.events import Batch, Event, Kind
from foreword.hosts.claude_code import HOST, config_folder
from foreword.hosts.claude_code.branches import BranchState, undone_by
from foreword.hosts.claude_code.origin import classify, plan_of, summary_of
from foreword.hosts.claude_code.records import Block, Record, ToolResult
from foreword.hosts.common import jsonl
from foreword.hosts.common.fields import Json, mapping, string, text_of
from foreword.hosts.common.parser import TranscriptParser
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


def find(env: Mapping[str, str]) -> list[Path]:
    projects = config_folder(env) / "projects"
    return [*sorted(projects.glob("*/*.jsonl")), *sorted(projects.glob("*/*/subagents/*.jsonl"))]


def recognises(path: Path) -> bool:
    return any(map(_is_ours, jsonl.first_records(path)))


def read(path: Path, cursor: str = "", session: str = "") -> Iterator[Batch]:
    return Parser(path, BranchState()).batches(cursor)


def _is_ours(record: Json) -> bool:
    if record.get("type") in ("user", "assistant") and "message" in record:
        return True
    return "sessionId" in record and ("uuid" in record or "type" in record)


class Parser(TranscriptParser[Record, BranchState]):
    host = HOST
    decoder = msgspec.json.Decoder(Record)

    def parse(self, record: Record) -> list[Event] | None:
        undone = undone_by(record, self.state, self.path, self.offset)
        rewind = self.rewind(undone) if undone else []
        events = self._events(record)
        return events if events is None else rewind + events

    def _events(self, record: Record) -> list[Event] | None:
        if record.type in _BOOKKEEPING:
            return []
        self.state.folder = self.state.folder or record.cwd or ""
        self.state.session = record.session_id or self.state.session
        match record.type:
            case "user" if record.content is not None:
                return self._user(record)
            case "assistant" if record.content is not None:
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
        base, blocks = self._base(record), record.blocks
        events = [
            e for b in blocks if b.type == "tool_result" for e in self._result(base, record, b)
        ]
        text = record.text
        if not text or record.is_meta:
            return events
        if record.is_compact_summary:
            return events + said(base, Kind.SUMMARY, summary_of(text))
        events += self.end_all_calls()
        if record.plan_content:
            return events + said(base, Kind.PLAN, plan_of(text))
        return events + _spoken(base, text, record.source)

    def _result(self, base: Event, record: Record, block: Block) -> list[Event]:
        output, result = text_of(block.content), record.tool_use_result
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
        base = self._base(record)
        events = said(
            base, Kind.NOTICE if record.is_api_error_message else Kind.ANSWER, record.text
        )
        for block in record.blocks:
            if block.type == "tool_use":
                name, arguments = string(block.name), mapping(block.input)
                self.begin_call(base, block.id or "", name, arguments, record.cwd or "")
        return events


def _spoken(base: Event, text: str, source: str | None) -> list[Event]:
    kind, text = classify(text, "user" if base.subagent else source)
    if kind is Kind.INTERRUPT:
        return [replace(base, kind=kind)]
    if kind is Kind.PROMPT and base.subagent:
        kind = Kind.SUBAGENT
    return said(base, kind, text)
