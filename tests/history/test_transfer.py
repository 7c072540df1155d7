import json
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support.sessions import YEAR_AGO, Session, listed, messages
from support.user import BIN, User, wait_for

from foreword.beads import contextweave
from foreword.core.events import Event, Kind
from foreword.history.recording import transcripts
from foreword.hosts.claude_code.transcript import Parser
from foreword.transfer.importing import Import


def count(user, table):
    with closing(sqlite3.connect(user.data / "foreword.db")) as database:
        return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def old_session(user, name="old", start=YEAR_AGO):
    session = Session(user, name, hooks=False, start=start)
    session.prompt(f"Why is the cache slow in {name}? Café ☕")
    session.tool("Edit", {"file_path": f"{user.cwd}/src/{name}.py", "new_string": "x"})
    session.answer("It was never warmed.")
    return session


def test_an_old_session_keeps_its_date_and_comes_in_once(user):
    user.repository()
    session = old_session(user)
    assert "3 new messages in 1 session" in user.run("import").stdout
    assert user.daemon()
    result = user.json("history", "search", "warmed")["results"][0]
    assert (result["session"], result["time"]) == ("old", "2025-03-04T10:00:04Z")
    copy = user.folder / "copy.jsonl"
    copy.write_bytes(b"\xef\xbb\xbf" + session.path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    session.prompt("And now?")
    assert user.json("import", copy, session.path.parent)["messages"] == 1


def test_an_interrupted_import_goes_on_where_it_stopped(user, app, local):
    session = Session(user, hooks=False, start=YEAR_AGO)
    for number in range(50):
        session.shell(f"step {number}", "output " * 15_000)

    def interrupt(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    first = Import(app.recorder, lambda: app.memory_writer, local(), interrupt)
    with pytest.raises(KeyboardInterrupt):
        first.everything()
    shares = []
    second = Import(
        app.recorder,
        lambda: app.memory_writer,
        local(),
        lambda done, total: shares.append(done / total),
    )
    second.everything()
    assert shares[-2] < 0.7, "the file was read from its start"
    assert 0 < first.report.messages < 50
    assert first.report.messages + second.report.messages == 50


def test_sessions_stop_during_an_import_which_is_then_killed(user):
    user.repository()
    user.prompt("start the daemon", "live0")
    for number in range(40):
        session = Session(user, f"old{number}", hooks=False, start=YEAR_AGO + 1000 * number)
        for step in range(150):
            session.prompt(f"step {step}")

    def stop(number):
        user.event("Stop", f"live{number}", last_assistant_message="Done.")

    with subprocess.Popen([BIN / "foreword", "import"], env=user.env, cwd=user.cwd) as importing:
        wait_for(lambda: count(user, "sessions") > 1)
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(stop, range(8)))
        importing.kill()
    user.run("import")
    assert user.settle()["faults"] == []
    assert count(user, "messages") == 1 + 40 * 150 + 8


def test_cut_lines_and_unknown_records_cost_only_themselves(user):
    user.repository()
    session = old_session(user)
    with session.path.open("a") as file:
        file.write('{"type": "user", "message": {"con\n{"type": "hologram"}\n')
    session.prompt("A lone \ud83d surrogate")
    whole = session.path.read_bytes()
    session.path.write_bytes(whole[:-30])
    report = user.json("import")
    assert (report["messages"], report["unknown_records"], report["broken_records"]) == (3, 1, 1)
    session.path.write_bytes(whole)
    user.run("import")
    assert messages(user, "old")[-1] == ("user", "A lone \ufffd surrogate")


def test_a_record_whose_id_holds_a_nul_comes_in_once(user):
    session = Session(user, hooks=False, start=YEAR_AGO)
    session.write("user", "Hello.", uuid="a\0b")
    copy = user.folder / "copy.jsonl"
    copy.write_bytes(session.path.read_bytes())
    assert user.json("import", session.path, copy)["messages"] == 1


def test_a_format_that_drifted_is_a_warning_and_the_next_release_reads_it(
    user, app, local, monkeypatch
):
    session = Session(user, hooks=False, start=YEAR_AGO)
    for number in range(9):
        session.write("utterance", f"message {number}")
    done = user.run("import", session.path)
    assert "warning: no messages were found" in done.stderr
    assert "9 records of an unknown kind" in done.stdout
    assert "no conversation was found" in user.run("doctor", check=False).stdout

    monkeypatch.setattr(Parser, "parse", Parser._user)
    monkeypatch.setattr(transcripts, "READER", "99.0")
    again = Import(app.recorder, lambda: app.memory_writer, local(), lambda done, total: None)
    again.everything()
    assert (again.report.messages, again.report.warnings) == (9, [])


def test_bad_paths_are_named_and_the_good_one_is_still_read(user):
    user.repository({"notes.txt": "hello"})
    session = old_session(user)
    session.folder = str(user.folder / "deleted" / "checkout")
    gone = Session(user, "gone", hooks=False, start=YEAR_AGO)
    gone.folder = session.folder
    gone.prompt("from a folder that is no more")
    done = user.run("import", "missing.jsonl", "notes.txt", gone.path, check=False)
    assert done.returncode == 1
    assert "missing.jsonl does not exist" in done.stderr
    assert "recognised in notes.txt" in done.stderr
    assert (listed(user), listed(user, "--all-projects")) == ([], ["gone"])


def test_traces_add_only_the_sessions_that_are_not_held_in_full(user, app, local, monkeypatch):
    user.repository()
    old_session(user, "held")
    traces = [
        Event(kind=Kind.PROMPT, host="claude-code", session=name, folder="", time=1e9, id=name)
        for name in ("held", "lost")
    ]
    for trace in traces:
        trace.text = "Why is the ca..."
    monkeypatch.setattr(contextweave, "found", lambda request: user.cwd)
    monkeypatch.setattr(contextweave, "events", lambda request, path: traces)
    for expected in (3 + 1, 0):
        run = Import(app.recorder, lambda: app.memory_writer, local(), lambda done, total: None)
        run.everything()
        assert run.report.messages == expected


def test_an_export_merges_into_another_machines_history(user, tmp_path):
    user.repository(remote="https://example.com/team/api.git")
    shared = old_session(user, "shared")
    old_session(user, "secret")
    Session(user, "live").prompt("typed on the first machine")
    user.run("import")
    user.run("history", "forget", "secret")
    user.run("remember", "Deploys go out on Tuesdays.")
    export = tmp_path / "export.jsonl"
    export.write_text(user.run("export").stdout + '{"type": "later-kind"}\n{"type": "mess')

    other = User(tmp_path / "other")
    try:
        other.repository(name="elsewhere", remote="git@example.com:team/api")
        other.prompt("typed on the second machine", "own")
        report = other.json("import", export)
        assert (report["messages"], report["memories"]) == (4, 1)
        assert (report["unknown_records"], report["broken_records"]) == (1, 1)
        report = other.json("import", export, shared.path.parent)
        assert (report["messages"], report["memories"]) == (0, 0)
        assert sorted(listed(other, "--all-projects")) == ["live", "own", "shared"]
        assert listed(other, "--file", "src/shared.py") == ["shared"]
        assert messages(other, "shared") == messages(user, "shared")
        assert "Tuesdays" in other.run("memory", "search", "deploys").stdout
    finally:
        other.close()


def test_an_export_that_was_edited_comes_in_or_names_the_line(user):
    session = {"host": "codex", "session": "s"}
    message = {"type": "message", **session, "time": 1e9, "role": "user", "text": "Hello."}
    lines = [
        {"version": 1.0, "type": "foreword-export"},
        {"type": "session", **session, "project": "/p", "folder": "/p"},
        message | {"key": "a", "position": 2.0},
        message | {"key": "b", "time": 1e12},
    ]
    path = user.folder / "export.jsonl"
    path.write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, lines)))
    report = user.json("import", path)
    assert (report["messages"], report["unknown_records"], report["broken_records"]) == (1, 0, 1)
    assert "line 7" in report["warnings"][0]
    assert "$.time" in report["warnings"][0]


