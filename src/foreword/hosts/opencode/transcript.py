"""OpenCode's sessions, from its database or from the output of `opencode export`."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from sqlite3 import Connection, Cursor

from msgspec.structs import replace

from foreword.core.events import Batch, Event, Kind, Parent, Rewind
from foreword.hosts.base import UnreadFormat
from foreword.hosts.common import jsonl, sqlite
from foreword.hosts.common.fields import Json, mapping, mappings, seconds, string, text_of
from foreword.hosts.common.parser import State, TranscriptParser
from foreword.hosts.common.payloads import said
from foreword.hosts.common.tools import as_text, tool_event
from foreword.hosts.opencode import HOST, data_folder, database, version2
from foreword.hosts.opencode.commands import Commands
from foreword.hosts.opencode.origin import classify, is_automatic

_EXPORT = re.compile(rb'\{\s*(?:"messages":\s*\[\s*\{\s*)?"(?:info":\s*\{|parts":\s*\[)')
_PART_TYPES = frozenset(
    """agent compaction file patch reasoning retry snapshot step-finish step-start subtask text
    tool""".split()  # noqa: SIM905
)
_OUR_TOOLS = re.compile(r"\btools\W{1,3}foreword\b")
_BEFORE_TASK = "You are a subagent spawned by another session.\n"
_OLDER_SESSIONS = ("storage/session/*/*.json", "project/*/storage/session/info/*.json")
_SESSION_IDS = ("SELECT id FROM session", "SELECT id FROM session_v2")
_ALL = "SELECT id, time_created FROM message WHERE session_id = ? ORDER BY time_created, id"
_CHANGED = "SELECT message_id FROM part WHERE session_id = ? AND coalesce(time_updated, 0) >= ?"
_MESSAGES = f"SELECT id, id, data FROM message WHERE id IN ({_CHANGED}) ORDER BY time_created, id"
_PARTS = f"SELECT message_id, id, data FROM part WHERE message_id IN ({_CHANGED}) ORDER BY id"
_ALL_2 = "SELECT id, time_created FROM session_message WHERE session_id = ? ORDER BY seq"
_FORKED_AT = "SELECT time_created FROM session_v2 WHERE id = ?"
_QUEUED = "SELECT id FROM session_inbox WHERE session_id = ?"
_MESSAGES_2 = """SELECT type, id, data FROM session_message
    WHERE session_id = ? AND time_updated >= ? ORDER BY seq"""


def find(env: Mapping[str, str]) -> list[Path]:
    found = {*data_folder(env).glob("opencode*.db"), database(env)}
    databases = sorted(path for path in found if path.is_file())
    # A newer release copies these into its database, and leaves them where they were.
    older = [path for pattern in _OLDER_SESSIONS for path in data_folder(env).glob(pattern)]
    queries = product(databases, _SESSION_IDS) if older else ()
    copied = {id for path, query in queries for id in sqlite.first_column(path, query)}
    return databases + sorted(path for path in older if path.stem not in copied)


def recognises(path: Path) -> bool:
    if sqlite.is_database(path):
        return bool(_content_tables(path))
    return _is_older_session(path) or bool(_EXPORT.match(jsonl.opening(path)))


def read(path: Path, cursor: str = "", session: str = "") -> Iterator[Batch]:
    if _is_older_session(path):
        raise UnreadFormat("OpenCode's older storage/ tree")
    if not sqlite.is_database(path):
        return Parser(path, State()).document(cursor)
    tables = _content_tables(path) or ["part"]  # where none can be read, reading says why
    changes = " UNION ALL ".join(f"SELECT session_id, time_updated FROM {name}" for name in tables)
    rising = (f"({changes})", "time_updated")
    return sqlite.batches(path, cursor, rising, session, partial(_read_session, path, tables))


def _is_older_session(path: Path) -> bool:
    return any(map(path.absolute().match, _OLDER_SESSIONS))


def _content_tables(path: Path) -> list[str]:
    """Version 1's, version 2's, or both in a database that was upgraded."""
    needs = {"part": {"session", "message"}, "session_message": {"session_v2"}}
    tables = sqlite.tables(path)
    return [name for name, others in needs.items() if {name, *others} <= tables]


def was_aborted(record: Json) -> bool:
    return mapping(record.get("error")).get("name") == "MessageAbortedError"


def prompt(base: Event, parts: list[Json], commands: Commands) -> list[Event]:
    """Synthetic parts are attachments and the host's own requests; ignored ones are notices."""
    texts = (part for part in parts if part.get("type") == "text")
    typed = [part for part in texts if not (part.get("synthetic") or part.get("ignored"))]
    if base.subagent:
        return said(base, Kind.SUBAGENT, text_of(typed).removeprefix(_BEFORE_TASK))
    own = [
        classify(commands.as_typed(string(part.get("text"))))
        for part in typed
        if not is_automatic(part)
    ]
    if words := "\n".join(text for kind, text in own if kind is Kind.PROMPT):
        return said(replace(base, attaches_mentions=True), Kind.PROMPT, words)
    return said(replace(base, accepts_context=False), Kind.NOTICE, text_of(typed))


