"""OpenCode's sessions, from its database or from the output of `opencode export`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection, Cursor

from msgspec.structs import replace

from foreword.core.events import Batch, Event, Kind, Rewind
from foreword.errors import ForewordError
from foreword.hosts.base import UnreadFormat
from foreword.hosts.common import jsonl, sqlite
from foreword.hosts.common.fields import Json, mapping, mappings, string, text_of
from foreword.hosts.common.parser import BaseParser
from foreword.hosts.common.payloads import said
from foreword.hosts.common.tools import tool_event
from foreword.hosts.opencode import HOST, data_folder, database
from foreword.hosts.opencode.origin import classify

_EXPORT = re.compile(rb'\{\s*(?:"messages":\s*\[\s*\{\s*)?"(?:info":\s*\{|parts":\s*\[)')
_PART_TYPES = frozenset(
    """agent compaction file patch reasoning retry snapshot step-finish step-start subtask text
    tool""".split()  # noqa: SIM905
)
_LATEST = ("part", "time_updated")
_OLDER_SESSIONS = ("storage/session/*/*.json", "project/*/storage/session/info/*.json")
_SESSION = "SELECT * FROM session WHERE id = ?"
_ALL = "SELECT id, time_created FROM message WHERE session_id = ? ORDER BY time_created, id"
_CHANGED = "SELECT message_id FROM part WHERE session_id = ? AND coalesce(time_updated, 0) >= ?"
_MESSAGES = f"SELECT id, id, data FROM message WHERE id IN ({_CHANGED}) ORDER BY time_created, id"
_PARTS = f"SELECT message_id, id, data FROM part WHERE message_id IN ({_CHANGED}) ORDER BY id"


def find(env: Mapping[str, str]) -> list[Path]:
    found = {*data_folder(env).glob("opencode*.db"), database(env)}
    databases = sorted(path for path in found if path.is_file())
    # A newer release copies these into its database, and leaves them where they were.
    older = [path for pattern in _OLDER_SESSIONS for path in data_folder(env).glob(pattern)]
    copied = {name for path in databases for name in _session_ids(path)} if older else set()
    return databases + sorted(path for path in older if path.stem not in copied)


def recognises(path: Path) -> bool:
    if sqlite.is_database(path):
        return sqlite.has_tables(path, "session", "message", "part") or _is_version_2(path)
    return _is_older_session(path) or bool(_EXPORT.match(jsonl.opening(path)))


def read(path: Path, cursor: str = "", session: str = "") -> Iterator[Batch]:
    if _is_older_session(path):
        raise UnreadFormat("OpenCode's older storage/ tree")
    if sqlite.is_database(path) and _is_version_2(path):
        raise UnreadFormat("OpenCode 2's database")
    if sqlite.is_database(path):
        return _read_database(path, cursor, session)
    return _read_export(path, cursor)


def _is_older_session(path: Path) -> bool:
    return any(map(path.absolute().match, _OLDER_SESSIONS))


def _is_version_2(path: Path) -> bool:
    return sqlite.has_tables(path, "session_v2") and not sqlite.has_tables(path, "part")


def _session_ids(path: Path) -> list[str]:
    with suppress(ForewordError), sqlite.opened(path) as connection:
        return [name for (name,) in connection.execute("SELECT id FROM session")]
    return []


def was_aborted(record: Json) -> bool:
    return mapping(record.get("error")).get("name") == "MessageAbortedError"


def prompt(base: Event, parts: list[Json]) -> list[Event]:
    """Synthetic parts are attachments and the host's own requests; ignored ones are notices."""
    texts = (part for part in parts if part.get("type") == "text")
    typed = [part for part in texts if not (part.get("synthetic") or part.get("ignored"))]
    if base.subagent:
        return said(base, Kind.SUBAGENT, text_of(typed))
    own = [classify(string(part.get("text"))) for part in typed]
    if words := "\n".join(text for kind, text in own if kind is Kind.PROMPT):
        return said(replace(base, attaches_mentions=True), Kind.PROMPT, words)
    return said(replace(base, accepts_context=False), Kind.NOTICE, text_of(typed))


