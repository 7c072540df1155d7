"""What each host sends to its hook and writes in its transcripts, with few optional fields."""

import json
import sqlite3
import sys
from contextlib import closing

from foreword import hosts
from foreword.hosts.base import Delivery, Sessions

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SESSIONS = Sessions()
STAMP = "2026-03-01T10:00:00.000Z"


def prompt(host, text, folder, session="s1"):
    if host == "openclaw":
        context = {"sessionId": session, "workspaceDir": str(folder), "trigger": "user"}
        return {"hook": "before_prompt_build", "event": {"prompt": text}, "ctx": context}
    if host == "opencode":
        output = {"parts": [{"type": "text", "text": text}]}
        given = {"input": {"sessionID": session}, "output": output, "directory": str(folder)}
        return {"hook": "chat.message", **given}
    if host == "copilot":
        return {"sessionId": session, "cwd": str(folder), "prompt": text}
    event = "BeforeAgent" if host == "gemini" else "UserPromptSubmit"
    return {"hook_event_name": event, "session_id": session, "cwd": str(folder), "prompt": text}


def file_read(host, path, folder, session="s1"):
    if host == "openclaw":
        event = {"toolName": "read", "params": {"path": path}, "toolCallId": "c1"}
        context = {"sessionId": session, "workspaceDir": str(folder)}
        return {"hook": "after_tool_call", "event": event, "ctx": context}
    if host == "opencode":
        given = {"tool": "read", "sessionID": session, "callID": "c1", "args": {"filePath": path}}
        return {"hook": "tool.execute.after", "input": given, "directory": str(folder)}
    if host == "copilot":
        result = {"resultType": "success"}
        call = {"toolName": "view", "toolArgs": {"path": path}, "toolResult": result}
        return {"sessionId": session, "cwd": str(folder), **call}
    event, tool, arguments = {
        "claude-code": ("PostToolUse", "Read", {"file_path": path}),
        "codex": ("PostToolUse", "Bash", {"command": f"cat {path}"}),
        "gemini": ("AfterTool", "read_file", {"file_path": path}),
    }[host]
    header = {"hook_event_name": event, "session_id": session, "cwd": str(folder)}
    return header | {"tool_name": tool, "tool_input": arguments}


def events_of(host, payload, delivery="d1", env=None):
    return hosts.get(host).events(payload, Delivery(delivery, 1e9, "/shell", env or {}), SESSIONS)


def header(host, folder):
    return {
        "claude-code": {"type": "system", "sessionId": "s1", "cwd": str(folder)},
        "codex": {"type": "session_meta", "payload": {"id": "s1", "cwd": str(folder)}},
        "gemini": {"sessionId": "s1", "projectHash": "0"},
        "openclaw": {"type": "session", "id": "s1", "cwd": str(folder)},
        "copilot": {
            "type": "session.start",
            "data": {"sessionId": "s1", "context": {"cwd": str(folder)}},
        },
    }[host]


def message(host, role, text, key):
    if host == "claude-code":
        return {"type": role, "uuid": key, "timestamp": STAMP, "message": {"content": text}}
    if host == "codex":
        kind = "user_message" if role == "user" else "agent_message"
        return {"type": "event_msg", "timestamp": STAMP, "payload": {"type": kind, "message": text}}
    if host == "gemini":
        kind = "user" if role == "user" else "gemini"
        return {"id": key, "timestamp": STAMP, "type": kind, "content": [{"text": text}]}
    if host == "copilot":
        return {"type": f"{role}.message", "id": key, "timestamp": STAMP, "data": {"content": text}}
    content = {"role": role, "content": text}
    return {"type": "message", "id": key, "timestamp": STAMP, "message": content}


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def add_openclaw_rows(path, session, records, key="agent:main:main"):
    """As OpenClaw does, it compresses the long ones."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "CREATE TABLE IF NOT EXISTS transcript_events"
            " (seq INTEGER PRIMARY KEY, session_id, event_json, event_zstd);"
            "CREATE TABLE IF NOT EXISTS session_windows (session_id, session_key)"
        )
        database.execute("INSERT INTO session_windows VALUES (?, ?)", (session, key))
        for text in map(json.dumps, records):
            row = (None, zstd.compress(text.encode())) if len(text) > 1024 else (text, None)
            database.execute(
                "INSERT INTO transcript_events VALUES (NULL, ?, ?, ?)", (session, *row)
            )


def add_opencode_messages(path, session, messages, folder="/work", parent=None):
    """Each message is its info and its parts."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, directory, parent_id);"
            "CREATE TABLE IF NOT EXISTS message (id, session_id, time_created, data);"
            "CREATE TABLE IF NOT EXISTS part (id, message_id, session_id, time_updated, data)"
        )
        database.execute("REPLACE INTO session VALUES (?, ?, ?)", (session, str(folder), parent))
        for info, parts in messages:
            (time,) = database.execute("SELECT count(*) + 1 FROM message").fetchone()
            row = (f"m{time}", session, time, json.dumps(info))
            database.execute("INSERT INTO message VALUES (?, ?, ?, ?)", row)
            for number, part in enumerate(parts):
                row = (f"p{time}-{number}", f"m{time}", session, time, json.dumps(part))
                database.execute("INSERT INTO part VALUES (?, ?, ?, ?, ?)", row)
