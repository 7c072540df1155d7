"""The record of what each agent was given: its message, its text, its use, and its erasure."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.chats import days_ago, import_chat
from support.given import FILES, LABEL, REFUND, files_by_prompt, files_of, given, late_prompt
from support.sessions import YEAR_AGO, Session

from foreword.storage import erasing

RULE = "Always store money as integer cents, never floats."
FACT = "The staging database lives on port 5433."
QUESTION = "Which port is the staging database on?"


@pytest.fixture(autouse=True)
def project(user):
    user.repository(FILES, remote="https://example.com/team/api.git")


def remember(user, text):
    return user.json("remember", text)["results"][0]["id"]


def items(user, session="s1"):
    return [item for one in given(user, session) for item in one["items"]]


def read(user, name, call, **fields):
    path = {"file_path": str(user.cwd / name)}
    user.event("PostToolUse", tool_name="Read", tool_input=path, tool_use_id=call, **fields)


def test_each_prompt_keeps_its_injection_when_the_transcript_has_other_times(user):
    session = Session(user, start=YEAR_AGO)
    for text in ("ok", REFUND, "ok", LABEL):
        session.prompt(text)
        session.answer("Done.")
    user.run("import")
    expected = [("ok", []), (REFUND, ["refunds.py"]), ("ok", []), (LABEL, ["labels.py"])]
    assert files_by_prompt(user) == expected
    assert len({one["message"] for one in given(user)}) == 4


def test_words_that_were_also_said_before_the_hooks_ran_do_not_take_it(user):
    earlier = Session(user, hooks=False, start=YEAR_AGO)
    earlier.prompt(REFUND)
    earlier.answer("Which invoice?")
    user.run("import")
    session = Session(user)
    for answer in ("Once.", "Twice."):
        session.prompt(REFUND)
        session.answer(answer)
        user.run("import")
    shown = user.json("history", "show", "s1")["messages"]
    prompts = [message["id"] for message in shown if message["role"] == "user"]
    assert len(prompts) == 3
    assert [one["message"] for one in given(user)] == prompts[1:]


def test_it_follows_a_message_that_the_transcript_corrects(user):
    session = Session(user)
    session.event("UserPromptSubmit", prompt=REFUND)
    (before,) = given(user)
    session.write("user", REFUND, origin={"kind": "task-notification"})
    session.answer("Done.")
    user.run("import")
    (after,) = given(user)
    assert (before["under"]["role"], after["under"]["role"]) == ("user", "notice")
    assert after["is_paired"]
    assert files_of(after) == ["refunds.py"]


def test_a_fork_shows_what_came_with_the_messages_that_it_took_over(user):
    parent = Session(user)
    parent.prompt(REFUND)
    parent.answer("Done.")
    user.run("import")
    fork = parent.fork("fork")
    parent.prompt("only in the parent")
    fork.prompt(LABEL)
    fork.answer("Done too.")
    user.run("import")
    assert files_by_prompt(user, "fork") == [(REFUND, ["refunds.py"]), (LABEL, ["labels.py"])]
    assert [text for text, _ in files_by_prompt(user)] == [REFUND, "only in the parent"]


def test_a_rule_that_came_with_a_tool_result_in_two_sessions_with_one_call_id(user):
    user.configure(ruleBytes=0)
    remember(user, rule := "Run git status with --porcelain, never the long form.")
    user.settle()
    for session in ("s1", "s2"):
        call = {"tool_name": "Bash", "tool_input": {"command": "git status"}, "tool_use_id": "c0"}
        assert rule in user.event("PostToolUse", session, **call)
        (one,) = given(user, session)
        assert (one["under"]["role"], one["items"][0]["text"]) == ("tool", rule)


def test_a_subagents_reading_counts_for_what_it_was_given(user):
    user.prompt("ok")
    for agent in ("a1", "a2"):
        user.event("PreToolUse", tool_name="Agent", tool_input={"prompt": REFUND})
        assert "invoice.total" in user.event("SubagentStart", agent_id=agent)
    read(user, "refunds.py", "t1", agent_id="a1")
    read(user, "refunds.py", "t2")
    tasks = [one for one in given(user) if one["kind"] == "subagent"]
    used = [(one["under"]["subagent"], one["subagent"], one["items"][0]["used"]) for one in tasks]
    assert used == [("a1", "a1", True), ("a2", "a2", False)]
    assert user.json("stats")["prompts"] == 1


def test_a_rule_is_shown_as_it_was_given_and_is_never_copied(user):
    label = remember(user, RULE)
    for session in ("s1", "s2"):
        user.event("SessionStart", session, source="startup")
    user.run("memory", "edit", label, "Always store money as decimals.")
    assert [(item["memory"], item["text"]) for item in items(user)] == [(label, RULE)]
    user.run("memory", "forget", label)
    assert [(item["memory"], item["text"]) for item in items(user)] == [(None, "")]
    assert b"integer cents" not in user.stored_bytes()


def test_of_a_long_memory_the_passage_that_was_given_is_shown(user):
    user.configure(ruleBytes=0)
    remember(user, f"{'Keep the garden tidy. ' * 120}\n\n{FACT}\n\n{'Water the roses. ' * 120}")
    user.settle()
    context = user.prompt(QUESTION)
    (item,) = items(user)
    assert FACT in item["text"]
    assert f") {item['text']}\n" in context


@pytest.mark.parametrize("how", ["forget", "retention"])
def test_what_was_quoted_goes_with_the_session_that_it_came_from(user, how):
    import_chat(user, "old", FACT, "Noted.", start=days_ago(40))
    user.settle()
    assert FACT in user.event("SessionStart", "next", source="startup")
    assert FACT in user.prompt(QUESTION)
    for session in ("next", "s1"):
        quote = items(user, session)[0]["quote"]
        assert FACT in quote["text"]
        assert quote["source"]["session"] == "old"
    assert quote["source"]["message"] == user.json("history", "show", "old")["messages"][0]["id"]

    if how == "forget":
        user.run("history", "forget", "old")
    else:
        user.configure(retentionDays=30)
        user.run("stop")
        user.prompt("ok", "later")
    assert not any(item["quote"] for item in items(user) + items(user, "next"))
    assert b"port 5433" not in user.stored_bytes()


def test_what_a_fork_restored_of_its_parent_goes_with_the_parent(user, app, local, monkeypatch):
    parent = Session(user)
    parent.prompt("Rename the walrus table.")
    parent.answer("Done.")
    user.run("import")
    fork = parent.fork("fork")
    fork.prompt("Add an index as well.")
    fork.answer("Added.")
    user.run("import")
    restored = fork.compact()
    (block,) = [item for item in items(user, "fork") if item["tier"] == "restored"]
    assert "walrus" in restored
    assert block["quote"]["text"] in restored
    user.run("stop")
    monkeypatch.setattr(erasing, "SMALL_FILE_BYTES", 0)  # as in a large store
    app.history.forget(local(), ("s1",))
    assert b"walrus table" not in user.stored_bytes()


def test_a_quote_is_redacted_by_the_settings_of_today(user):
    user.prompt("Move the account ACME-77421 to the new plan.")
    user.configure(redactPatterns=[r"ACME-\d+"])
    user.event("SessionStart", source="compact")
    (block,) = items(user)
    assert "the account [REDACTED] to" in block["quote"]["text"]


def test_stats_lead_with_benefit(user):
    user.prompt(RULE, "monday")
    user.settle()
    user.event("SessionStart", source="startup")
    for text in (REFUND, RULE):
        user.prompt(text)
    user.event("SessionStart", source="compact")
    user.settle()
    stats = user.json("stats")
    (rule,) = stats["rules"]
    counts = {"sessions": 1, "repeated": 1, "repeated_after_given": 1}
    assert rule == {"id": rule["id"], "text": RULE, **counts}
    assert (stats["sessions_with_rules"], stats["restores"], stats["requests_restored"]) == (
        1,
        1,
        2,
    )
    assert {tier["tier"] for tier in stats["tiers"]} == {"code", "rule"}
    printed = user.run("stats").stdout
    order = ["Replies on target", "Rules given", "Requests restored", RULE, "Context added"]
    assert sorted(order, key=printed.index) == order


def test_a_prompt_that_missed_its_deadline_is_a_fault_and_not_a_fast_answer(user):
    late_prompt(user, REFUND)
    stats = user.json("stats")
    assert (stats["prompts"], stats["prompts_missed"], stats["median_ms"]) == (1, 1, None)
    assert "1 of 1 prompt missed the deadline" in user.run("stats").stdout
    assert "was not answered within" in user.run("doctor", check=False).stdout
    user.prompt(REFUND)
    assert user.settle()["faults"] == []
    assert user.json("stats")["median_ms"] > 0


def test_a_preview_gives_standing_rules_apart_from_what_is_left_out(user):
    rules = {f"Always send refunds by {way}." for way in ("wire", "card", "cheque", "cash")}
    for rule in rules:
        remember(user, rule)
    user.settle()
    preview = user.json("recall", "How do we send refunds?")
    assert {rule["text"] for rule in preview["rules"]} == rules
    assert "rule" not in [item["tier"] for item in preview["passed_over"]]
    user.configure(ruleBytes=0)
    explained = user.run("recall", "--explain", "How do we send refunds?").stdout
    assert "Always send refunds by" in explained.partition("Left out:")[2]


def test_the_released_database_keeps_its_injections_and_gains_their_text(user):
    dump = Path(__file__).parent.parent / "storage/databases/0001.sql"
    with closing(sqlite3.connect(user.data / "foreword.db")) as connection:
        connection.executescript(dump.read_text())
        connection.executescript("""
            UPDATE injections SET time = time + 1, bytes = 40;
            INSERT INTO injected_items VALUES (1, 0, 'memory', 'm-2f8e', NULL, 1, 40, '{}', NULL);
            INSERT INTO injections VALUES (2, 1, 'late', 'prompt', 1798884850, 0, 0);
        """)
    answered, missed = given(user)
    assert answered["under"]["text"] == "Why is the osprey queue slow?"
    assert [item["text"] for item in answered["items"]] == ["Deploys happen on Tuesdays."]
    assert (answered["missed"], missed["missed"]) == (False, True)
