"""The user's rules reach every context, as instructions."""

import pytest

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