def call(base: Event, part: Json) -> list[Event]:
    state = mapping(part.get("state"))
    if state.get("status") in ("pending", "streaming", "running") or not part.get("tool"):
        return []
    failed = state.get("status") == "error" or bool(mapping(state.get("metadata")).get("exit"))
    output = text_of(state.get("output") or state.get("error") or state.get("content"))
    if part["tool"] == "execute" and _OUR_TOOLS.search(as_text(state.get("input"))):
        output = ""  # version 2 calls MCP tools from a script, and our results are not kept
    base = replace(base, id=string(part.get("callID")) or base.id)
    return [tool_event(base, string(part["tool"]), mapping(state.get("input")), output, failed)]


class Parser(TranscriptParser[Json, State]):
    """A record is one message: `{info, parts}` in version 1, and `{type, ...}` in version 2."""

    host = HOST

    @cached_property
    def commands(self) -> Commands:
        return Commands(self.state.folder, os.environ)

    def records_in(self, document: Json) -> list[Json]:
        info = mapping(document.get("info"))
        info = mapping(info.get("location")) | info
        self.state = _state(*(string(info.get(key)) for key in ("id", "directory", "parentID")))
        return mappings(document.get("messages"))

    def parse(self, record: Json) -> list[Event] | None:
        if "type" in record:
            if (records := version2.records(record)) is None:
                return None
            return [event for each in records for event in self.parse(each) or []]
        parts = mappings(record.get("parts"))
        events = self._message(mapping(record.get("info")), parts)
        is_known = all(string(part.get("type")) in _PART_TYPES for part in parts)
        return events if events or is_known else None

    def _message(self, info: Json, parts: list[Json]) -> list[Event] | None:
        base = self.base(string(info.get("id")), mapping(info.get("time")).get("created"))
        if info.get("role") == "user":
            if any(part.get("type") == "compaction" for part in parts):
                return [replace(base, kind=Kind.COMPACTED)]
            return prompt(base, parts, self.commands)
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
    path: Path, tables: list[str], connection: Connection, session: str, since: int, batch: Batch
) -> None:
    old = dict(connection.execute(_ALL, (session,))) if "part" in tables else {}
    new = dict(connection.execute(_ALL_2, (session,))) if "session_message" in tables else {}
    # Version 2 copies version 1's messages under the same ids, and leaves them where they were.
    table = "session_v2" if new.keys() - old.keys() or "part" not in tables else "session"
    found = connection.execute(f"SELECT * FROM {table} WHERE id = ?", (session,))
    names = (column[0] for column in found.description)
    row = defaultdict(str, zip(names, map(string, found.fetchone() or ()), strict=False))
    parser = Parser(path, _state(session, row["directory"], row["parent_id"]))

    records = list(_old_records(connection, session, since, batch)) if old else []
    if new:
        rows = _rows(connection.execute(_MESSAGES_2, (session, since)), batch)
        records += [data | {"type": kind} for kind, data in rows if data["id"] not in old]
    first = len(batch.events)
    for record in records:
        parser.add(record, batch)
    if original := row["fork_session_id"]:
        (forked_at,) = connection.execute(_FORKED_AT, (session,)).fetchone()
        _mark_copies(batch.events[first:], original, seconds(forked_at, 0))
    if batch.events and (times := old | new):
        # `/undo` notes where it cuts. The next prompt deletes the messages from there on.
        kept, cut = list(times), jsonl.object_in(row["revert"])
        if cut.get("messageID") in kept:
            del kept[kept.index(cut["messageID"]) + bool(cut.get("partID")) :]
        kept += [id for (id,) in connection.execute(_QUEUED, (session,))] if new else []
        batch.events += parser.rewind(Rewind(kept=kept), None if records else [*times.values()][-1])


def _mark_copies(events: list[Event], original: str, forked_at: float) -> None:
    """A fork starts with copies of the original's messages, which keep their times."""
    copies = [event for event in events if event.time < forked_at]
    for event in copies:
        event.parent = Parent(original, copies[-1].time, has_transcript=True)


def _old_records(connection: Connection, session: str, since: int, batch: Batch) -> Iterator[Json]:
    parts = defaultdict(list)
    for message, part in _rows(connection.execute(_PARTS, (session, since)), batch):
        parts[message].append(part)
    for message, info in _rows(connection.execute(_MESSAGES, (session, since)), batch):
        yield {"info": info, "parts": parts[message]}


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
