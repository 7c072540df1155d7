import json
import time
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.sessions import YEAR_AGO, Session, messages
from support.user import User

from foreword.core.events import Event, FileUse, Kind, ToolCall
from foreword.history.recording import queue

TOKEN = "ghp_" + "Zq8xW3kTn5Rv1LmB7cYd2HfJ9sGu4PaE6oXi"


def kept(app, request, name, given, output, files=()):
    call = ToolCall(name, given, output, files=list(files))
    event = Event(
        kind=Kind.TOOL, host="h", session="s", folder="/p", time=time.time(), id="1", tool=call
    )
    return queue.hook_entry(app.secrets, request, event).entry.text


def test_secrets_reach_no_file_by_any_field(user):
    user.repository()
    user.configure(redactPatterns=[r"ACME-\d+"])
    session = Session(user)
    # With no daemon, so by way of the queue. Its token is another, or the rest would be repeats.
    session.prompt(f"use {TOKEN[:-1]}Z for ACME-4411")
    session.shell(f"curl https://bob:{'hunter' + '2x9'}@example.com", f"token: {TOKEN}")
    session.tool("Read", {"file_path": f"/tmp/{TOKEN}.txt"}, "text")
    session.tool("TodoWrite", {"todos": [{"content": f"revoke {TOKEN}", "status": "pending"}]})
    session.tool("TaskUpdate", {"taskId": TOKEN, "status": "completed"})
    session.tool(f"mcp__{TOKEN}__query", {}, "text")
    session.answer(f"I used {TOKEN}.")
    user.settle()
    assert len(messages(user)) == 7
    everything = user.stored_bytes() + user.run("export").stdout.encode()
    for secret in (TOKEN[4:20], "hunter2x9", "ACME-4411"):
        assert secret.encode() not in everything


def test_a_pattern_added_later_applies_to_exports_both_ways(user, tmp_path):
    user.repository()
    session = Session(user, hooks=False, start=YEAR_AGO)
    session.tool("Read", {"file_path": f"{user.cwd}/ACME-4411.txt"}, "about ACME-4411")
    user.run("import")
    user.run("export", export := tmp_path / "export.jsonl")
    assert "ACME-4411" in export.read_text()
    user.configure(redactPatterns=[r"ACME-\d+"])
    assert "ACME-4411" not in user.run("export").stdout

    with closing(User(tmp_path / "other")) as other:
        other.configure(redactPatterns=[r"ACME-\d+"])
        assert other.json("import", export)["messages"] == 1
        assert b"ACME-4411" not in other.stored_bytes()


def test_the_assistant_repeats_private_text_after_a_restart(user):
    user.repository()
    session = Session(user)
    session.prompt(
        "book it for <private>my sister Philippa who lives above the old bakery</private>"
    )
    user.settle()
    user.run("stop")
    session.shell("grep -r Philippa contacts", "she lives above the old bakery")
    session.answer("Booked for Philippa.")
    user.run("import")
    user.settle()
    assert messages(user)[-1] == ("assistant", "Booked for [private].")
    assert b"hilippa" not in user.stored_bytes()
    assert b"baker" not in user.stored_bytes()


@pytest.mark.parametrize("start", [None, YEAR_AGO], ids=["one clock", "the host's clock is off"])
def test_what_was_said_in_a_pause_does_not_come_in_later(user, start):
    user.repository()
    session = Session(user, start=start)
    session.prompt("before")
    user.run("pause")
    assert user.json("status")["recording"]["paused"]
    session.prompt("about the narwhal")
    session.shell("ls", "narwhal.txt")
    session.answer("The narwhal is fine.")
    user.run("resume")
    session.prompt("after")
    session.compact("We spoke of the narwhal.")
    user.run("import")
    user.settle()
    assert messages(user) == [("user", "before"), ("user", "after")]
    assert b"narwhal" not in user.stored_bytes()


def test_what_was_said_with_recording_off_does_not_come_in_later(user):
    user.repository()
    session = Session(user)
    user.configure(recording=False)
    session.prompt("about the narwhal")
    session.remark("Looking for the narwhal.")
    assert user.json("import")["switched_off"] == 2
    user.configure(recording=True)
    session.prompt("after")
    session.answer("Yes.")
    user.run("import")
    assert messages(user) == [("user", "after"), ("assistant", "Yes.")]
    assert b"narwhal" not in user.stored_bytes()


def test_what_unreadable_settings_held_back_comes_from_the_transcript(user):
    user.repository()
    session = Session(user)
    user.prompt("start the daemon", "other")
    (user.data / "config.json").write_text("{")
    session.prompt("while it was broken")
    user.configure()
    session.answer("Mended.")
    user.settle()
    assert messages(user) == [("user", "while it was broken"), ("assistant", "Mended.")]


