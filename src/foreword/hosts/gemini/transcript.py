"""Gemini CLI's transcripts: a log of changes, in which a message recurs as it is filled in."""

import hashlib
import math
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import field
from msgspec.structs import replace

from foreword.core.events import Batch, Event, Kind, Rewind
from foreword.hosts.common import jsonl
from foreword.hosts.common.fields import Json, mapping, mappings, seconds, string, text_of
from foreword.hosts.common.parser import State, TranscriptParser
from foreword.hosts.common.payloads import said
from foreword.hosts.common.tools import tool_event
from foreword.hosts.gemini import HOST, config_folder
from foreword.hosts.gemini.origin import SURROUNDINGS, classify
from foreword.text.frames import strip_injected

# The host's fixed reply to a summary: the one sure sign of a compaction.
ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"

_ROOT_FILE = ".project_root"
_INTERRUPTED = "[The previous response was interrupted before it completed.]"
_BAD_EXIT = re.compile(r"^Exit Code: -?[1-9]", re.MULTILINE)


def find(env: Mapping[str, str]) -> list[Path]:
    own = config_folder(env)
    folders = own, own.parent / ".cache" / own.name  # the second is for macOS's sandbox
    found = (path for folder in folders for path in folder.glob("tmp/*/chats/**/*.json*"))
    return sorted(path for path in found if path.suffix in (".json", ".jsonl"))


def recognises(path: Path) -> bool:
    opening = jsonl.opening(path)
    return opening.startswith(b"{") and b'"sessionId"' in opening and b'"projectHash"' in opening


def read(path: Path, cursor: str = "", session: str = "") -> Iterator[Batch]:
    parser = Parser(path, LogState())
    return parser.document(cursor) if path.suffix == ".json" else parser.batches(cursor)


def spoken(base: Event, text: str) -> list[Event]:
    kind, text = classify(text)
    if kind is Kind.PROMPT:
        return said(base, Kind.SUBAGENT if base.subagent else kind, text)
    if text.startswith(SURROUNDINGS):
        return []
    return said(replace(base, accepts_context=False), kind, text)


def model_text(message: Json) -> str:
    content = message.get("content")
    if isinstance(content, list):
        content = [part for part in mappings(content) if not part.get("thought")]
    return text_of(content)


def is_acknowledgement(record: Json) -> bool:
    return record.get("type") == "gemini" and text_of(record.get("content")) == ACKNOWLEDGEMENT


def call_event(base: Event, name: str, arguments: Json, output: str, failed: bool) -> Event:
    failed = failed or (name == "run_shell_command" and bool(_BAD_EXIT.search(output)))
    return tool_event(base, name, arguments, strip_injected(output), failed)


class LogState(State):
    message: str = ""  # the id of the last one
    given: list[str] = field(default_factory=list)  # the ids of its events so far
    is_copying: bool = False  # a compaction logs the messages that it keeps again, as new ones


class Parser(TranscriptParser[Json, LogState]):
    host = HOST

    def parse(self, record: Json) -> list[Event] | None:
        if "type" in record:
            return self._message(record)
        self.state.is_copying = False
        if "sessionId" in record:
            self._note_header(record)
        elif "$rewindTo" in record:
            return self._rewind_to(string(record["$rewindTo"]))
        elif not record.keys() & {"$set", "$patch"}:
            return None
        if self.state.message:  # a later list only repeats what was logged one by one
            return []
        messages = mappings(record.get("messages") or mapping(record.get("$set")).get("messages"))
        events: list[Event] = []
        for message in messages:
            events += self._message(message) or ()
            self.state.is_copying = False  # a list has each message once
        return events

    def _note_header(self, header: Json) -> None:
        state = self.state
        state.session = string(header["sessionId"])
        if header.get("kind") == "subagent" and self.path.parent.name != "chats":
            state.subagent, state.session = state.session, self.path.parent.name
        # The transcript names no folder. A file beside `chats` does, or else only a hash.
        parents = self.path.absolute().parents
        state.folder = next(_roots(folder / _ROOT_FILE for folder in parents[1:3]), "")
        if not state.folder:
            state.folder_sha256 = string(header.get("projectHash"))
            stores = (folder for folder in parents[2:4] if folder.name == "tmp")
            for root in _roots(file for store in stores for file in store.glob(f"*/{_ROOT_FILE}")):
                if hashlib.sha256(os.fsencode(root)).hexdigest() == state.folder_sha256:
                    state.folder = root

    def _message(self, message: Json) -> list[Event] | None:
        if self.state.is_copying:
            return []
        base = self.base(string(message.get("id")), message.get("timestamp"))
        if self.state.message != base.id:
            self.state.message, self.state.given = base.id, []
        if is_acknowledgement(message):
            self.state.is_copying = True
            return [replace(base, kind=Kind.COMPACTED)]
        match message.get("type"):
            case "user":
                return self._unless_given(self._user(base, message))
            case "gemini":
                return self._unless_given(self._model(base, message))
            case "info" if text_of(message.get("content")) == "Request cancelled.":
                return [replace(base, kind=Kind.INTERRUPT)]
            case "info" | "warning" | "error":
                return []
        return None

    def _rewind_to(self, first_id: str) -> list[Event]:
        earlier = jsonl.records_with(self.path, first_id, self.offset)
        first = next((record for record in earlier if record.get("id") == first_id), {})
        return self.rewind(Rewind(first_id, seconds(first.get("timestamp"), math.inf)))

    def _user(self, base: Event, message: Json) -> list[Event]:
        events = spoken(base, text_of(message.get("displayContent") or message.get("content")))
        following = b"".join(self.next_lines())
        if "displayContent" not in message and f'"{ACKNOWLEDGEMENT}"'.encode() in following:
            return [replace(event, kind=Kind.SUMMARY) for event in events]
        return events

    def _model(self, base: Event, message: Json) -> list[Event]:
        events = said(base, Kind.ANSWER, model_text(message).removeprefix(_INTERRUPTED))
        for number, call in enumerate(mappings(message.get("toolCalls"))):
            if call.get("status") in ("success", "error", "cancelled", None):
                own = replace(base, id=string(call.get("id")) or f"{base.id}-{number}")
                name, arguments = string(call.get("name")), mapping(call.get("args"))
                failed = call.get("status") in ("error", "cancelled")
                events.append(call_event(own, name, arguments, _result(call), failed))
        return events

    def _unless_given(self, events: list[Event]) -> list[Event]:
        events = [event for event in events if event.id not in self.state.given]
        self.state.given += [event.id for event in events]
        return events


def _result(call: Json) -> str:
    parts = mappings(call.get("result"))
    responses = [mapping(mapping(part.get("functionResponse")).get("response")) for part in parts]
    return "\n".join(string(each.get("output") or each.get("error")) for each in responses)


def _roots(files: Iterator[Path]) -> Iterator[str]:
    for file in files:
        with suppress(OSError):
            yield file.read_text("utf-8-sig", "replace").strip()
