"""What the user answers when the agent asks is the user's own word."""

import json

import pytest
from support.payloads import events_of

from foreword.core.events import Kind, Question

ASKED = 'Which "runner"?'
QUESTION = {"id": "runner", "question": ASKED, "options": [{"label": "A"}, {"label": "B"}]}
ARGUMENTS = {"questions": [QUESTION, {"id": "other", "question": "Anything else?"}]}


def result(host, answer):
    call = {"session_id": "s1", "cwd": "/w", "tool_input": ARGUMENTS, "tool_use_id": "c1"}
    match host:
        case "claude-code":
            response = ARGUMENTS | {"answers": {ASKED: answer}}
            call |= {"hook_event_name": "PostToolUse", "tool_name": "AskUserQuestion"}
        case "codex":
            response = json.dumps({"answers": {"runner": {"answers": [answer]}}})
            call |= {"hook_event_name": "PostToolUse", "tool_name": "request_user_input"}
        case "gemini":
            response = {"llmContent": json.dumps({"answers": {"0": answer}})}
            call |= {"hook_event_name": "AfterTool", "tool_name": "ask_user"}
        case "openclaw":
            text = json.dumps({"status": "answered", "answers": {"answers": {"runner": [answer]}}})
            event = {"toolName": "ask_user", "params": ARGUMENTS, "result": {"content": text}}
            return {"hook": "after_tool_call", "event": event}
        case "opencode":
            text = f'User has answered your questions: "{ASKED}"="{answer}", '
            text += '"Anything else?"="Unanswered". You can now continue.'
            given = {"tool": "question", "args": ARGUMENTS}
            return {"hook": "tool.execute.after", "input": given, "output": {"output": text}}
    return call | {"tool_response": response}


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini", "openclaw", "opencode"])
@pytest.mark.parametrize(("answer", "is_choice"), [("A, B", True), ('Never use "A".', False)])
def test_an_answer_comes_with_its_question(host, answer, is_choice):
    said, call = events_of(host, result(host, answer))
    assert (said.kind, said.text) == (Kind.PROMPT, answer)
    assert said.question == Question(ASKED, is_choice)
    assert (call.kind, call.tool.output) == (Kind.TOOL, "")


def test_an_answer_that_no_person_gave():
    away = result("claude-code", "A")
    away["tool_response"]["afkTimeoutMs"] = 60_000
    from_server = result("claude-code", "A") | {"tool_name": "mcp__shop__AskUserQuestion"}
    for payload in (away, from_server):
        assert [event.kind for event in events_of("claude-code", payload)] == [Kind.TOOL]
