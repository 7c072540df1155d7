"""What a person sees on a terminal, and that a pipe keeps the plain layout."""

import re

import pytest
from support.sessions import YEAR_AGO, Session

ID = "5250dc19-7c1e-4b7a-9d55-0123456789ab"
PLAIN = {"NO_COLOR": "1", "TZ": "UTC"}
HOSTILE = "\x1b]0;title\x07\x1b[2J\x1b[31m\x9b1m\r\u202e[bold]"


@pytest.fixture
def shop(user):
    """One imported session, which went on two days after its start."""
    folder = user.repository(name="shop")
    session = Session(user, ID, hooks=False, start=YEAR_AGO)
    session.prompt("Why is the total wrong?")
    session.tool("Read", {"file_path": f"{folder}/cart.py"}, "def total(): return 0")
    session.shell("pytest -q", "1 failed", failed=True)
    session.answer(f"{'I looked at many things. ' * 30}The rounding of refunds is at fault.")
    session.clock += 2 * 86400
    session.prompt("Mend it, please.")
    user.run("import")
    return session


def test_a_session_is_shown_as_a_conversation(user, shop):
    text = user.on_terminal("history", "show", "last", env=PLAIN)
    assert text.startswith(f"Session {ID} in shop\nclaude-code · 2025-03-04 to 03-06 · 2 prompts\n")
    assert (
        "You  10:00\nWhy is the total wrong?\n\n  · Read cart.py\n  ✗ Failed: Bash pytest" in text
    )
    assert re.findall("── (.+) ──", text) == ["Tuesday, 2025-03-04", "Thursday, 2025-03-06"]
    assert "file_path" not in text and "def total" not in text


def test_a_pipe_gets_everything_and_a_flag_chooses(user, shop):
    piped = user.run("history", "show", ID[:8], env=PLAIN).stdout
    assert '2025-03-04 10:00  tool\n  Read: {"file_path":' in piped and "def total" in piped
    assert user.on_terminal("history", "show", "last", "--full", env=PLAIN) == piped
    assert "  · Read cart.py" in user.run("history", "show", "last", "--brief").stdout
    assert user.run("history", "list", env=PLAIN).stdout == (
        f"2025-03-06 10:00  {ID}  claude-code  Why is the total wrong?\n"
    )


def test_the_list_shows_days_forks_and_projects_within_the_width(user, shop):
    shop.fork("copy").prompt("Try it another way. " * 20)
    user.settle()
    fork, first = user.on_terminal("history", "list", "--all-projects", env=PLAIN).splitlines()
    assert first.endswith("  5250dc19  shop  claude-code  Why is the total wrong?")
    assert first.startswith("2025-03-04 to 03-06")
    assert "(fork of 5250dc19) Try it" in fork and len(fork) == 100
    assert "It is a fork of 5250dc19" in user.on_terminal("history", "show", "copy")


def test_a_hit_is_the_passage_around_its_marked_words(user, shop):
    text = user.on_terminal("history", "search", "refund", "--all-projects")
    assert re.findall("\x1b\\[1;33m(.*?)\x1b", text) == ["refunds"]
    plain = user.on_terminal("history", "search", "refund", "--all-projects", env=PLAIN)
    assert plain.startswith("2025-03-04 10:00 · shop  5250dc19  Agent\n")
    piped = user.run("history", "search", "refund").stdout
    assert "refunds" in plain and "refunds" in piped and "\x1b" not in plain + piped


def test_a_hit_in_a_tool_call_is_not_json(user, shop):
    text = user.on_terminal("history", "search", "cart.py", "--role", "tool", env=PLAIN)
    assert "5250dc19  Tool: Read cart.py\n" in text and '"' not in text


def test_finding_nothing_says_where_else_to_look(user, shop):
    assert user.on_terminal("history", "search", "xqzzvk") == "Nothing matches.\n"
    user.repository(name="other")
    hint = "This project has no sessions. --all-projects looks in the others.\n"
    assert user.on_terminal("history", "list") == hint


