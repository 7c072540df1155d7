"""OpenClaw's transcripts: rows of a database, or lines of a file in older installs."""

import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from sqlite3 import Connection

from msgspec.structs import replace

from foreword.core.events import Batch, Event, Kind, Rewind
from foreword.hosts.base import UnreadFormat
from foreword.hosts.common import jsonl, sqlite
from foreword.hosts.common.fields import Json, mapping, mappings, string, text_of
from foreword.hosts.common.parser import State, TranscriptParser
from foreword.hosts.common.payloads import compaction, said
from foreword.hosts.openclaw import HOST, config_folder, origin

DATABASE = "agent/openclaw-agent.sqlite"  # in each agent's folder
DEFAULT_AGENT = "main"
# A reading starts this far before the last one's end, to take in the calls that were open then.
REREAD_ROWS = 20

_BOOKKEEPING = (
    "custom",
    "custom_message",
    "label",
    "model_change",
    "reset",
    "session_info",
    "thinking_level_change",
)
_SIDE_BRANCH = {"appendMode", "appendParentId"}  # of a leaf that the host moved for itself
_INCOGNITO = re.compile(r":(?:dashboard|subagent):incognito-", re.IGNORECASE)
_BEFORE_TASK, _AFTER_TASK = ("\n[Subagent Task]\n", "\n\nBegin. Execute the assigned task")
_ROWS = """SELECT event_json, event_zstd FROM transcript_events WHERE session_id = :session
    AND (seq >= :since
        OR seq = (SELECT min(seq) FROM transcript_events WHERE session_id = :session))
    ORDER BY seq"""
_LATEST = ("transcript_events", "seq")
_KEY = "SELECT session_key FROM session_windows WHERE session_id = ?"


def find(env: Mapping[str, str]) -> list[Path]:
    agents = config_folder(env) / "agents"
    files = (path for path in agents.glob("*/sessions/*.jsonl*") if ".deleted." not in path.name)
    return [*sorted(agents.glob(f"*/{DATABASE}")), *sorted(filter(recognises, files))]


def recognises(path: Path) -> bool:
    if sqlite.is_database(path):
        return "transcript_events" in sqlite.tables(path)
    return _is_archive(path) or any(map(_is_ours, jsonl.first_records(path)))


def read(path: Path, cursor: str = "", session: str = "") -> Iterator[Batch]:
    if sqlite.is_database(path):
        return _read_database(path, cursor, session)
    if _is_archive(path):
        raise UnreadFormat("OpenClaw's compressed archives")
    return Parser(path).batches(cursor)


def _is_archive(path: Path) -> bool:
    return path.suffix == ".zst" and path.absolute().match("agents/*/sessions/*.jsonl*")


def _is_ours(record: Json) -> bool:
    if record.get("type") == "session":
        return "cwd" in record or "version" in record
    return record.get("type") == "message" and "role" in mapping(record.get("message"))


def compartment_of(agent: str) -> str:
    return "" if agent in ("", DEFAULT_AGENT) else f"openclaw:{agent}"


def is_hidden(session_key: str) -> bool:
    """The host's own turns, and the sessions that it has promised to keep off the disk."""
    return "internal-session-effects" in session_key or bool(_INCOGNITO.search(session_key))


def is_subagent(session_key: str) -> bool:
    return ":subagent:" in session_key


def task(base: Event, text: str) -> list[Event]:
    """A subagent's task, without the instructions that the host puts around it."""
    own = text.rpartition(_BEFORE_TASK)[2].partition(_AFTER_TASK)[0]
    return said(base, Kind.SUBAGENT, own.strip())


def unwrapped(name: str, arguments: Json) -> tuple[str, Json]:
    """The model reaches all but the core tools, ours among them, through one named `tool_call`."""
    if name == "tool_call" and (inner := string(arguments.get("id"))):
        return inner.rpartition(":")[2], mapping(arguments.get("args"))
    return name, arguments


def has_failed(result: Json) -> bool:
    return bool(result.get("isError") or mapping(result.get("details")).get("exitCode"))


