"""Transcripts as events."""

import codecs
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.payloads import add_openclaw_rows, add_opencode_messages, header, lines, message

from foreword import hosts
from foreword.core.events import Kind
from foreword.hosts.gemini.transcript import ACKNOWLEDGEMENT

in_files = pytest.mark.parametrize(
    "host", ["claude-code", "codex", "gemini", "openclaw", "copilot"]
)
EXCHANGE = [(Kind.PROMPT, "Café?"), (Kind.ANSWER, "Oui 🙂")]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "session.jsonl"


def exchange(host):
    said = [message(host, "user", "Café?", "1"), message(host, "assistant", "Oui 🙂", "2")]
    return [header(host, "/work"), *said]


def read(host, path, cursor=""):
    return [event for batch in hosts.get(host).read(path, cursor) for event in batch.events]


def texts(events):
    return [(event.kind, event.text) for event in events]


def claude(role, content, **fields):
    return {"type": role, "message": {"role": role, "content": content}, **fields}


def call(key, command="ls"):
    use = {"type": "tool_use", "id": key, "name": "Bash", "input": {"command": command}}
    return claude("assistant", [use])


def result(key, text="ok", **fields):
    return claude("user", [{"type": "tool_result", "tool_use_id": key, "content": text, **fields}])


@in_files
def test_a_bom_crlf_and_blank_lines(host, path):
    path.write_bytes(codecs.BOM_UTF8 + lines(exchange(host)).replace(b"\n", b"\r\n\r\n"))
    assert [name for name in hosts.NAMES if hosts.get(name).recognises(path)] == [host]
    (batch,) = hosts.get(host).read(path)
    assert texts(batch.events) == EXCHANGE
    assert {event.session for event in batch.events} == {"s1"}
    assert (batch.broken_records, batch.unknown_records) == (0, 0)


@in_files
def test_a_bad_record_costs_only_itself(host, path):
    first, *rest = exchange(host)
    odd = lines([first, message(host, "user", "half \ud83d and LATIN", "0")])
    deep = b"[" * 100_000 + b"\n"
    path.write_bytes(odd.replace(b"LATIN", b"\xe9") + b'{"type": "us\n' + deep + lines(rest))
    (batch,) = hosts.get(host).read(path)
    assert texts(batch.events) == [(Kind.PROMPT, "half \ufffd and \ufffd"), *EXCHANGE]
    assert batch.broken_records + batch.unknown_records == 2


@pytest.mark.parametrize("host", hosts.NAMES)
def test_a_host_renamed_its_records(user, path, host):
    if host == "opencode":
        add_opencode_messages(path, "s1", [({"role": "human"}, [{"type": "text"}])] * 2)
    else:
        first, *rest = exchange(host)
        path.write_bytes(lines([first, *(record | {"type": "utterance"} for record in rest)]))
    done = user.run("import", path, "--json", check=False)
    assert json.loads(done.stdout)["unknown_records"] == 2
    assert "warning" in done.stderr


@pytest.mark.parametrize(
    ("host", "old", "new"),
    [("claude-code", b'"content"', b'"body"'), ("codex", b'_message"', b'_turn"')],
)
def test_a_host_renamed_something_inside_its_records(path, host, old, new):
    path.write_bytes(lines(exchange(host)).replace(old, new))
    (batch,) = hosts.get(host).read(path)
    assert (batch.events, batch.unknown_records) == ([], 2)


def test_opencodes_export_with_its_keys_reordered_and_a_new_kind_of_part(path):
    messages = [
        {"parts": [{"type": kind, "text": "Hello"}], "info": {"role": "user"}}
        for kind in ("text", "prose")
    ]
    path.write_text(json.dumps({"messages": messages, "info": {"id": "s1"}}, indent=2))
    assert hosts.get("opencode").recognises(path)
    (batch,) = hosts.get("opencode").read(path)
    assert (texts(batch.events), batch.unknown_records) == ([(Kind.PROMPT, "Hello")], 1)


@in_files
def test_a_replaced_file_is_read_from_its_start(host, path):
    path.write_bytes(lines([header(host, "/work"), message(host, "user", "Old", "0")]))
    (batch,) = hosts.get(host).read(path)
    path.write_bytes(lines(exchange(host)))
    assert texts(read(host, path, batch.cursor)) == EXCHANGE


@given(st.lists(st.integers(0, 900), max_size=6))
def test_reading_while_the_host_writes_gives_each_event_once(tmp_path_factory, sizes):
    path = tmp_path_factory.mktemp("live") / "session.jsonl"
    asked = claude("user", "Go")
    records = [asked, call("a", "echo hunter2"), call("b"), result("b"), result("a"), asked]
    whole, cursor, events = lines(records), "", []
    for size in [*sorted(sizes), len(whole)]:
        path.write_bytes(whole[:size])
        for batch in hosts.get("claude-code").read(path, cursor):
            cursor, events = batch.cursor, events + batch.events
            assert "hunter2" not in cursor
            assert batch.broken_records == 0
    assert [(e.id, e.tool) for e in events] == [(e.id, e.tool) for e in read("claude-code", path)]
    assert len(events) == 4


