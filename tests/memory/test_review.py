"""Restoring, finding and reading memories by command."""

import pytest
from sqlalchemy import update

from foreword.storage.tables.memory import memories

TABS, SPACES = "Indent with tabs.", "Indent with spaces."


@pytest.fixture(autouse=True)
def project(user):
    user.repository()


def remember(user, *arguments):
    return user.json("remember", *arguments)["results"][0]["id"]


def texts(user, *command):
    return [memory["text"] for memory in user.json("memory", *command)["results"]]


def test_a_replaced_rule_is_restored_in_its_successors_place_or_beside_it(user):
    tabs = remember(user, TABS)
    user.run("memory", "approve", tabs)
    between = remember(user, "--replaces", tabs, "Indent as you like.")
    spaces = remember(user, "--pin", "--replaces", between, SPACES)
    refused = user.run("memory", "restore", tabs, env={"GEMINI_CLI": "1"}, check=False)
    assert "only the user" in refused.stderr
    assert f"`foreword memory approve {tabs} --replaces {spaces}`" in refused.stderr
    assert f'It replaces "{SPACES}"' in user.run("memory", "restore", tabs).stdout
    assert texts(user, "list") == texts(user, "list", "--pinned") == [TABS]
    assert "still holds" in user.run("memory", "restore", tabs, check=False).stderr
    assert user.run("memory", "approve", spaces, "--replaces", spaces, check=False).returncode == 1
    assert texts(user, "list") == [TABS]
    user.run("memory", "restore", spaces, "--keep-both")
    assert texts(user, "list") == [SPACES, TABS]


@pytest.mark.parametrize("first", ["a session", "a command"])
def test_a_rule_comes_back_when_its_successor_expires(user, app, first):
    frozen = remember(user, "--expires", "2999-01-01", "--replaces", remember(user, TABS), SPACES)
    with app.database.write() as connection:
        connection.execute(update(memories).filter_by(label=frozen).values(expires_at=1))
    if first == "a session":
        given = user.event("SessionStart", source="startup")
        assert TABS in given and SPACES not in given
    assert texts(user, "list") == [TABS]
    user.run("memory", "restore", frozen)
    assert texts(user, "list") == [SPACES, TABS]


def test_search_finds_words_apart_an_id_another_case_and_half_a_word(user):
    push, russian = "Never push to main.", "Всегда пиши тесты."
    id, _ = remember(user, push), remember(user, russian)
    for query, text in [("push main", push), (id, push), ("всегда", russian), ("тест", russian)]:
        assert texts(user, "search", query) == [text]
    assert user.run("memory", "search", "xqzzvk").stdout == "No memory matches.\n"


def test_a_memorys_history_is_in_words(user):
    tabs = remember(user, TABS)
    user.run("memory", "pin", tabs)
    user.run("memory", "unpin", tabs)
    spaces = remember(user, "--replaces", tabs, SPACES)
    user.run("memory", "reject", spaces)
    shown = user.run("memory", "show", tabs).stdout
    assert [line.partition("  ")[2] for line in shown.splitlines()[-5:]] == [
        f'Saved: "{TABS}"',
        "Pinned",
        "Unpinned",
        f'Replaced by "{SPACES}"',
        "Restored (its successor was rejected)",
    ]
    user.run("memory", "forget", spaces)
    assert (
        "Replaced by a memory that is now forgotten" in user.run("memory", "history", tabs).stdout
    )


def test_the_rules_shown_as_opening_a_session_are_those_that_the_hook_gives(user):
    user.configure(ruleBytes=250)
    user.write({"CLAUDE.md": "Never push to main.\n"})
    rules = [f"Keep the {name} service free of global state." for name in ("mail", "tax", "ship")]
    for rule in [*rules, "Never push to main."]:
        remember(user, rule)
    opening, hook = user.json("memory", "rules"), user.event("SessionStart", source="startup")
    given, known, unfit = ([m["text"] for m in opening[k]] for k in ("given", "known", "unfit"))
    assert given == [rule for rule in reversed(rules) if rule in hook]
    assert (known, unfit, opening["unfit_total"]) == (["Never push to main."], rules[:1], 1)
    assert "No room for 1 rule" in user.run("memory", "rules").stdout
