import os
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support.sessions import YEAR_AGO, Session, listed, messages
from support.user import wait_for

from foreword.core import workspace
from foreword.errors import ForewordError
from foreword.history.entries import Entry, Place
from foreword.history.recording import queue
from foreword.storage.database import Database
from foreword.storage.locks import Busy


def kill_daemon(user):
    os.kill(user.daemon(), signal.SIGKILL)
    wait_for(lambda: not user.daemon())


def test_hooks_and_transcript_give_each_event_once_and_in_order(user):
    user.repository()
    session = Session(user)
    session.prompt("run the tests")
    session.remark("Running them now.")
    session.shell("pytest", "Exit code 1\n1 failed", failed=True)
    session.answer("Done.")
    session.prompt("run the tests")
    session.answer("Done.")
    user.settle()
    expected = [
        ("user", "run the tests"),
        ("assistant", "Running them now."),
        ("tool", "Bash: pytest\nExit code 1\n1 failed"),
        ("assistant", "Done."),
        ("user", "run the tests"),
        ("assistant", "Done."),
    ]
    assert messages(user) == expected
    assert user.json("import")["messages"] == 0
    assert messages(user) == expected


def test_installed_in_the_middle_of_a_session_that_repeats_its_words(user):
    user.repository()
    session = Session(user, hooks=False, start=YEAR_AGO)
    session.prompt("try again")
    session.answer("It failed.")
    session.hooks, session.clock = True, None
    session.prompt("try again")
    session.answer("It worked.")
    user.settle()
    assert [text for _, text in messages(user)] == [
        *("try again", "It failed."),
        *("try again", "It worked."),
    ]


def test_terminal_and_daemon_are_both_killed(user):
    user.repository()
    session = Session(user)
    session.prompt("rename the module")
    user.settle()
    kill_daemon(user)
    session.remark("Halfway through the renaming.")
    session.write("user", "[Request interrupted by user]")
    user.prompt("something else", "s2")
    user.settle()
    assert messages(user, "s1", "user", "assistant", "event") == [
        ("user", "rename the module"),
        ("assistant", "Halfway through the renaming."),
        ("event", "interrupt"),
    ]


def test_machine_text_and_our_own_output_are_not_the_users_words(user):
    user.repository()
    session = Session(user)
    session.prompt("<relevant-memories>\n- zebra one\n</relevant-memories>\nfix the login")
    session.prompt("<task-notification>The build finished.</task-notification>")
    user.prompt("Search the logs for errors.", agent_id="helper")
    session.tool("mcp__foreword__history_search", {"query": "zebra two"}, "zebra three")
    session.shell("cd src && foreword history search login", "zebra four")
    session.compact("We were fixing the quokka.")
    user.settle()
    assert messages(user, "s1", "user") == [("user", "fix the login")]
    assert messages(user, "s1", "summary", "event") == [
        ("event", "compaction"),
        ("summary", "We were fixing the quokka."),
    ]
    assert user.json("history", "search", "quokka")["results"][0]["role"] == "summary"
    assert b"zebra" not in user.stored_bytes()


def test_eight_sessions_write_while_the_database_is_locked(user):
    user.repository()
    user.prompt("first", "s0")
    user.settle()
    blocker = sqlite3.connect(user.data / "foreword.db", isolation_level=None)
    blocker.execute("BEGIN IMMEDIATE")

    def stop(number):
        user.event("Stop", f"s{number}", last_assistant_message=f"answer {number}")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(stop, range(1, 9)))
    assert len(list((user.data / "queue").iterdir())) == 8
    kill_daemon(user)
    blocker.close()
    user.run("history", "list", cwd=user.home)
    user.settle()
    assert sorted(listed(user)) == [f"s{number}" for number in range(9)]
    assert messages(user, "s5") == [("assistant", "answer 5")]


@pytest.mark.parametrize(("age", "is_fault"), [(20, False), (3600, True)])
def test_a_busy_database_is_a_fault_only_once_events_have_waited_long(
    user, app, local, monkeypatch, age, is_fault
):
    def busy(*_):
        raise Busy("busy")

    request = local()
    entry = Entry("u:1", time.time() - age, "user", "Hello")
    queue.add(user.data, queue.HookEntry(Place("claude-code", "s1", str(user.cwd)), entry))
    monkeypatch.setattr(Database, "writer", busy)
    monkeypatch.setattr(app.scheduler, "soon", lambda name, job, delay=0: job())
    app.recorder.serve_queue(request, lambda: None)
    assert bool(app.log.standing("recording")) == is_fault


