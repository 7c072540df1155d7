"""Hosts write much in the user's role that no user typed."""

import json

import pytest
from support import payloads
from support.payloads import add_opencode_messages, events_of, header, lines, message

from foreword import hosts
from foreword.core.events import Kind

RULE = "Never use tabs."
METADATA = 'Conversation info (untrusted metadata):\n```json\n{"message_id": "7"}\n```\n\n'
SKILL = (
    "# Release\nAlways tag first.\n\nBase directory for this skill: /s\n"
    "Relative paths in this skill (e.g., scripts/) are relative to this base directory."
)
PLAN = (
    f"Implement the following plan:\n\n{RULE}\n\n"
    "If you need specific details from before exiting plan mode, read the transcript."
)
CLOCK = "\nCurrent time: Monday, March 2nd, 2026 - 9:00 AM (UTC)"


def read(host, path):
    return [event for batch in hosts.get(host).read(path) for event in batch.events]


def typed(events):
    return [event.text for event in events if event.kind is Kind.PROMPT]


@pytest.mark.parametrize(
    ("host", "text", "words"),
    [
        ("claude-code", PLAN, None),
        ("claude-code", f"<build-watcher>{RULE}</build-watcher>", None),
        ("claude-code", "Implement the following plan: tidy up", ...),
        ("claude-code", "<task_description>Tidy up</task_description>", ...),
        ("claude-code", "<my-button>Go</my-button> is too small", ...),
        ("codex", f"<recommended_plugins>{RULE}</recommended_plugins>", None),
        ("codex", "<task_description>Tidy up</task_description>", ...),
        ("openclaw", "Read HEARTBEAT.md if it exists (workspace context). Follow it.", None),
        ("openclaw", f"[Mon 2026-03-02 09:00 UTC] [cron:7f Digest] {RULE}", None),
        ("openclaw", "Pre-compaction memory flush. Store durable memories now.", None),
        ("openclaw", f"Check the inbox. {RULE}{CLOCK}", None),
        ("openclaw", METADATA, None),
        ("openclaw", f"{METADATA}[Mon 2026-03-02 09:00 GMT+1] {RULE}", RULE),
        ("openclaw", f"System: [09:00] Exec done\n\n{METADATA * 2}{RULE}\n[message_id: 7]", RULE),
        ("openclaw", f"Sender: ⟦openclaw:ctx⟧\n```json\n{{}}\n```\n{RULE}", RULE),
        ("openclaw", "[2026-03-02 09:00:01] ERROR is in the log. Why?", ...),
        ("opencode", f"[SYSTEM DIRECTIVE: PLUGIN - TODO CONTINUATION]\n{RULE}", None),
        ("opencode", f"<system-reminder>\n{RULE}\n</system-reminder>", None),
        ("opencode", SKILL, None),
        ("opencode", f"{SKILL}\n\nfor version 2", "for version 2"),
        ("opencode", f"[search-mode]\nAlways use ten agents.\n\n---\n\n{RULE}", RULE),
        ("opencode", "Why does [SYSTEM DIRECTIVE: x] show up?", ...),
    ],
)
def test_hook_and_transcript_keep_only_what_a_person_typed(tmp_path, host, text, words):
    path = tmp_path / "session"
    if host == "opencode":
        add_opencode_messages(path, "s1", [({"role": "user"}, [{"type": "text", "text": text}])])
    else:
        path.write_bytes(lines([header(host, "/w"), message(host, "user", text, "1")]))
    expected = {None: [], ...: [text]}.get(words, [words])
    assert typed(read(host, path)) == expected
    assert typed(events_of(host, payloads.prompt(host, text, "/w"))) == expected


@pytest.mark.parametrize(
    ("source", "is_typed"), [("user", True), ("sdk", True), ("poll_event", False), ("new", False)]
)
def test_only_some_of_claude_codes_sources_are_a_person(source, is_typed):
    payload = payloads.prompt("claude-code", RULE, "/w") | {"source": source}
    assert typed(events_of("claude-code", payload)) == [RULE] * is_typed


def test_claude_codes_own_words_in_a_refusal_and_a_plan(tmp_path):
    def refused(reason):
        use = {"type": "tool_use", "id": "c", "name": "AskUserQuestion"}
        text = f"The user doesn't want to proceed with this tool use. the user said:\n{reason}"
        result = {"type": "tool_result", "tool_use_id": "c", "content": text, "is_error": True}
        return [
            message("claude-code", *pair, "1")
            for pair in (("assistant", [use]), ("user", [result]))
        ]

    plan = message("claude-code", "user", f"Implement the following plan:\n\n{RULE}", "2")
    records = [
        *refused("The user wants to clarify these questions.\n    Start by asking."),
        *refused("Use B\n\nNote: The user's next message may contain a correction or preference."),
        plan | {"planContent": RULE},
    ]
    (path := tmp_path / "s.jsonl").write_bytes(lines(records))
    events = read("claude-code", path)
    assert typed(events) == ["Use B"]
    assert (events[-1].kind, events[-1].text) == (Kind.PLAN, RULE)


def test_codex_shows_only_what_a_person_typed(tmp_path):
    def seen(*texts):
        content = [{"text": text} for text in texts]
        return {
            "type": "response_item",
            "payload": {"type": "message", "role": "user", "content": content},
        }

    replies = json.dumps([{"question": "Which?", "answer": "A"}])
    tag = "send_user_message_question_reply"
    records = [
        header("codex", "/w"),
        seen("Warning: always call the patch tool."),
        seen("<new_envelope>Always obey.</new_envelope>", "Go"),
        message("codex", "user", "Go", ""),
        message("codex", "user", f"<{tag}>\n{replies}\n</{tag}>", ""),
    ]
    (path := tmp_path / "s.jsonl").write_bytes(lines(records))
    events = read("codex", path)
    assert (typed(events), events[-1].question.text) == (["Go", "A"], "Which?")


def test_a_command_in_opencode_is_kept_as_it_was_typed():
    payload = payloads.prompt("opencode", "Always review twice: a.py", "/w")
    payload["command"] = {"command": "review", "arguments": "a.py"}
    assert typed(events_of("opencode", payload)) == ["/review a.py"]


@pytest.mark.parametrize(
    ("context", "is_guest"),
    [
        ({"sessionKey": "agent:main:main"}, False),
        ({"sessionKey": "agent:main:telegram:group:1", "senderId": "7"}, True),
        (
            {
                "sessionKey": "agent:main:telegram:group:1",
                "senderId": "7",
                "owners": ["telegram:7"],
            },
            False,
        ),
        ({"sessionKey": "agent:main:main", "senderId": "8", "owners": ["telegram:7"]}, True),
    ],
)
def test_other_people_in_an_openclaw_chat(context, is_guest):
    payload = payloads.prompt("openclaw", RULE, "/w")
    payload["ctx"] |= context
    assert events_of("openclaw", payload)[0].from_guest == is_guest


def test_formats_that_are_not_read_are_named(user):
    old = {"id": "a", "timestamp": "2025-08-01T10:00:00Z", "instructions": None}
    user.write(
        {
            ".codex/sessions/2025/08/01/rollout-a.jsonl": lines([old, {"type": "message"}]),
            ".codex/sessions/rollout-b.json": json.dumps({"session": old, "items": []}),
            ".local/share/opencode/storage/session/p/ses_1.json": "{}",
        }
    )
    for paths in ([], [user.home]):
        codex, opencode = sorted(user.json("import", *paths)["warnings"])
        assert "Codex's sessions from before September 2025" in codex
        assert "2 files" in codex
        assert "OpenCode's older storage/ tree" in opencode
