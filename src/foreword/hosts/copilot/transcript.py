"""Copilot CLI's transcripts. A session's subagents write into the same file."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from foreword.core.events import Batch, Event, Kind
from foreword.hosts.common import jsonl
from foreword.hosts.common.fields import Json, mapping, string
from foreword.hosts.common.parser import State, TranscriptParser
from foreword.hosts.common.payloads import compaction, said
from foreword.hosts.copilot import HOST, TRANSCRIPT_NAME, sessions_folder, tools
from foreword.hosts.copilot.origin import classify

COMPACTION = "session.compaction_complete"
_ADDED_BY_HOOKS = re.compile(r'\n\nTool "[^"]*" succeeded\. Additional guidance from postToolUse')
# A type is a family and a name, as in `hook.start`. What is not read of these is bookkeeping.
_FAMILIES = frozenset(
    """assistant external_tool hook model permission session skill subagent system tool
    tool_search""".split()  # noqa: SIM905
)


def find(env: Mapping[str, str]) -> list[Path]:
    return sorted(sessions_folder(env).glob(f"*/{TRANSCRIPT_NAME}"))


def recognises(path: Path) -> bool:
    return any(
        record.get("type") in ("session.start", "user.message") and "data" in record
        for record in jsonl.first_records(path)
    )


def read(path: Path, cursor: str = "", session: str = "") -> Iterator[Batch]:
    return Parser(path, State(session=path.parent.name)).batches(cursor)


def is_compaction(record: Json) -> bool:
    """Of the main agent's context, and not a failed attempt."""
    succeeded = bool(mapping(record.get("data")).get("success"))
    return record.get("type") == COMPACTION and succeeded and not record.get("agentId")


class Parser(TranscriptParser[Json, State]):
    host = HOST

    def parse(self, record: Json) -> list[Event] | None:
        kind, data = string(record.get("type")), mapping(record.get("data"))
        base = self.base(string(record.get("id")), record.get("timestamp"))
        base.subagent = string(record.get("agentId"))
        call_id = string(data.get("toolCallId"))
        match kind:
            case "session.start":
                self.state.session = string(data.get("sessionId")) or self.state.session
                self.state.folder = string(mapping(data.get("context")).get("cwd"))
            case "user.message":
                return _spoken(base, data) if "content" in data else None
            case "assistant.message":
                return said(base, Kind.ANSWER, data["content"]) if "content" in data else None
            case "tool.execution_start":
                name = string(data.get("toolName"))
                self.begin_call(base, call_id, name, tools.arguments_of(data.get("arguments")))
            case "tool.execution_complete":
                result, error = mapping(data.get("result")), mapping(data.get("error"))
                output = string(result.get("content")) or string(error.get("message"))
                output = _ADDED_BY_HOOKS.split(output)[0]
                return self.end_call(call_id, output, tools.has_failed(output, bool(error)))
            case "abort" if not base.subagent:
                return [*self.end_all_calls(), replace(base, kind=Kind.INTERRUPT)]
            case "session.compaction_complete" if is_compaction(record):
                compacted, *summary = compaction(base, data.get("summaryContent"))
                return [replace(compacted, id=base.id), *summary]  # as a hook reports it
            case _ if kind != "abort" and kind.partition(".")[0] not in _FAMILIES:
                return None
        return []


def _spoken(base: Event, data: Json) -> list[Event]:
    """`content` is what was typed, without the attachments and context that the model is sent."""
    kind, text = classify(string(data.get("content")))
    if base.subagent:
        kind = Kind.SUBAGENT
    elif data.get("source") not in (None, "user") or data.get("isAutopilotContinuation"):
        kind = Kind.NOTICE
    return said(base, kind, text)
