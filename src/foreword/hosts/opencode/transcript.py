"""OpenCode's sessions, from its database or from the output of `opencode export`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from sqlite3 import Connection, Cursor

from msgspec.structs import replace

from foreword.core.events import Batch, Event, Kind, Rewind
from foreword.hosts.base import UnreadFormat
from foreword.hosts.common import jsonl, sqlite
from foreword.hosts.common.fields import Json, mapping, mappings, string, text_of
from foreword.hosts.common.parser import State, TranscriptParser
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
_SESSION_IDS = "SELECT id FROM session"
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
    copied = {id for path in databases if older for id in sqlite.first_column(path, _SESSION_IDS)}
    return databases + sorted(path for path in older if path.stem not in copied)


def recognises(path: Path) -> bool:
    if sqlite.is_database(path):
        tables = sqlite.tables(path)
        return {"session", "message", "part"} <= tables or _is_version_2(tables)
    return _is_older_session(path) or bool(_EXPORT.match(jsonl.opening(path)))


def read(path: Path, cursor: str = "", session: str = "") -> Iterator[Batch]:
    if _is_older_session(path):
        raise UnreadFormat("OpenCode's older storage/ tree")
    if not sqlite.is_database(path):
        return Parser(path, State()).document(cursor)
    if _is_version_2(sqlite.tables(path)):
        raise UnreadFormat("OpenCode 2's database")
    return sqlite.batches(path, cursor, _LATEST, session, partial(_read_session, path))


def _is_older_session(path: Path) -> bool:
    return any(map(path.absolute().match, _OLDER_SESSIONS))


def _is_version_2(tables: set[str]) -> bool:
    return "session_v2" in tables and "part" not in tables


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


class Parser(TranscriptParser[Json, State]):
    """A record is one message, as `{info, parts}`."""

    host = HOST

    def records_in(self, document: Json) -> list[Json]:
        info = mapping(document.get("info"))
        self.state = _state(*(string(info.get(key)) for key in ("id", "directory", "parentID")))
        return mappings(document.get("messages"))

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


def _state(session: str, folder: str, parent: str) -> State:
    return State(parent or session, subagent=session if parent else "", folder=folder)


def _read_session(
    path: Path, connection: Connection, session: str, since: int, batch: Batch
) -> None:
    found = connection.execute(_SESSION, (session,))
    names = (column[0] for column in found.description)
    row = defaultdict(str, zip(names, map(string, found.fetchone() or ()), strict=False))
    parser = Parser(path, _state(session, row["directory"], row["parent_id"]))
    parts = defaultdict(list)
    for message, part in _rows(connection.execute(_PARTS, (session, since)), batch):
        parts[message].append(part)
    for message, info in _rows(connection.execute(_MESSAGES, (session, since)), batch):
        parser.add({"info": info, "parts": parts[message]}, batch)
    if batch.events and (messages := connection.execute(_ALL, (session,)).fetchall()):
        # `/undo` notes where it cuts. The next prompt deletes the messages from there on.
        kept, cut = [id for id, _ in messages], jsonl.object_in(row["revert"])
        if cut.get("messageID") in kept:
            del kept[kept.index(cut["messageID"]) + bool(cut.get("partID")) :]
        batch.events += parser.rewind(Rewind(kept=kept), None if parts else messages[-1][1])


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
