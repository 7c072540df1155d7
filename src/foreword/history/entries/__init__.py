"""An event as it may be written down: stripped, redacted and trimmed. This imports no SQL."""

import hashlib
import os
from functools import lru_cache
from typing import Any, Literal

import msgspec
from msgspec import Struct

from foreword.core.events import Event, Kind, Todo, ToolCall
from foreword.core.request import Request
from foreword.history.entries import tools
from foreword.history.entries.trimming import Limit, cleaned
from foreword.history.entries.withheld import Withheld
from foreword.text.redaction import MARK, redact, secrets_in

Role = Literal[
    "user", "guest", "assistant", "tool", "plan", "notice", "summary", "event", "rewound"
]

SPEECH = Limit(head=80_000, tail=20_000)
NOTICE = Limit(head=3000, tail=1000)
TOOL_INPUT = Limit(head=1500, tail=300)
TOOL_OUTPUT = Limit(head=1200, tail=1200)
LABEL = Limit(head=1000, tail=0)
# Asked for a password or a key, people answer with it and little else.
BARE_ANSWER_CHARS = 100
MAX_FILES = 200
MAX_TODOS = 200

COMPACTION = "compaction"
CLEAR = "clear"

_SPOKEN: dict[Kind, tuple[Role, Limit]] = {
    Kind.PROMPT: ("user", SPEECH),
    Kind.ANSWER: ("assistant", SPEECH),
    Kind.SUMMARY: ("summary", SPEECH),
    Kind.PLAN: ("plan", SPEECH),
    Kind.NOTICE: ("notice", NOTICE),
    Kind.SUBAGENT: ("notice", NOTICE),
}
_STARTS = {"compact": COMPACTION, "clear": CLEAR}
_MARKERS = {
    Kind.START: "start",
    Kind.END: "end",
    Kind.INTERRUPT: "interrupt",
    Kind.COMPACTED: COMPACTION,
}

redacted_name = lru_cache(maxsize=1024)(redact)  # a session uses few tools and files, and often


class Place(Struct, frozen=True, omit_defaults=True):
    """The session that entries belong to."""

    host: str
    session: str
    folder: str
    compartment: str = ""


class Entry(Struct, omit_defaults=True):
    key: str
    time: float
    role: Role
    text: str
    digest: str = ""
    detail: dict[str, Any] | None = None
    from_hook: bool = False
    twin_key: str | None = None
    position: int | None = None
    files: dict[str, bool] = {}  # and whether each was edited


def place_of(event: Event) -> Place:
    return Place(event.host, event.session, event.folder, event.compartment)


def entry_of(request: Request, event: Event, withheld: Withheld) -> Entry | None:
    """None for an event that leaves nothing to keep."""
    if event.kind is Kind.PROMPT:
        withheld.repeats.note_private(event.text, event.transcript)
    if event.tool:
        entry = _tool(request, event, event.tool, withheld)
    elif event.todos is not None:
        entry = _todos(request, event, event.todos, withheld)
    elif event.kind in _SPOKEN:
        entry = _spoken(request, event, withheld)
    elif event.kind in _MARKERS and not event.subagent:
        text = _STARTS.get(event.source) or _MARKERS[event.kind]
        entry = _entry(event, "event", text, text)
    else:
        return None
    if event.subagent:
        entry.detail = (entry.detail or {}) | {"subagent": event.subagent}
    return entry if entry.text else None


def digest_of(role: Role, owner: str, text: str) -> str:
    words = " ".join(text.split())
    return hashlib.blake2b(f"{role} {owner} {words}".encode(), digest_size=6).hexdigest()


def _entry(event: Event, role: Role, text: str, identity: str) -> Entry:
    # A record may give several events, and files of one session may number their records alike.
    owner = "" if role in ("tool", "plan") else event.subagent
    key = f"{role[0]}{owner}:{event.id}".replace("\0", "")  # SQLite's JSON ends a string there
    return Entry(key, event.time, role, text, digest_of(role, owner, identity))


def _spoken(request: Request, event: Event, withheld: Withheld) -> Entry:
    role, limit = _SPOKEN[event.kind]
    if role == "user" and event.subagent:
        role = "notice"
    if role == "summary" and withheld.has_gaps:
        return _entry(event, role, "", "")  # it retells what was not to be recorded
    text = cleaned(request, event.text, limit)
    is_bare = role == "user" and len(text) <= BARE_ANSWER_CHARS and text.count(" ") <= 2
    if is_bare or MARK in text:
        withheld.repeats.note_secrets(secrets_in(event.text[: limit.head], is_bare), event.time)
    # A prompt must read the same from its hook and, a turn later, from the transcript.
    text = withheld.repeats.mask(text, event.time if role == "user" else None)
    if role == "user" and event.from_guest:
        role = "guest"
    if not event.question:
        return _entry(event, role, text, text)
    question = withheld.repeats.mask(cleaned(request, event.question.text, LABEL), event.time)
    entry = _entry(event, role, text, f"{question} {text}")
    entry.detail = {"question": question}
    if event.question.is_choice:
        entry.detail["choice"] = True
    return entry


def _tool(request: Request, event: Event, call: ToolCall, withheld: Withheld) -> Entry:
    patterns = request.settings.redact_patterns
    kept = tools.keepable(call, event.folder)
    name = redacted_name(call.name, patterns)
    given = cleaned(request, kept.input, TOOL_INPUT)
    output = cleaned(request, kept.output, TOOL_OUTPUT, tools.may_quote_files(call))
    withheld.repeats.note_secrets(tools.secrets_of(call, kept, given, output), event.time)
    given, output = withheld.repeats.mask(given), withheld.repeats.mask(output)
    heading = f"{name}: {given}"
    entry = _entry(event, "tool", f"{heading}\n{output}" if output else heading, name + given)
    entry.detail = {"tool": name, "output_at": len(heading) + 1}
    if call.failed:
        entry.detail["failed"] = True
    for use in call.files[:MAX_FILES]:
        path = withheld.repeats.mask(redacted_name(_stored_path(request, use.path), patterns))
        entry.files[path] = entry.files.get(path, False) or (use.edited and not call.failed)
    return entry


def _todos(request: Request, event: Event, todos: list[Todo], withheld: Withheld) -> Entry:
    items = [
        Todo(
            withheld.repeats.mask(cleaned(request, todo.text, LABEL)),
            todo.status,
            request.redact(todo.id),
        )
        for todo in todos[:MAX_TODOS]
    ]
    lines = [f"[{item.status}] {item.text or f'task {item.id}'}" for item in items]
    text = "\n".join(lines) or "(the list is empty)"
    entry = _entry(event, "plan", text, text)
    entry.detail = {"todos": msgspec.to_builtins(items)}
    return entry


def _stored_path(request: Request, path: str) -> str:
    """Relative inside the work tree, so that it is the same in every checkout."""
    root = f"{request.workspace.root}/"
    if not path.startswith(root) and "\0" not in path:
        real = os.path.realpath(path)
        path = real if real.startswith(root) else path
    return path.removeprefix(root)