@pytest.mark.parametrize(
    ("name", "given", "output", "files"),
    [
        ("Read", '{"file_path":"/p/.env"}', "COLOUR=mauve", [FileUse("/p/.env")]),
        ("Write", '{"file_path":"/p/.env","content":"A=mauve"}', "", [FileUse("/p/.env", True)]),
        ("Bash", "cat .env* | sort", "COLOUR=mauve", []),
        ("Bash", "cat > .env.local <<EOF\nCOLOUR=mauve\nEOF", "", []),
        ("Bash", "echo mauve >> ~/.netrc", "", []),
        ("Bash", "python -c \"print(open('.env').read())\"", "COLOUR=mauve", []),
        ("Bash", "git show HEAD:config/.env", "COLOUR=mauve", []),
        ("Bash", "grep -rn -A1 COLOUR .", "./.env:3:COLOUR=mauve\n./.env-4-B=mauve", []),
        ("Bash", "git diff", "diff --git a/.env b/.env\n--- a/.env\n+COLOUR=mauve", []),
        ("Bash", "git diff", "x\n" * 9000 + "diff --git a/.env b/.env\n" + "+A=mauve\n" * 900, []),
        ("Grep", '{"pattern":"COLOUR","path":".env"}', "COLOUR=mauve", []),
        ("mcp__fs__read", '{"path":"/home/a/.aws/credentials"}', "mauve", []),
        ("mcp__term__run", '{"command":"cat .env","timeout":5}', "COLOUR=mauve", []),
        ("Bash", "kubectl -n shop get secret db -o yaml", "data:\n  URL: mauve", []),
        ("Bash", "cd ops && op read op://shop/db/password", "mauve", []),
        ("Bash", 'echo "$STRIPE_KEY"', "mauve", []),
        ("Bash", "KUBECONFIG=/k sudo kubectl -o yaml get secrets", "URL: mauve", []),
        ("Bash", "docker exec db printenv DB_PASSWORD", "mauve", []),
        ("Bash", "ssh box 'aws --profile p ssm get-parameter --with-decryption'", "mauve", []),
        ("Bash", "terraform output -raw db_password", "mauve", []),
        ("mcp__sh__run", '{"command":"vault","args":["kv","get","db"]}', "mauve", []),
        ("Read", '{"file_path":"/p/secrets/db"}', "mauve", [FileUse("/p/secrets/db")]),
    ],
    ids=range(22),
)
def test_credential_files_however_they_are_read_or_written(app, local, name, given, output, files):
    assert "mauve" not in kept(app, local(), name, given, output, files)


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("Bash", "cat .env.example"),
        ("Bash", "grep -rn process.env src"),
        ("Bash", 'git commit -m "Refresh credentials"'),
        ("Bash", "jq '.key' data.json"),
        ("Bash", "kubectl get secrets"),
        ("Bash", "source .env && make test"),
        ("Bash", "grep -rn 'vault read' docs"),
        ("Bash", "cat src/secrets/store.py"),
        ("Bash", "GH=$(gh auth token) make release"),
        ("Bash", "cat src/foreword/history.py"),
        ("Edit", '{"file_path":"/p/app.py","new_string":"load(\\".env\\")"}'),
    ],
)
def test_a_mention_of_credentials_is_no_credential_file(app, local, name, given):
    assert kept(app, local(), name, given, "mauve") == f"{name}: {given}\nmauve"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(
    st.sampled_from([0, 1160, 2160, 3000]),
    st.sampled_from([0, 1160, 2160, 3000]),
    st.integers(0, 45),
)
def test_no_cut_leaves_half_a_secret(app, local, before, after, shift):
    filler = "log line. " * 400
    output = f"{filler[: before + shift]} {TOKEN} {filler[: after + shift]}"
    text = kept(app, local(), "Bash", "make", output)
    assert TOKEN[4:10] not in text
    assert TOKEN[-6:] not in text


def test_no_cut_parts_a_password_from_its_name(app, local):
    request, filler, password = local(), "log line. " * 400, "hunter" + "2x9"
    for after in [*range(1150, 1250), *range(2150, 2250)]:
        output = f"{filler}\nthe password is {password} {filler[:after]}"
        assert password not in kept(app, request, "Bash", "make", output)


def test_a_private_span_that_opens_in_the_part_left_out(app, local):
    output = "a line\n" * 5000 + "<private>" + "the mauve plan\n" * 5000 + "</private>\nthe end"
    text = kept(app, local(), "Bash", "make", output)
    assert "mauve" not in text
    assert text.endswith("the end")