def call(base: Event, part: Json) -> list[Event]:
    state = mapping(part.get("state"))
    if state.get("status") in ("pending", "running") or not part.get("tool"):
        return []
    failed = state.get("status") == "error" or bool(mapping(state.get("metadata")).get("exit"))
    output = text_of(state.get("output") or state.get("error") or state.get("content"))
    base = replace(base, id=string(part.get("callID")) or base.id)
    return [tool_event(base, string(part["tool"]), mapping(state.get("input")), output, failed)]


class Parser(BaseParser[Json]):
    """A record is one message, as `{info, parts}`."""

    host = HOST
    version = 2

    def begin_session(self, session: str, folder: str, parent: str) -> None:
        subagent = session if parent else ""
        self.state = {"session": parent or session, "subagent": subagent, "folder": folder}

    def parse(self, record: Json) -> list[Event] | None:
        parts = mappings(record.get("parts"))
        events = self._message(mapping(record.get("info")), parts)
        is_known = all(string(part.get("type")) in _PART_TYPES for part in parts)
        return events if events or is_known else None

    def _message(self, info: Json, parts: list[Json]) -> list[Event] | None:
        base = self.base(string(info.get("id")), mapping(info.get("time")).get("created"))
        if info.get("role") == "user":
            if any(part.get("type") == "compaction" for part in parts):
                return [replace(base, kind=Kind.COMPACTED)]
            return prompt(base, parts)
        if info.get("role") != "assistant":
            return None
        kind = Kind.SUMMARY if info.get("summary") is True else Kind.ANSWER
        events = []
        for number, part in enumerate(parts):
            own = replace(base, id=string(part.get("id")) or f"{base.id}-{number}")
            if part.get("type") == "tool":
                events += call(own, part)
            elif part.get("type") == "text" and not _is_streaming(part, info):
                events += said(own, kind, part.get("text"))
        if was_aborted(info):
            events.append(replace(base, kind=Kind.INTERRUPT))
        return events


def _read_export(path: Path, cursor: str) -> Iterator[Batch]:
    parser = Parser(path)

    def messages(document: Json) -> list[Json]:
        info = mapping(document.get("info"))
        parser.begin_session(*(string(info.get(key)) for key in ("id", "directory", "parentID")))
        return mappings(document.get("messages"))

    return parser.document(cursor, messages)


def _read_database(path: Path, cursor: str, only: str) -> Iterator[Batch]:
    def read_since(connection: Connection, session: str, since: int, batch: Batch) -> None:
        found = connection.execute(_SESSION, (session,))
        row = dict(
            zip((column[0] for column in found.description), found.fetchone() or (), strict=False)
        )
        parser = Parser(path)
        parser.begin_session(session, string(row.get("directory")), string(row.get("parent_id")))
        parts = defaultdict(list)
        for message, part in _rows(connection.execute(_PARTS, (session, since)), batch):
            parts[message].append(part)
        for message, info in _rows(connection.execute(_MESSAGES, (session, since)), batch):
            parser.add({"info": info, "parts": parts[message]}, batch)
        if batch.events and (messages := connection.execute(_ALL, (session,)).fetchall()):
            kept = _not_undone([name for name, _ in messages], string(row.get("revert")))
            batch.events += parser.rewind(Rewind(kept=kept), None if parts else messages[-1][1])

    return sqlite.batches(path, cursor, Parser.version, _LATEST, only, read_since)


def _not_undone(messages: list[str], revert: str) -> list[str]:
    """`/undo` notes where it cuts. The next prompt deletes the messages from there on."""
    with suppress(ValueError, RecursionError):
        cut = jsonl.decode(revert.encode())
        return messages[: messages.index(string(cut.get("messageID"))) + bool(cut.get("partID"))]
    return messages


def _rows(rows: Cursor, batch: Batch) -> Iterator[tuple[str, Json]]:
    for message, own_id, text in rows:
        data = string(text).encode()
        batch.bytes_read += len(data)
        try:
            yield message, jsonl.decode(data) | {"id": own_id}
        except (ValueError, RecursionError):
            batch.broken_records += 1


def _is_streaming(part: Json, message: Json) -> bool:
    time = mapping(part.get("time"))
    return "start" in time and "end" not in time and not message.get("error")