def test_claude_codes_machine_text(path):
    queued = {"type": "queued_command", "prompt": "And this", "origin": {"kind": "human"}}
    own_command = "<command-message>x</command-message>\n<command-name>/fix</command-name>\n"
    records = [
        claude("user", "A skill's instructions", isMeta=True),
        claude("user", "Finished", origin={"kind": "task-notification"}),
        claude("user", "Check again", promptSource="system"),
        claude("user", "<bash-stdout>ok</bash-stdout>"),
        claude("user", "Preamble\nSummary:\nWe did things.", isCompactSummary=True),
        claude("user", "Look at a.py", isSidechain=True, agentId="a1"),
        claude("user", [{"type": "text", "text": "[Request interrupted by user]"}]),
        claude("user", "<ide_opened_file>a.py</ide_opened_file>\nWhy?"),
        claude("user", own_command + "<command-args>the bug</command-args>"),
        {"type": "attachment", "attachment": queued},
    ]
    path.write_bytes(lines(records))
    assert texts(read("claude-code", path)) == [
        (Kind.NOTICE, "Finished"),
        (Kind.NOTICE, "Check again"),
        (Kind.NOTICE, "<bash-stdout>ok</bash-stdout>"),
        (Kind.SUMMARY, "We did things."),
        (Kind.SUBAGENT, "Look at a.py"),
        (Kind.INTERRUPT, ""),
        (Kind.PROMPT, "Why?"),
        (Kind.PROMPT, "/fix the bug"),
        (Kind.PROMPT, "And this"),
    ]


def test_the_reason_for_refusing_a_tool_is_the_users_but_a_tools_output_is_not(path):
    refusal = "The user doesn't want to proceed with this tool use. Then the user said:\nUse tabs"
    records = [call("a"), result("a", refusal, is_error=True), call("b"), result("b", refusal)]
    path.write_bytes(lines(records))
    events = read("claude-code", path)
    assert texts(events) == [(Kind.TOOL, ""), (Kind.PROMPT, "Use tabs"), (Kind.TOOL, "")]


def codex(kind, **payload):
    return {"type": kind, "payload": payload}


def seen(role, text):
    return codex("response_item", type="message", role=role, content=[{"text": text}])


def shown(kind, **item):
    return codex("event_msg", type="item_completed", item={"type": kind, **item})


def test_codex_writes_each_message_twice(path):
    records = [
        codex("session_meta", id="s1", cwd="/work", history_mode="paginated"),
        seen("user", "# AGENTS.md instructions"),
        seen("user", "Go"),
        shown("UserMessage", content=[{"text": "Go"}]),
        shown("CommandExecution", id="c", command=["sh", "-c", "cat a"], cwd="file:///a%20b"),
        shown("FileChange", id="d", changes={"/work/b": {}}, status="failed"),
        codex("compacted", message="Summary", replacement_history=[seen("user", "Go")["payload"]]),
    ]
    path.write_bytes(lines(records))
    prompt, command, patch, *rest = read("codex", path)
    assert texts([prompt, *rest]) == [
        (Kind.PROMPT, "Go"),
        (Kind.COMPACTED, ""),
        (Kind.SUMMARY, "Summary"),
    ]
    assert (command.id, command.tool.files[0].path) == ("c", "/a b/a")
    assert patch.tool.failed


@pytest.mark.parametrize(
    ("source", "kind"),
    [({"custom": "editor"}, Kind.PROMPT), ({"subagent": "review"}, Kind.SUBAGENT)],
)
def test_who_started_a_session_of_codex(path, source, kind):
    path.write_bytes(lines([codex("session_meta", id="s1", source=source), seen("user", "Go")]))
    assert texts(read("codex", path)) == [(kind, "Go")]


def test_codexs_legacy_form(path):
    turn = [seen("user", "Again"), message("codex", "user", "Again", "")]
    run = {"call_id": "c", "name": "exec_command", "arguments": '{"cmd": "make"}'}
    records = [
        header("codex", "/work"),
        seen("user", "<environment_context>x</environment_context>"),
        *turn * 2,
        codex("response_item", type="function_call", **run),
        codex("response_item", type="function_call_output", call_id="c", output="Exit code: 2"),
    ]
    path.write_bytes(lines(records))
    *prompts, command = read("codex", path)
    assert texts(prompts) == [(Kind.PROMPT, "Again")] * 2
    assert (command.tool.input, command.tool.failed) == ("make", True)