def answer(base: Event, message: Json) -> list[Event]:
    is_from_host = message.get("provider") == "openclaw"
    kind = Kind.NOTICE if is_from_host else Kind.ANSWER
    events = said(base, kind, text_of(message.get("content")))
    if message.get("stopReason") == "aborted":
        events.append(replace(base, kind=Kind.INTERRUPT, id=f"{base.id}-interrupt"))
    return events


class Parser(TranscriptParser[Json, State]):
    host = HOST

    def __init__(self, path: Path, session: str = "", key: str = "") -> None:
        """Only the database has a session's `key`, which says what kind of session it is."""
        super().__init__(path, State(session, subagent=session if is_subagent(key) else ""))
        self._key = key
        # By the record before each prompt. A rewind copies the whole session, so all are read anew.
        self._rewinds: dict[str, Rewind] = {}
        agent = path.absolute().parent.parent  # agents/<agent>/<folder>/<file>
        if agent.parent.name == "agents":
            self.state.compartment = compartment_of(agent.name)

    def parse(self, record: Json) -> list[Event] | None:
        kind = record.get("type")
        if kind in _BOOKKEEPING:
            return []
        if kind == "session":
            self.state.session = self.state.session or string(record.get("id"))
            self.state.folder = string(record.get("cwd"))
            return []
        base = self.base(string(record.get("id")), record.get("timestamp"))
        match kind:
            case "message":
                message = mapping(record.get("message"))
                if message.get("role") == "user":
                    rewind = Rewind(base.id, base.time, reaches_parent=True)
                    self._rewinds.setdefault(string(record.get("parentId")), rewind)
                return self._message(base, message)
            case "leaf":
                undone = self._rewinds.get(string(record.get("targetId")))
                is_rewind = "targetId" in record and not record.keys() & _SIDE_BRANCH
                return self.rewind(undone) if undone and is_rewind else []
            case "compaction":
                return compaction(base, record.get("summary"))
            case "branch_summary":
                return said(base, Kind.NOTICE, record.get("summary"))
        return None

    def _message(self, base: Event, message: Json) -> list[Event] | None:
        text = text_of(message.get("content"))
        match message.get("role"):
            case "user" if base.subagent:
                return self.end_all_calls() + task(base, text)
            case "user":
                if origin.is_machine(mapping(message.get("provenance"))):
                    return self.end_all_calls() + said(base, Kind.NOTICE, text)
                sender = mapping(message.get("__openclaw"))
                base.from_guest = origin.is_guest(sender, self._key, text)
                return self.end_all_calls() + said(base, *origin.classify(text))
            case "assistant":
                for part in mappings(message.get("content")):
                    if part.get("type") == "toolCall":
                        call = unwrapped(string(part.get("name")), mapping(part.get("arguments")))
                        self.begin_call(base, string(part.get("id")), *call)
                return answer(base, message)
            case "toolResult":
                return self.end_call(string(message.get("toolCallId")), text, has_failed(message))
            case "custom" | "bashExecution":
                return []
        return None


def _read_database(path: Path, cursor: str, only: str) -> Iterator[Batch]:
    has_keys = "session_windows" in sqlite.tables(path)

    def read_since(database: Connection, session: str, since: int, batch: Batch) -> None:
        row = database.execute(_KEY, (session,)).fetchone() if has_keys else None
        key = string(row[0]) if row else ""
        if is_hidden(key):
            return
        parser = Parser(path, session, key)
        rows = database.execute(_ROWS, {"session": session, "since": since - REREAD_ROWS})
        for text, compressed in rows:
            line = text.encode() if isinstance(text, str) else text or _decompressed(compressed)
            parser.add_line(line + b"\n", batch)
            parser.offset += len(line)
        batch.bytes_read += parser.offset

    return sqlite.batches(path, cursor, _LATEST, only, read_since)


def _decompressed(data: bytes | None) -> bytes:
    """What cannot be decompressed is returned as it is, and so counts as a broken record."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        return zstd.ZstdDecompressor().decompress(data or b"", jsonl.MAX_LINE_BYTES)
    except zstd.ZstdError:
        return data or b""
