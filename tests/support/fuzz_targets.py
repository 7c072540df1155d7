"""Each parser of ours as a function of bytes, with seeds. Only a `ForewordError` may come out."""

import json
from contextlib import suppress

import msgspec

from foreword import hosts
from foreword.app.hook import decode
from foreword.context.agent import Agent
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history.recording import queue
from foreword.install import config_files
from foreword.text.cutting import repaired
from foreword.transfer.importing import Import
from support import payloads

ODD_VALUES = [None, True, 0, -1, 2**70, 1e300, "", "\0", "\ud83d", "../..", "x" * 5000, [], {}]
ODD_VALUES += [[None], [{}], {"type": "text"}, "9999-99-99", "0001-01-01T00:00:00+14:00"]
LINE_HOSTS = [name for name in hosts.NAMES if name != "opencode"]


def payload(app, request, data):
    for name in hosts.NAMES:
        with suppress(ForewordError):
            for event in payloads.events_of(name, decode(data)):
                Agent().observe(event)
                msgspec.json.encode(queue.hook_entry(app.secrets, request, event))


def imported(app, request, data):
    """Transcripts and exports. A file that is refused must be refused in our own words."""
    path = request.user_home / "fuzzed.jsonl"
    path.unlink(missing_ok=True)
    path.write_bytes(data)
    for host in map(hosts.get, hosts.NAMES):
        with suppress(ForewordError):
            list(host.read(path) if host.recognises(path) else ())
    Import(app.recorder, lambda: app.memory_writer, request, lambda done, total: None).paths([path])


def settings(app, request, data):
    for path in (request.home / "config.json", request.folder / ".foreword.json"):
        path.write_bytes(data)
    assert request.at(request.folder).settings.max_bytes <= 10_000


def host_settings(app, request, data):
    for syntax in config_files.Syntax:
        with suppress(ForewordError):
            old = config_files.parse(request.folder, data, syntax)
            new = old | {"added": {"by": ["us"]}}
            text = config_files.updated(request.folder, data, syntax, new)
            assert repr(config_files.parse(request.folder, text, syntax)["added"]) == repr(
                new["added"]
            )


def query(app, request, data):
    text = repaired(data.decode(errors="replace"))
    for ask in (app.context.preview, app.code.search, app.history.search, app.memories.search):
        with suppress(ForewordError):
            ask(request, text)
    with suppress(ForewordError):
        app.history.sessions(request, since=text[:40], file=text[40:] or None)


def _exchange(host):
    said = [("user", "We never deploy on Fridays."), ("assistant", "Understood.")]
    messages = [payloads.message(host, role, text, role) for role, text in said]
    return payloads.lines([payloads.header(host, "/work"), *messages])


_EXPORT = [
    {"type": "foreword-export", "version": 1},
    {"type": "project", "key": "example.com/a", "name": "a"},
    {"type": "session", "host": "codex", "session": "s", "project": "example.com/a", "folder": "/"},
    {"type": "message", "host": "codex", "session": "s", "key": "k", "time": 1e9}
    | {"role": "user", "text": "hello", "files": {"a.py": True}, "detail": {"tool": "x"}},
    {"type": "memory", "project": None}
    | {
        "record": {"type": "memory", "uuid": "0" * 32, "text": "Use tabs", "origin": "user"}
        | {"created_at": 1e9, "said_at": 1e9, "updated_at": 1e9, "metadata": {"a": 1}}
    },
]
_SETTINGS = {"topK": "3", "searchPaths": ["src"], "llm": {"url": ""}, "redactPatterns": ["a+"]}

TARGETS = {
    payload: [
        json.dumps(make(host, "src/a.py", "/work")).encode()
        for host in hosts.NAMES
        for make in (payloads.prompt, payloads.file_read)
    ],
    imported: [*map(_exchange, LINE_HOSTS), payloads.lines(_EXPORT)],
    settings: [json.dumps(_SETTINGS | {"projects": {"/": _SETTINGS}}).encode()],
    host_settings: [b'{\r\n // note\r\n "hooks": {"Stop": [{"a": 1},]}}', b"[a.b]\nc = 1 # note\n"],
    query: [
        b'Traceback:\n  File "src/pay.py", line 2, in refund\n```py\nrefund(x)\n```',
        'don\'t rate-limit "退款" on 3 March 2026, pay.py:1'.encode(),
    ],
}


def with_odd_value(data, rng):
    """One value of one JSON line is swapped, which byte mutations seldom manage."""
    lines = data.split(b"\n")
    index = rng.randrange(len(lines))
    with suppress(ValueError, RecursionError):
        lines[index] = json.dumps(_swapped(json.loads(lines[index]), rng)).encode()
    return b"\n".join(lines)


def _swapped(value, rng, depth=0):
    if value and isinstance(value, dict | list) and (not depth or rng.random() < 0.8):
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = _swapped(value[key], rng, depth + 1)
        return value
    return rng.choice(ODD_VALUES)


def make_request(app, user):
    user.repository({"src/pay.py": "def refund(order):\n    return order.total\n"})
    request = Request.of(app.home, user.cwd, user.env)
    app.memories.add(request, "Refunds are never sent on weekends")
    return request
