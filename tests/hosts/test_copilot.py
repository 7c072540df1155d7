"""Copilot CLI's hooks and transcripts, and the Claude Code hooks that it runs too."""

import json
import time

from support import payloads
from support.payloads import STAMP, events_of, lines, message

from foreword import hosts
from foreword.core.events import FileUse, Kind


def record(kind, key="1", **data):
    return {"type": kind, "id": key, "timestamp": STAMP, "data": data}


def test_claude_codes_hooks_do_nothing_when_copilot_runs_them():
    payload = payloads.prompt("claude-code", "Hello", "/work")
    assert events_of("claude-code", payload, env={"COPILOT_CLI": "1"})  # started from its shell
    payload["timestamp"] = STAMP
    assert events_of("claude-code", payload) == []
    assert events_of("claude-code", payload | {"transcript_path": "/s1/events.jsonl"}) == []
    assert events_of("claude-code", payload | {"transcript_path": "/projects/s1.jsonl"})


def test_a_subagents_subagent_belongs_to_the_main_session():
    for agent, parent in [("child", "main"), ("grandchild", "child")]:
        payload = payloads.prompt("copilot", "Look", "/work", agent)
        (event,) = events_of("copilot", payload | {"agentId": agent, "parentAgentId": parent})
        assert (event.kind, event.session, event.subagent) == (Kind.SUBAGENT, "main", agent)


def test_its_tools():
    def call(name, arguments, output=""):
        payload = {"cwd": "/work", "toolName": name, "toolArgs": arguments}
        return events_of("copilot", payload | {"toolResult": {"textResultForLlm": output}})[0].tool

    view = call("view", json.dumps({"path": "a.py", "view_range": [3, 9]}))
    assert view.files == [FileUse("/work/a.py", lines=(3, 9))]
    assert call("create", {"path": "a.py", "file_text": "x"}).files == [FileUse("/work/a.py", True)]
    assert call("edit", {"path": "a.py", "old_str": "x", "new_str": "y"}).new_text == "y"
    assert call("apply_patch", "*** Begin Patch\n*** Add File: b.py\n+z\n").files[0].edited
    assert call("bash", {"command": "false"}, "\n<shellId: 0 completed with exit code 1>").failed
    assert not call("bash", {"command": "true"}, "\n<shellId: 0 completed with exit code 0>").failed


def test_only_what_was_typed_is_a_prompt(tmp_path):
    records = [
        record("user.message", content="Hello", transformedContent="Hello <attached>"),
        record("user.message", content="Always use tabs.", source="skill-style"),
        record("user.message", content="Carry on.", isAutopilotContinuation=True),
        record("user.message", content="<system_notification>Done</system_notification>"),
        record("user.message", content="Look") | {"agentId": "a"},
        record("session.compaction_complete", success=False),
        record("abort"),
    ]
    (path := tmp_path / "events.jsonl").write_bytes(lines(records))
    (batch,) = hosts.get("copilot").read(path)
    kinds = [event.kind for event in batch.events]
    assert kinds == [Kind.PROMPT, *[Kind.NOTICE] * 3, Kind.SUBAGENT, Kind.INTERRUPT]
    assert (batch.events[0].text, batch.unknown_records) == ("Hello", 0)


def test_a_compaction_within_a_turn_is_restored_once_and_a_stop_reads_the_answer(user):
    user.repository({"a.py": "x = 1\n", "b.py": "y = 2\n"})
    path = user.home / ".copilot/session-state/s1/events.jsonl"
    path.parent.mkdir(parents=True)
    records = [payloads.header("copilot", user.cwd)]

    def read(name):
        return user.hook(payloads.file_read("copilot", name, user.cwd), "copilot")

    user.hook(payloads.prompt("copilot", "Tidy up.", user.cwd), "copilot")
    assert read("a.py") is None
    compacted = record("session.compaction_complete", success=True, summaryContent="So far")
    records.append(compacted | {"timestamp": time.time() * 1000})
    path.write_bytes(lines(records))
    assert "a.py" in read("b.py")["additionalContext"]
    assert read("b.py") is None

    path.write_bytes(lines([*records, message("copilot", "assistant", "All tidy.", "2")]))
    user.hook({"sessionId": "s1", "cwd": str(user.cwd), "stopReason": "end_turn"}, "copilot")
    user.settle()
    assert user.run("history", "show", "s1").stdout.count("All tidy.") == 1


def test_doctor_fails_while_its_settings_turn_hooks_off(user):
    user.run("install", "copilot")
    env = {"PATH": "/usr/bin:/bin"}
    assert "No faults." in user.run("doctor", env=env).stdout
    user.write({".copilot/settings.json": '{"disableAllHooks": true}'})
    assert "sets disableAllHooks" in user.run("doctor", env=env, check=False).stdout
