"""Whatever is wrong, the hook exits 0, prints a valid reply or nothing, and the log says why."""

import json
import os
import signal
import socket
import subprocess
import threading

import pytest
from support.processes import module_of, processes_of
from support.user import wait_for

from foreword import client


def payload(user, **fields):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s1", "cwd": str(user.cwd)}
    return event | {"prompt": "ok, go on"} | fields


def test_bad_stdin_is_silent_and_logged(user):
    cases = {
        b"": "not JSON",
        b'{"prompt": "cut sho': "Unterminated string",
        b"\xff\xfe\x00garbage": "not JSON",
        b"[1, 2]": "not a JSON object",
        b"[" * 200_000: "recursion",
    }
    for stdin, cause in cases.items():
        before = len(user.log())
        assert user.hook(stdin) is None
        wait_for(lambda cause=cause, before=before: cause in user.log()[before:])


def test_stdin_past_the_limit_is_refused_by_name(user):
    user.prompt("ok")
    assert user.hook(bytes(client.MAX_BODY_BYTES + 10_000)) is None
    wait_for(lambda: "over 64 MB" in user.log())


def test_unknown_host_or_flag_does_not_block(user):
    assert user.hook(payload(user), host="--frobnicate") is None
    wait_for(lambda: "is not a host" in user.log())


def test_a_fault_shows_in_status_until_the_next_good_payload(user):
    user.prompt("ok")
    user.hook(b"{")
    assert "not JSON" in user.run("status").stdout
    user.prompt("ok")
    assert user.settle()["faults"] == []


def test_stdin_that_never_closes(user):
    hook = subprocess.Popen(user.hook_command(), stdin=subprocess.PIPE, env=user.env)
    with hook.stdin:
        assert hook.wait(20) == 0


def test_stdout_closes_with_the_hook_even_when_copied(user):
    command = ["sh", "-c", 'exec "$@" 3>&1 9>&2', "sh", *user.hook_command()]
    # This returns only at the end of both pipes, which a daemon that held them would prevent.
    user.execute(command, stdin=json.dumps(payload(user)), timeout=60)
    daemon = wait_for(user.daemon)
    assert os.getsid(daemon) != os.getsid(0)


def test_a_hand_off_that_outlives_the_hook_keeps_none_of_its_pipes(user):
    user.prompt("ok")
    user.settle()
    user.configure(timeout=200)
    os.kill(frozen := user.daemon(), signal.SIGSTOP)
    command = ["sh", "-c", 'exec "$@" 3>&1 9>&2', "sh", *user.hook_command()]
    user.execute(command, stdin=json.dumps(payload(user)))
    still_running = list(map(module_of, processes_of(user)))
    os.kill(frozen, signal.SIGCONT)
    assert "foreword.daemon.handoff" in still_running


def test_a_data_folder_that_cannot_be_made_does_not_block(user):
    (user.home / "a file").touch()
    env = {"FOREWORD_HOME": "a file/data"}
    assert user.hook(payload(user), env=env) is None
    assert "cannot be written" in user.run("remember", "Use tabs", env=env, check=False).stderr


def test_working_folder_was_deleted(user):
    user.repository({"pay.py": "def refund_invoice(invoice):\n    return invoice.total\n" * 2})
    user.run("index")
    gone = user.folder / "gone"
    gone.mkdir()
    command = ["sh", "-c", 'rmdir "$PWD"; exec "$@"', "sh", *user.hook_command()]
    stdin = json.dumps(payload(user, prompt="fix refund_invoice in pay.py"))
    assert "pay.py" in user.execute(command, cwd=gone, stdin=stdin).stdout


@pytest.mark.parametrize(
    "sent",
    [b"", client.frame(client.STORED + b"0.3"), client.frame(client.ANSWER + b'{"a": 1}')[:-3]],
    ids=["never answers", "stores and then hangs", "stops mid-reply"],
)
def test_a_broken_daemon_costs_only_the_deadline(user, sent):
    user.configure(timeout=500, codeRecall=False)
    with socket.socket(socket.AF_UNIX) as listener:
        path = client.socket_path(os.fsencode(user.data))
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        listener.bind(path)
        listener.listen()
        held = []

        def misbehave():
            held.append(listener.accept()[0])
            held[0].sendall(sent)

        threading.Thread(target=misbehave, daemon=True).start()
        assert user.hook(payload(user), timeout=15) is None
        held[0].close()


def test_nothing_is_written_into_the_repository(user):
    root = user.repository({"a/b/pay.py": "def refund_invoice():\n    pass\n"})
    for folder in (root, root / "a", root / "a/b"):
        user.cwd = folder
        user.event("SessionStart", source="startup")
        user.prompt("fix refund_invoice")
    user.settle()
    assert user.git("status", "--porcelain", "--ignored") == ""