def test_an_empty_store_says_what_to_do(user):
    user.repository()
    for command in ("history list", "history search cart", "history show last", "project list"):
        assert "`foreword import`" in user.on_terminal(*command.split())
    assert user.run("import").stdout == "No past sessions were found.\n"
    assert "`foreword keys add NAME`" in user.on_terminal("keys", "list")


def test_stored_text_does_not_control_the_terminal(user):
    user.repository(name=f"shop{HOSTILE}")
    session = Session(user, f"s{HOSTILE}")
    session.prompt(f"The cart {HOSTILE} is empty")
    session.shell(f"echo cart {HOSTILE}", HOSTILE)
    user.run("remember", f"Keep the cart {HOSTILE} small")
    rule = user.json("memory", "list")["results"][0]["id"]
    user.settle()
    for command in (
        "memory list",
        "memory search cart",
        "memory rules",
        f"memory show {rule}",
        "history list --all-projects",
        "history show last",
        "history show last --full",
        "history search cart --all-projects",
        "history forget --all --dry-run",
        f"history show x{HOSTILE}",
        "project list",
        "status",
    ):
        text = user.run(*command.split(" "), check=False)
        for shown in (user.on_terminal(*command.split(" "), env=PLAIN), text.stdout + text.stderr):
            shown = shown.rpartition("\x1b[2K")[2]  # after the progress bar
            assert "[bold]" in shown and not re.search("[\x1b\x07\x9b\r\u202e]", shown), command
    # A pipe gets exactly what a hook would inject.
    recalled = user.on_terminal("recall", "cart", "--explain")
    assert "[bold]" in recalled and "\x1b" not in recalled


def test_a_project_has_one_name(user, shop):
    user.run("project", "rename", "Web store")
    for command in ("status", "project list", "history show last", "history list --all-projects"):
        assert "Web store" in user.on_terminal(*command.split())


def test_an_export_is_not_poured_onto_a_terminal(user, shop):
    assert "`foreword export backup.jsonl`" in user.on_terminal("export")
    assert user.on_terminal("export", "backup.jsonl").startswith("Wrote backup.jsonl.")
    assert "Mend it" in user.on_terminal("export", "-")


def test_skipped_records_are_explained_in_sentences(user, shop):
    shop.write("some-future-record")
    assert user.run("import").stdout == (
        "There was nothing new in 1 file. Skipped 1 record of an unknown kind.\n"
    )
    assert (
        "· transcripts: skipped 1 record of an unknown kind in 1 transcript\n"
        "    After you upgrade Foreword, run `foreword import` to read them again.\n"
    ) in user.run("doctor", check=False).stdout


def test_a_dry_run_shows_which_sessions_would_be_forgotten(user, shop):
    command = ("history", "forget", "--all", "--dry-run")
    assert "5250dc19  claude-code  Why is the total" in user.on_terminal(*command, env=PLAIN)
    assert user.run(*command).stdout == f"{ID}\nWould forget 1 session (5 messages).\n"
    assert user.json(*command) == {"sessions": [ID], "messages": 5}


def test_status_says_whether_a_host_is_set_up(user):
    user.repository()
    assert "hosts      none is set up yet; run `foreword install`\n" in user.run("status").stdout
    user.run("install", "claude-code")
    assert "hosts      claude-code\n" in user.run("status").stdout


def test_recall_is_not_silent_on_a_terminal(user):
    user.repository()
    assert user.on_terminal("recall", "hi") == "Nothing would be injected. --explain says why.\n"
    assert user.run("recall", "hi").stdout == ""


def test_the_last_session_is_this_project_s(user, shop):
    user.repository(name="other")
    Session(user, "newer").prompt("Start on the other thing.")
    user.cwd = shop.folder
    assert user.json("history", "show", "last")["session"]["session"] == ID