@pytest.mark.parametrize("by_variable", [True, False])
def test_what_was_said_while_disabled_does_not_come_in_later(user, by_variable):
    user.repository()
    session = Session(user)
    session.prompt("before")
    user.settle()
    user.env["FOREWORD_DISABLED"] = str(int(by_variable))
    user.configure(enabled=by_variable)
    session.prompt("about the narwhal")
    session.remark("Looking for the narwhal.")
    session.answer("The narwhal is fine.")
    user.env["FOREWORD_DISABLED"] = "0"
    user.configure(enabled=True)
    user.event("SessionStart", "another", source="startup")  # which sweeps the transcripts
    user.settle()
    fork = session.fork("fork")
    for going_on in session, fork:
        going_on.prompt("after")
        assert "narwhal" not in going_on.compact("We spoke of the narwhal.")
    user.run("import")
    user.settle()
    assert messages(user) == [("user", "before"), ("user", "after")]
    assert b"narwhal" not in user.stored_bytes()


def test_a_forgotten_session_does_not_come_back_through_its_fork(user):
    user.repository()
    parent = Session(user, "parent")
    parent.prompt("about the narwhal")
    parent.answer("The narwhal is fine.")
    user.settle()
    fork = parent.fork("fork")
    fork.prompt("something else")
    user.settle()
    fork.fork("fork of the fork").prompt("and more")
    user.settle()
    user.run("history", "forget", "parent")
    user.run("import")
    assert messages(user, "fork") == [("user", "something else")]
    assert b"narwhal" not in user.stored_bytes()


@pytest.mark.parametrize("meanwhile", ["status", "stop", "resume"])
def test_a_password_is_repeated_where_nothing_says_that_it_is_one(user, meanwhile):
    user.repository()
    password, session = "Tr0ub4" + "dor-x9", Session(user)
    if meanwhile == "resume":
        user.run("pause")
    session.prompt(f"the staging password is {password}")
    user.settle()
    user.run(meanwhile)
    session.shell(f"./login.sh ana -x{password}", "welcome")
    session.answer(f"I got in with {password}.")
    user.settle()
    assert messages(user)[-1] == ("assistant", "I got in with [REDACTED].")
    assert password.encode() not in user.stored_bytes()


def test_the_last_of_many_passwords_in_a_prompt_is_known_again(user):
    user.repository()
    passwords, session = [f"Liverp{number}ool" + "1892x" for number in range(10, 40)], Session(user)
    session.prompt("\n".join(f"postgres://ana:{password}@db/shop" for password in passwords))
    session.answer(f"I got in with {passwords[-1]}.")
    user.settle()
    assert passwords[-1].encode() not in user.stored_bytes()


def test_nothing_on_the_disk_tells_one_password_from_another(user, tmp_path):
    def traces(user, password, name):
        user.repository()
        session = Session(user, "s", hooks=False, start=YEAR_AGO)
        session.prompt(f"the password is {password} <private>{name}</private>")
        session.shell(f"./login {password}", "welcome")
        session.answer(f"{name} got in with {password}.")
        user.run("import", session.path)
        lines = map(json.loads, user.run("export").stdout.splitlines())
        rows = [(line["text"], line["digest"]) for line in lines if "digest" in line]
        return rows, [path.read_text() for path in user.data.glob("withheld/*")]

    with closing(User(tmp_path / "other")) as other:
        rows, notes = traces(user, "Summer" + "2024", "Philippa")
        assert len(rows) == 3
        assert (rows, notes) == traces(other, "Winter" + "1999", "Penelope")
    user.run("history", "forget", "s")
    assert not list(user.data.glob("withheld/*"))


def test_the_checksums_of_an_earlier_version_are_removed(user):
    user.repository()
    (folder := user.data / "withheld").mkdir(parents=True)
    (folder / "a").write_text("\nsecret 10 1234567\nprivate 1 2")
    (folder / "b").write_text("\noff 1.0\nskipped 7654321\nsecret 10 1234567\non 2.0")
    user.prompt("ok")
    user.settle()
    assert {path.read_text() for path in folder.iterdir()} == {"off 1.0\nbarred 0\non 2.0"}


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("env", "HOME=/root\nDB_PASSWORD=§"),
        ("cat .env", "DB=§"),
        ("sudo kubectl get secret db -o jsonpath='{.data.p}' | base64 -d", "§"),
        ("terraform output -json", '{"db": {"value": "§"}}'),
    ],
)
def test_a_password_from_a_tools_output_is_known_when_it_is_used(app, local, command, output):
    request, password = local(), "f3Kq9" + "ZxT2mVb"
    assert password not in kept(app, request, "Bash", command, output.replace("§", password))
    assert kept(app, request, "Bash", f"./run {password}", "") == "Bash: ./run [REDACTED]"


def test_a_known_password_is_known_in_a_url(app, local):
    request = local()
    kept(app, request, "Bash", "env", "DB_PASSWORD=Xk(9f" + "Lq2!mZ")
    assert kept(app, request, "Bash", "get h/?p=Xk%289fLq2%21mZ", "") == "Bash: get h/?p=[REDACTED]"