def test_gemini_repeats_messages_as_they_fill_and_after_a_compaction(tmp_path):
    path = tmp_path / "chats" / "session.jsonl"
    path.parent.mkdir()
    (tmp_path / ".project_root").write_text("/work")
    answer = message("gemini", "assistant", "Looking", "2")
    tool = {"id": "c", "name": "read_file", "args": {"file_path": "a"}}
    records = [
        header("gemini", ""),
        message("gemini", "user", "Go", "1"),
        answer | {"toolCalls": [tool | {"status": "scheduled"}]},
        *[answer | {"toolCalls": [tool | {"status": "success"}]}] * 2,
        message("gemini", "user", "A summary with no tags", "3"),
        message("gemini", "assistant", ACKNOWLEDGEMENT, "4"),
        message("gemini", "user", "Go", "5"),
        {"$patch": {"removeIds": ["1", "2"]}},
        message("gemini", "user", "Next", "6"),
    ]
    path.write_bytes(lines(records))
    events = read("gemini", path)
    assert [event.id for event in events] == ["1", "2", "c", "3", "4", "6"]
    assert [event.kind for event in events[3:5]] == [Kind.SUMMARY, Kind.COMPACTED]
    assert events[2].tool.files[0].path == "/work/a"


def test_geminis_file_opens_with_a_compacted_history(path):
    said = [("user", "<state_snapshot>"), ("assistant", ACKNOWLEDGEMENT), ("user", "Kept")]
    history = [message("gemini", role, text, text) for role, text in said]
    first, *rest = exchange("gemini")
    path.write_bytes(lines([first, {"$set": {"messages": history}}, *rest]))
    assert texts(read("gemini", path))[-3:] == [(Kind.PROMPT, "Kept"), *EXCHANGE]


def test_geminis_machine_text(path):
    shell = "I ran the following shell command:\nls"
    said = [
        ("user", "Here is the user's editor context as a JSON object."),
        ("user", shell),
        ("assistant", "[The previous response was interrupted before it completed.]"),
    ]
    records = [message("gemini", role, text, text) for role, text in said]
    path.write_bytes(lines([header("gemini", ""), *records]))
    assert texts(read("gemini", path)) == [(Kind.NOTICE, shell)]


def test_openclaws_deleted_sessions_are_not_looked_for(tmp_path):
    (folder := tmp_path / ".openclaw/agents/main/sessions").mkdir(parents=True)
    for name in ("a.jsonl", "b.jsonl.deleted.2026", "c.jsonl.reset.2026"):
        (folder / name).write_bytes(lines(exchange("openclaw")))
    found = hosts.get("openclaw").transcripts({"HOME": str(tmp_path)})
    assert [path.name[0] for path in found] == ["a", "c"]


def test_geminis_older_form(tmp_path):
    first, *messages = exchange("gemini")
    path = tmp_path / "session.json"
    path.write_text(json.dumps(first | {"messages": messages}, indent=2), "utf-8-sig")
    assert hosts.get("gemini").recognises(path)
    assert texts(read("gemini", path)) == EXCHANGE


def test_openclaws_database(tmp_path):
    path = tmp_path / "agents/family/agent/openclaw-agent.sqlite"
    heartbeat = message("openclaw", "user", "Poll", "4")
    heartbeat["message"]["provenance"] = {"kind": "internal_system"}
    long = message("openclaw", "user", "x" * 5000, "3")
    add_openclaw_rows(path, "s1", [*exchange("openclaw"), long, heartbeat])
    add_openclaw_rows(path, "s2", exchange("openclaw"), "agent:main:internal-session-effects:1")
    host = hosts.get("openclaw")
    (batch,) = host.read(path)
    assert texts(batch.events) == [*EXCHANGE, (Kind.PROMPT, "x" * 5000), (Kind.NOTICE, "Poll")]
    assert "family" in batch.events[0].compartment
    assert read("openclaw", path, batch.cursor) == []

    add_openclaw_rows(path, "s1", [message("openclaw", "user", "More", "5")])
    newest = read("openclaw", path, batch.cursor)[-1]
    assert (newest.text, newest.folder) == ("More", "/work")


def test_opencodes_database(tmp_path):
    path = tmp_path / "a?b #1" / "opencode.db"
    failure = {"type": "tool", "tool": "bash", "state": {"status": "error", "error": "No"}}
    messages = [
        ({"role": "user", "summary": {}}, [{"type": "text", "text": "half \ud83d"}]),
        ({"role": "assistant"}, [failure]),
        ({"role": "user"}, [{"type": "compaction"}]),
        ({"role": "assistant", "summary": True}, [{"type": "text", "text": "Summary"}]),
        ({"role": "user"}, [{"type": "text", "synthetic": True, "text": "Continue"}]),
    ]
    add_opencode_messages(path, "s1", messages)
    add_opencode_messages(path, "s2", messages[:1], parent="s1")
    host = hosts.get("opencode")
    assert [name for name in hosts.NAMES if hosts.get(name).recognises(path)] == ["opencode"]
    (batch,) = host.read(path, session="s1")
    assert texts(batch.events) == [
        (Kind.PROMPT, "half \ufffd"),
        (Kind.TOOL, ""),
        (Kind.COMPACTED, ""),
        (Kind.SUMMARY, "Summary"),
        (Kind.REWIND, ""),
    ]
    assert len(batch.events[-1].rewind.kept) == len(messages)
    assert batch.events[1].tool.failed
    (task,) = read("opencode", path, batch.cursor)
    assert (task.kind, task.session, task.subagent) == (Kind.SUBAGENT, "s1", "s2")