def test_a_cut_or_utf16_export_names_its_cause_and_none_overwrites_our_files(user):
    user.repository()
    user.run("remember", "Deploys go out on Tuesdays.")
    whole, path = user.run("export").stdout, user.folder / "export.jsonl"
    without_last_line = "".join(whole.splitlines(keepends=True)[:-1])
    for content, cause in (
        (without_last_line.encode(), "cut short"),
        (whole.encode("utf-16"), "UTF-16"),
        (whole.encode("utf-16-be"), "UTF-16"),
    ):
        path.write_bytes(content)
        done = user.run("import", path, check=False)
        assert done.returncode == 1
        assert cause in done.stderr

    (user.folder / "link").symlink_to(user.data / "foreword.db")
    for target in (user.data / "foreword.db-wal", user.data / "config.json", user.folder / "link"):
        assert "own files" in user.run("export", target, check=False).stderr
    assert user.run("export").stdout == whole


def test_an_export_from_a_newer_release_is_refused(user):
    path = user.folder / "export.jsonl"
    path.write_text(json.dumps({"type": "foreword-export", "version": 99}) + "\n")
    assert "upgrade" in user.run("import", path, check=False).stderr


def test_filters_pages_and_forgetting_by_date(user):
    user.repository()
    old_session(user, "march")
    old_session(user, "april", YEAR_AGO + 31 * 86400)
    user.run("import")
    assert listed(user) == ["april", "march"]
    assert listed(user, "--until", "2025-03-04") == listed(user, "--file", "src/march.py")
    assert listed(user, "--since", "2025-03-05") == listed(user, "--limit", "1") == ["april"]
    assert listed(user, "--host", "codex") == []
    page = user.json("history", "show", "marc", "--offset", "1", "--limit", "1")
    assert (page["total"], page["messages"][0]["files"]) == (3, ["src/march.py"])
    assert "not a time" in user.run("history", "list", "--since", "soon", check=False).stderr
    assert user.run("history", "forget", check=False).returncode == 1
    assert "march" in user.run("history", "forget", "--until", "2025-03-31", "--dry-run").stdout
    assert listed(user) == ["april", "march"]
    user.run("history", "forget", "--until", "2025-03-31")
    assert listed(user) == ["april"]


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("history.recording.queue", "sqlalchemy numpy"),
        ("cli.history", "sqlalchemy numpy msgspec rich"),
    ],
)
def test_quick_paths_import_nothing_heavy(module, heavy):
    script = f"import sys, foreword.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert not set(heavy.split()) & set(loaded.stdout.decode().split())
