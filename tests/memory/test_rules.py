"""The user's rules reach every context, as instructions."""

import uuid

import pytest
from support.chats import MARCH_1, import_chat, write_chat

from foreword.context.agent import LONG_AGO
from foreword.context.budget import MEMORY_INTRODUCTION, RULE_INTRODUCTION

PUSH = "Never push to main."
RUFF = "Always run ruff before you commit."


@pytest.fixture(autouse=True)
def project(user):
    user.repository()


def remember(user, *arguments):
    return user.json("remember", *arguments)["results"][0]["id"]


def start(user, session="s1", source="startup"):
    return user.event("SessionStart", session, source=source)


def act(user, tool, **arguments):
    call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": str(uuid.uuid4())}
    return user.event("PostToolUse", **call)


def given(context):
    return [line.partition(") ")[2] for line in context.splitlines() if line.startswith("- 20")]


def test_rules_come_in_order_at_a_start_after_a_compaction_and_to_a_subagent(user):
    remember(user, "--pin", PUSH)
    for _ in range(2):
        remember(user, RUFF)
    remember(user, "Use tabs.")
    remember(user, "--global", "Answer in English.")
    user.run("memory", "reject", remember(user, "Deploy on Fridays."))
    expected = [PUSH, RUFF, "Answer in English.", "Use tabs."]

    context = start(user)
    assert given(context) == expected
    assert RULE_INTRODUCTION in context
    assert MEMORY_INTRODUCTION not in context
    assert user.prompt("Push to main") == start(user, source="resume") == ""
    assert given(start(user, source="compact")) == expected
    assert given(user.event("SubagentStart", agent_id="a1", agent_type="Explore")) == expected
    user.settle()
    assert "rules" in user.run("stats").stdout


def test_rules_stay_within_their_budget_and_a_giant_costs_only_itself(user):
    remember(user, "--pin", "A rule too long to give every time. " * 100)
    for number in range(4):
        remember(user, f"Rule {number}: " + "語言 " * 20)
    user.configure(ruleBytes=500)
    context = start(user)
    assert [text[:6] for text in given(context)] == ["Rule 3", "Rule 2"]
    assert len(context.encode()) <= 500


def test_what_an_instruction_file_says_is_skipped_unless_it_differs(user):
    lines = ["\ufeff# Rules", "- Run ruff before", "  committing", "- Use npm, not pnpm."]
    user.write({"AGENTS.md": "\r\n".join([*lines, "- Never use mocks.", "Wrap at 80 columns."])})
    different = ["Use pnpm, not npm.", "Use mocks.", "Wrap at 100 columns."]
    for text in (RUFF, "Don't use mocks.", *different):
        remember(user, text)
    assert given(start(user)) == different[::-1]


def test_an_edit_or_a_replacement_comes_with_the_next_prompt_of_a_running_session(user):
    user.prompt("Always indent with tabs.")
    user.settle()
    [rule] = user.json("memory", "list")["results"]
    user.run("memory", "edit", rule["id"], "Indent with four spaces.")
    assert given(user.prompt("ok, go on")) == ["Indent with four spaces."]
    assert user.prompt("and again") == ""
    remember(user, "--replaces", rule["id"], "Let the formatter decide.")
    assert given(user.prompt("ok, go on")) == ["Let the formatter decide."]


def test_a_rule_that_did_not_fit_comes_once_with_the_action_that_it_bears_on(user):
    user.configure(ruleBytes=0)
    for text in (RUFF, "Never import moment.js; it bloats the bundle."):
        remember(user, text)
    assert start(user) == act(user, "Bash", command="ls -la") == ""
    assert act(user, "Read", file_path="ruff_commit.md") == ""
    assert given(act(user, "Bash", command="git commit -m 'Add dates'")) == [RUFF]
    assert act(user, "Bash", command="git commit --amend") == ""
    edit = {"file_path": "dates.js", "old_string": "", "new_string": "import moment from 'moment'"}
    assert "bloats the bundle" in act(user, "Edit", **edit)


def test_a_rule_given_long_ago_comes_once_more_with_its_action(user):
    remember(user, PUSH)
    assert given(start(user)) == [PUSH]
    assert act(user, "Bash", command="git push origin main") == ""
    for _ in range(LONG_AGO):
        act(user, "Read", file_path="notes.md")
    assert given(act(user, "Bash", command="git push origin main")) == [PUSH]
    assert act(user, "Bash", command="git push origin main") == ""


@pytest.mark.parametrize("with_model", [False, True])
def test_a_rule_does_not_fade_because_its_subject_is_common(user, model, with_model):
    if with_model:
        user.configure(embedding={"model": model})
    tests = "Run tests with uv run --frozen pytest."
    for text in (RUFF, tests):
        remember(user, text)
    for number in range(12):
        write_chat(user, f"day-{number}", "run the tests", "They pass.", "commit this", "Done.")
    user.run("import", user.folder / "chats")
    user.settle()
    assert given(user.prompt("commit this")) == [RUFF]
    assert given(user.prompt("run the tests")) == [tests]


def test_a_later_remark_is_quoted_beside_its_rule_until_the_rule_is_approved(user):
    rule, remark = (
        "Always use monkeypatch in tests.",
        "scratch the monkeypatch rule, mock.patch is fine",
    )
    mention = "add a test for the loader and fake the clock with monkeypatch"
    complaint = "We now push to main?! Find out who did that."
    import_chat(user, "monday", f"{rule} {PUSH}", "Noted.", remark, "Ok.", mention, "Done.")
    import_chat(user, "tuesday", complaint, "Looking.", start=MARCH_1 + 86_400)
    user.settle()
    for context in (start(user, "start"), user.prompt("Write tests with monkeypatch", "prompt")):
        beside = context.partition(f"{rule}\n")[2].splitlines()[0]
        assert beside.startswith("  For reference")
        assert beside.endswith(f'"{remark}"')
        assert context.count("For reference") == 1
    [found] = user.json("memory", "search", "monkeypatch")["results"]
    user.run("memory", "approve", found["id"])
    assert remark not in start(user, "later").partition("<relevant-memories>")[2]


def test_only_the_file_that_the_host_loads_says_a_rule_already(user):
    user.write({"CLAUDE.md": "Never use mocks.\n", "AGENTS.md": "Never force a push.\n"})
    for rule in ("Never use mocks.", "Never force a push."):
        user.run("remember", rule)

    def given(host, session):
        start = {"hook_event_name": "SessionStart", "session_id": session, "cwd": str(user.cwd)}
        reply = str(user.hook(start, host))
        return [word for word in ("mocks", "push") if word in reply]

    assert (given("claude-code", "a"), given("codex", "b")) == (["push"], ["mocks"])
    user.write({"CLAUDE.md": "@AGENTS.md\nNever use mocks.\n"})
    assert given("claude-code", "c") == []
