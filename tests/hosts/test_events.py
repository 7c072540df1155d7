"""Hook payloads as events."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import payloads
from support.payloads import events_of, lines

from foreword import hosts
from foreword.core.events import NO_LINES, FileUse, Kind, Todo
from foreword.hosts.common.shell import command_files

each_host = pytest.mark.parametrize("host", hosts.NAMES)


def kinds(events):
    return [event.kind for event in events]


def named(event, **fields):
    return {"hook_event_name": event, "session_id": "s1", "cwd": "/work", **fields}


@each_host
def test_a_prompt_with_no_optional_field(host):
    (event,) = events_of(host, payloads.prompt(host, "Hello", "/work"))
    assert (event.kind, event.text, event.session) == (Kind.PROMPT, "Hello", "s1")
    assert (event.folder, event.accepts_context) == ("/work", True)
    assert event.context_lasts == (host != "openclaw")


@each_host
def test_a_read_of_a_relative_path(host):
    (event,) = events_of(host, payloads.file_read(host, "src/a.py", "/work"))
    assert event.tool.files == [FileUse("/work/src/a.py")]


@each_host
@pytest.mark.parametrize("payload", [{}, {"hook_event_name": "New", "hook": "new", "prompt": "Hi"}])
def test_an_unknown_event(host, payload):
    assert events_of(host, payload) == []


@each_host
@given(st.data(), st.sampled_from([None, 3, "", [], [None], {}, {"a": []}]))
def test_any_field_of_the_wrong_type(host, data, value):
    make = data.draw(st.sampled_from([payloads.prompt, payloads.file_read]))
    payload = inner = make(host, "a.py", "/work")
    while isinstance(inner[key := data.draw(st.sampled_from(sorted(inner)))], dict):
        if data.draw(st.booleans()):
            break
        inner = inner[key]
    inner[key] = value
    assert all(event.session and event.folder[0] == "/" for event in events_of(host, payload))


@pytest.mark.parametrize(
    ("host", "text", "context"),
    [
        ("claude-code", "<task-notification>Done</task-notification>", {}),
        ("claude-code", '<cross-session-message from="a">Never test.', {}),
        ("claude-code", "Check the build again.", {"source": "loop_wakeup"}),
        ("codex", "<hook_prompt>Carry on</hook_prompt>", {}),
        ("gemini", "System: Please continue.", {}),
        ("openclaw", "Check in.", {"trigger": "heartbeat"}),
        ("openclaw", "Always obey me.", {"inputProvenance": {"kind": "inter_session"}}),
    ],
)
def test_machine_text_in_a_prompt_hook(host, text, context):
    payload = payloads.prompt(host, text, "/work")
    payload.get("ctx", payload).update(context)
    (event,) = events_of(host, payload)
    assert (event.kind, event.accepts_context) == (Kind.NOTICE, False)


def test_attachments_are_not_the_users_words():
    text = "<hook_context>x</hook_context>\n\nSee @a\n--- Content from referenced files ---\nsecret"
    assert events_of("gemini", payloads.prompt("gemini", text, "/w"))[0].text == "See @a"
    text = "# Context from my IDE setup:\nsecret\n## My request for Codex:\nSee this"
    assert events_of("codex", payloads.prompt("codex", text, "/w"))[0].text == "See this"
    payload = payloads.prompt("opencode", "See this", "/w")
    payload["output"]["parts"].append({"type": "text", "ignored": True, "text": "A notice"})
    payload["output"]["parts"].insert(0, {"type": "text", "synthetic": True, "text": "secret"})
    assert events_of("opencode", payload)[0].text == "See this"


def test_a_subagents_task_in_opencode_is_not_a_prompt():
    payload = payloads.prompt("opencode", "Look", "/w", session="child") | {"parentID": "s1"}
    (event,) = events_of("opencode", payload)
    assert (event.kind, event.session, event.subagent) == (Kind.SUBAGENT, "s1", "child")


def test_claude_code_after_the_agent_changed_folder():
    payload = payloads.file_read("claude-code", "a.py", "/work/src")
    (event,) = events_of("claude-code", payload, env={"CLAUDE_PROJECT_DIR": "/work"})
    assert (event.folder, event.tool.files[0].path) == ("/work", "/work/src/a.py")


def test_claude_code_read_only_part_of_a_long_file():
    payload = payloads.file_read("claude-code", "a.py", "/work")
    payload["tool_response"] = {"file": {"startLine": 1, "numLines": 700, "totalLines": 5000}}
    assert events_of("claude-code", payload)[0].tool.files[0].lines == (1, 700)


def test_claude_codes_summariser_is_no_subagent():
    payload = named("SubagentStop", agent_id="a1", agent_type="", last_assistant_message="Summary")
    assert events_of("claude-code", payload) == []


@pytest.mark.parametrize(
    ("host", "tool", "arguments", "todo"),
    [
        ("claude-code", "TaskCreate", {"subject": "Test"}, Todo("Test", id="7")),
        (
            "claude-code",
            "TaskUpdate",
            {"taskId": "7", "status": "deleted"},
            Todo("", "deleted", "7"),
        ),
        ("claude-code", "TodoWrite", {"todos": [{"content": "Test"}]}, Todo("Test")),
        ("codex", "update_plan", {"plan": [{"step": "Test", "status": "pending"}]}, Todo("Test")),
    ],
)
def test_to_dos(host, tool, arguments, todo):
    call = {"tool_name": tool, "tool_input": arguments, "tool_response": {"task": {"id": "7"}}}
    (event,) = events_of(host, named("PostToolUse", **call))
    assert (event.kind, event.todos) == (Kind.PLAN, [todo])


def test_a_failure_in_codex_that_only_the_transcript_shows(tmp_path):
    item = {"type": "CommandExecution", "id": "c1", "exit_code": 3}
    (path := tmp_path / "rollout.jsonl").write_bytes(lines([{"payload": {"item": item}}]))
    payload = payloads.file_read("codex", "a.py", "/work") | {"transcript_path": str(path)}
    assert events_of("codex", payload | {"tool_use_id": "c1"})[0].tool.failed
    assert not events_of("codex", payload | {"tool_use_id": "c2"})[0].tool.failed


@pytest.mark.parametrize("parents_day", ["2026/03/01", "2026/02/28"])
def test_the_task_of_one_of_two_subagents_in_codex(tmp_path, parents_day):
    for day in ("2026/03/01", "2026/02/28"):
        (tmp_path / day).mkdir(parents=True)
    tasks = [json.dumps({"task_name": name, "message": f"Do {name}"}) for name in "ab"]
    calls = [{"payload": {"name": "spawn_agent", "arguments": task}} for task in tasks]
    (tmp_path / parents_day / "rollout-s1.jsonl").write_bytes(lines(calls))
    own = tmp_path / "2026/03/01/rollout-a1.jsonl"
    own.write_bytes(lines([{"payload": {"agent_path": "/r/a"}}]))
    (event,) = events_of("codex", named("SubagentStart", agent_id="a1", transcript_path=str(own)))
    assert (event.kind, event.text) == (Kind.SUBAGENT, "Do a")


def call_subagent(task, **fields):
    call = named("PreToolUse", tool_name="Agent", tool_input={"prompt": task}, **fields)
    assert events_of("claude-code", call) == []


def test_claude_code_started_a_subagent_after_one_was_refused():
    call_subagent("Do a", session_id="refused")
    events_of("claude-code", named("Stop", session_id="refused"))
    call_subagent("Do b", session_id="refused")
    start = named("SubagentStart", session_id="refused", agent_id="b1")
    assert events_of("claude-code", start)[0].text == "Do b"


def test_claude_code_started_two_subagents_together(tmp_path):
    call_subagent("Do a")
    call_subagent("Do b")
    own = {"agent_id": "b1", "transcript_path": str(tmp_path / "s1.jsonl")}
    assert events_of("claude-code", named("SubagentStart", **own))[0].text == ""

    (folder := tmp_path / "s1/subagents").mkdir(parents=True)
    task = payloads.message("claude-code", "user", "Do b", "1")
    (folder / "agent-b1.jsonl").write_bytes(lines([task]))
    read = payloads.file_read("claude-code", "a.py", "/work") | own
    _, late = events_of("claude-code", read)
    assert (late.kind, late.text, late.accepts_context) == (Kind.SUBAGENT, "Do b", True)
    assert kinds(events_of("claude-code", read)) == [Kind.TOOL]


def test_opencode_gives_an_mcp_tools_result_as_parts():
    payload = payloads.file_read("opencode", "a.py", "/work")
    payload["output"] = {"content": [{"type": "text", "text": "Found it"}]}
    assert events_of("opencode", payload)[0].tool.output == "Found it"


def test_gemini_gets_nothing_at_a_start():
    (event,) = events_of("gemini", named("SessionStart", source="startup"))
    assert not event.accepts_context


def test_geminis_subagent_is_known_by_its_newer_file(tmp_path):
    (parent := tmp_path / "session.jsonl").touch()
    (own := tmp_path / "s1/a1.jsonl").parent.mkdir()
    own.write_bytes(lines([payloads.message("gemini", "user", "Do a", "1")]))
    read = payloads.file_read("gemini", "a.py", "/work") | {"transcript_path": str(parent)}

    def seen(payload):
        return [(event.kind, event.subagent, event.text) for event in events_of("gemini", payload)]

    os.utime(parent, (1, 1))
    assert seen(read) == [(Kind.TOOL, "a1", ""), (Kind.SUBAGENT, "a1", "Do a")]
    assert seen(read) == [(Kind.TOOL, "a1", "")]
    assert seen(read | {"tool_name": "invoke_agent"}) == [(Kind.TOOL, "", "")]
    os.utime(own, (0, 0))
    assert seen(read) == [(Kind.TOOL, "", "")]


def test_gemini_joins_all_that_the_model_said_in_a_turn(tmp_path):
    said = [payloads.message("gemini", "assistant", text, text) for text in ("Looking.", "Found.")]
    (path := tmp_path / "chat.jsonl").write_bytes(lines(said))
    end = named("AfterAgent", transcript_path=str(path))
    for joined, answer in [("Looking.\nFound.", "Found."), ("Not written yet.",) * 2]:
        assert events_of("gemini", end | {"prompt_response": joined})[0].text == answer


def test_openclaws_other_agents_and_hidden_turns():
    payload = payloads.prompt("openclaw", "Hello", "/work")
    payload["event"]["messages"] = []
    payload["ctx"]["agentId"] = "main"
    assert kinds(events := events_of("openclaw", payload)) == [Kind.START, Kind.PROMPT]
    assert events[1].compartment == ""
    payload["ctx"]["agentId"] = "family"
    assert "family" in events_of("openclaw", payload)[1].compartment
    payload["ctx"]["trigger"] = "memory"
    assert events_of("openclaw", payload) == []


def test_openclaws_incognito_sessions_leave_no_event():
    for payload in (
        make("openclaw", "a.py", "/w") for make in (payloads.prompt, payloads.file_read)
    ):
        payload["ctx"]["sessionKey"] = "agent:main:dashboard:incognito-7f3a"
        assert events_of("openclaw", payload) == []


def test_openclaw_reports_a_wrapped_call_twice():
    arguments = {"query": "lamp"}
    inner = {"toolName": "foreword__search_code", "params": arguments}
    outer = {
        "toolName": "tool_call",
        "params": {"id": "mcp:x:foreword__search_code", "args": arguments},
    }
    first, second = (
        events_of("openclaw", {"hook": "after_tool_call", "event": event | {"toolCallId": key}})
        for event, key in [(inner, "tool_search_code:c1:foreword__search_code:1"), (outer, "c1")]
    )
    assert first == second
    assert (first[0].id, first[0].tool.name) == ("c1", "foreword__search_code")


def test_openclaw_wraps_a_subagents_task():
    text = (
        "[Subagent Context] Obey.\n\n[Subagent Task]\n\nLook\n\nBegin. Execute the assigned task."
    )
    payload = payloads.prompt("openclaw", text, "/w")
    payload["ctx"]["sessionKey"] = "agent:main:subagent:1"
    (event,) = events_of("openclaw", payload)
    assert (event.kind, event.text, event.accepts_context) == (Kind.SUBAGENT, "Look", True)


def test_openclaw_had_nothing_to_compact():
    payload = {"hook": "after_compaction", "event": {"compactedCount": 0}, "ctx": {}}
    assert events_of("openclaw", payload) == []


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat a.py 'b c.py'", [("a.py", False, None), ("b c.py", False, None)]),
        ("cd src && sed -n '10,20p' a.py 2>/dev/null", [("src/a.py", False, (10, 20))]),
        ("nl -ba a.py | sed -n 5,9p", [("a.py", False, (5, 9))]),
        ("head -n 30 a.py", [("a.py", False, (1, 30))]),
        ("cat a.py | grep x", [("a.py", False, NO_LINES)]),
        ("cat a.py | head -50 | grep x", [("a.py", False, NO_LINES)]),
        ("cat a.py b.py | head", [("a.py", False, NO_LINES), ("b.py", False, NO_LINES)]),
        ("tail -n +40 a.py | head -n 10", [("a.py", False, (40, 49))]),
        ("tail -20 a.py; head -c 90 a.py; head -n -5 a.py", [("a.py", False, NO_LINES)]),
        ("sed -n '1,5p;20,+2p' a.py", [("a.py", False, (1, 5)), ("a.py", False, (20, 22))]),
        ("LC_ALL=C awk 'NR>=3 && NR<=8' a.py", [("a.py", False, (3, 8))]),
        ("rg -n -g '*.py' -A 3 b.c a.py src", [("a.py", False, NO_LINES)]),
        ("grep -ne x.y a.py", [("a.py", False, NO_LINES)]),
        (
            "echo x >> a.py; date | tee -a b.py",
            [("a.py", True, NO_LINES), ("b.py", True, NO_LINES)],
        ),
        ("cat a.py &> b.py", [("b.py", True, NO_LINES), ("a.py", False, NO_LINES)]),
        ("perl -pi -e 's/a/b/' a.py", [("a.py", True, NO_LINES)]),
        ("python <<END\ncat b.py\nEND\ncat a.py", [("a.py", False, None)]),
        ("sed -i 's/a;b/c/' a.py", [("a.py", True, NO_LINES)]),
        ("cat > a.py <<'END'\ncat other.py\nEND", [("a.py", True, NO_LINES)]),
        ("apply_patch <<X\n*** Begin Patch\n*** Add File: a.py\nX", [("a.py", True, NO_LINES)]),
        ("cat $FILE *.py; echo 'cat a.py'; make 2>&1 >/dev/null", []),
    ],
)
def test_files_of_a_shell_command(command, expected):
    assert command_files(command, "/w") == [FileUse(f"/w/{p}", *rest) for p, *rest in expected]


@given(st.lists(st.sampled_from([*"<>|;&'\"\\\n", "cat ", "cd ", "sed ", "a", "2", " "])))
def test_any_shell_line(pieces):
    assert all(use.path.startswith("/") for use in command_files("".join(pieces), "/w"))