def test_an_event_that_always_fails_does_not_block_the_queue(user):
    user.repository()
    (user.data / "queue").mkdir()
    (user.data / "queue" / "0000000000001.000000-00000000.0").write_text('{"place": ')
    user.event("Stop", last_assistant_message="It is stored all the same.")
    wait_for(user.daemon)
    wait_for(lambda: listed(user))
    status = user.settle()
    assert messages(user) == [("assistant", "It is stored all the same.")]
    assert status["recording"]["queued"] == 0
    assert "1 event could not be stored" in user.run("doctor", check=False).stdout


def test_a_store_that_refuses_writes_is_noticed_and_nothing_is_lost(user):
    user.repository()
    user.prompt("before the fault")
    user.settle()
    database = sqlite3.connect(user.data / "foreword.db", isolation_level=None)
    # Permissions do not stop root, so the table that recording needs is put out of reach.
    database.execute("ALTER TABLE forgotten_sessions RENAME TO elsewhere")
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s1", "cwd": str(user.cwd)}
    replies = [user.hook(payload | {"prompt": f"during {number}"}) or {} for number in (1, 2)]
    assert ["not recording" in reply.get("systemMessage", "") for reply in replies] == [True, False]
    doctor = user.run("doctor", check=False)
    assert doctor.returncode == 1
    assert "no such table" in doctor.stdout

    database.execute("ALTER TABLE elsewhere RENAME TO forgotten_sessions")
    database.close()
    user.run("doctor", check=False)
    assert [text for _, text in messages(user)] == ["before the fault", "during 1", "during 2"]
    assert "recording" not in [fault["area"] for fault in user.settle()["faults"]]


def test_an_event_that_the_disk_has_no_room_for_is_stored_once_it_has(user):
    user.repository()
    user.prompt("before")
    user.settle()
    (user.data / "queue").rmdir()
    (user.data / "queue").symlink_to("nowhere")
    with closing(sqlite3.connect(user.data / "foreword.db", isolation_level=None)) as blocker:
        blocker.execute("BEGIN IMMEDIATE")
        user.event("Stop", last_assistant_message="with nowhere to go")
    (user.data / "queue").unlink()
    user.prompt("after")
    user.settle()
    assert [text for _, text in messages(user)] == ["before", "with nowhere to go", "after"]


def test_huge_tool_outputs_are_trimmed(user):
    user.repository()
    session = Session(user)
    session.prompt("build it")
    for _ in range(3):
        session.shell("make", "first line\n" + "compiling a unit\n" * 300_000 + "last line")
    session.answer("Built.")
    user.settle()
    texts = [text for _, text in messages(user, "s1", "tool")]
    assert len(texts) == 3
    assert texts[0].startswith("Bash: make\nfirst line")
    assert texts[0].endswith("last line")
    assert len(user.stored_bytes()) < 3_000_000


def test_a_forgotten_session_stays_gone_but_may_go_on(user):
    user.repository()
    session = Session(user)
    session.prompt("the walrus needs feeding")
    session.answer("The walrus is fed.")
    user.run("export", user.folder / "before.jsonl")
    assert user.json("history", "forget", "s1") == {"sessions": ["s1"], "messages": 2}
    session.event("SessionEnd")
    user.run("import", session.path, user.folder / "before.jsonl")
    user.settle()
    assert listed(user) == []
    assert b"walrus" not in user.stored_bytes()

    session.prompt("now the penguins")
    assert user.settle()["faults"] == []
    assert messages(user) == [("user", "now the penguins")]


@pytest.mark.parametrize("error", [ForewordError("git hangs"), FileNotFoundError()])
def test_a_queued_event_whose_folder_is_at_fault_is_set_aside(user, app, local, monkeypatch, error):
    user.repository()
    for number, folder in enumerate(["/broken", str(user.cwd)], 1):
        place = Place("claude-code", f"s{number}", folder)
        queue.add(user.data, queue.HookEntry(place, Entry("u:1", number, "user", "Hello")))
    request, locate = local(), workspace.locate

    def failing(folder, home):
        if folder.name == "broken":
            raise error
        return locate(folder, home)

    monkeypatch.setattr(workspace, "locate", failing)
    app.recorder.drain(request)
    assert listed(user) == ["s2"]
    assert len(queue.set_aside(user.data)) == 1
