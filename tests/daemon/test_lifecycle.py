import json
import os
import shutil
import signal
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import psutil
import pytest
from support.installs import install_copy
from support.processes import daemons_of, processes_of
from support.user import User, wait_for

from foreword import client
from foreword.daemon import wire


def stored_prompts(user, session="s1"):
    user.settle()
    messages = user.json("history", "show", "--", session)["messages"]
    return [message["text"] for message in messages if message["role"] == "user"]


def test_status_and_stop_do_not_start_a_daemon(user):
    assert user.json("status")["pid"] is None
    assert "not running" in user.run("stop").stdout
    assert user.daemon() is None
    assert [path.name for path in user.data.iterdir()] == ["config.json"]


def test_stop_leaves_no_process(user):
    user.repository({"a.py": "def answer():\n    return 42\n"})
    user.prompt("what does answer() return?")
    assert user.json("status")["pid"] == user.daemon()
    user.run("stop")
    assert user.daemon() is None
    wait_for(lambda: not processes_of(user))


def test_hooks_that_race_under_a_long_path_start_one_daemon(tmp_path):
    user = User(tmp_path / ("a folder with a very long name " * 4).strip())
    try:
        user.repository()
        prompts = [f"prompt number {number}" for number in range(10)]
        with ThreadPoolExecutor(10) as pool:
            list(pool.map(user.prompt, prompts))
        wait_for(lambda: len(processes_of(user)) == len(daemons_of(user)) == 1)
        assert sorted(stored_prompts(user)) == prompts
        socket = Path(os.fsdecode(client.socket_path(os.fsencode(user.data))))
        assert socket.is_socket()
        assert stat.S_IMODE(socket.parent.stat().st_mode) == 0o700
    finally:
        user.close()


def test_data_and_socket_are_private_and_no_port_is_open(user):
    user.data.chmod(0o755)
    user.repository({"a.py": "x = 1\n"})
    user.prompt("hello there")
    user.settle()
    ours = [user.data, *(path for path in user.data.rglob("*") if path.name != "config.json")]
    assert [path for path in ours if path.stat().st_mode & 0o077] == []
    assert psutil.Process(user.daemon()).net_connections("inet") == []


def test_a_killed_daemon_is_replaced_and_its_stale_socket_ignored(user):
    user.repository()
    user.prompt("first prompt")
    killed = user.daemon()
    os.kill(killed, signal.SIGKILL)
    user.prompt("second prompt")
    assert wait_for(user.daemon) != killed
    assert stored_prompts(user) == ["first prompt", "second prompt"]


def test_a_process_id_left_in_the_lock_file_is_never_signalled(user):
    with subprocess.Popen(["sleep", "60"]) as bystander:
        (user.data / "daemon.lock").write_text(str(bystander.pid))
        user.prompt("ok")
        user.run("stop")
        assert bystander.poll() is None
        bystander.kill()


def test_a_frozen_daemon_is_replaced_and_the_prompt_stored_once(user):
    user.repository()
    user.prompt("first prompt")
    user.settle()
    user.configure(timeout=1000)
    frozen = user.daemon()
    os.kill(frozen, signal.SIGSTOP)
    assert user.prompt("second prompt") == ""
    wait_for(lambda: user.daemon() not in (None, frozen))
    assert stored_prompts(user) == ["first prompt", "second prompt"]
    assert "stopped answering" in user.log()


def test_an_event_that_a_slow_daemon_gets_twice_is_answered_and_stored_once(user):
    user.repository({"pay.py": "def refund_invoice(invoice):\n    total = 1\n    return total\n"})
    user.run("index")
    user.prompt("ok")
    slow, handoffs = user.daemon(), user.log().count('"handoff"')
    os.kill(slow, signal.SIGSTOP)
    with ThreadPoolExecutor(1) as pool:
        context = pool.submit(user.prompt, "fix refund_invoice in pay.py")
        wait_for(lambda: user.log().count('"handoff"') > handoffs)
        os.kill(slow, signal.SIGCONT)
    assert "pay.py" in context.result()
    assert stored_prompts(user) == ["ok", "fix refund_invoice in pay.py"]


def test_a_recording_hook_waits_for_the_daemon_so_that_no_later_event_overtakes_it(user):
    user.repository()
    user.prompt("ok")
    user.settle()
    os.kill(slow := user.daemon(), signal.SIGSTOP)
    with ThreadPoolExecutor(1) as pool:
        hook = pool.submit(user.event, "Stop", last_assistant_message="Done.")
        wait_for(lambda: list(user.data.glob("queue/[0-9]*")))
        returned_early = wait([hook], timeout=0.5).done
        os.kill(slow, signal.SIGCONT)
    assert not returned_early


def test_an_idle_daemon_exits(user):
    user.configure(idleSeconds=1)
    user.prompt("ok")
    wait_for(lambda: not processes_of(user))
    assert not (user.data / "daemon.sock").exists()


@pytest.mark.parametrize("delete", [shutil.rmtree, lambda data: (data / "daemon.lock").unlink()])
def test_the_daemon_exits_when_its_data_folder_or_lock_is_deleted(user, delete):
    user.configure(idleSeconds=20)
    user.prompt("ok")
    user.settle()
    (daemon,) = daemons_of(user)
    delete(user.data)
    wait_for(lambda: daemon not in processes_of(user), seconds=15)


def test_a_newer_version_takes_over_once_and_an_older_one_never_does(user):
    user.repository()
    user.prompt("first prompt")
    old = user.daemon()
    newer = install_copy(user, "99.0.0")
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s1", "cwd": str(user.cwd)}
    user.execute(newer, stdin=json.dumps(event | {"prompt": "second prompt"}))
    new = wait_for(lambda: user.daemon() not in (None, old) and user.daemon())
    user.prompt("third prompt")
    status = user.json("status")
    assert (status["pid"], status["version"]) == (new, "99.0.0")
    assert stored_prompts(user) == ["first prompt", "second prompt", "third prompt"]


def test_a_reinstall_that_leaves_the_client_untouched_replaces_the_daemon(user):
    command = install_copy(user, "99.0.0")
    user.hook_command = lambda host: command
    user.prompt("first prompt")
    old, module = user.daemon(), command[3].with_name("errors.py")
    source = module.read_bytes()
    module.unlink()
    module.write_bytes(source)
    user.prompt("second prompt")
    assert user.daemon() not in (None, old)


def test_an_upgrade_in_place_to_a_new_version_replaces_the_daemon(user):
    command = install_copy(user, "98.0.0")
    user.hook_command = lambda host: command
    user.prompt("first prompt")
    command[3].write_text(command[3].read_text().replace('"98.0.0"', '"98.0.10"'))
    user.prompt("second prompt")
    assert user.json("status")["version"] == "98.0.10"


def test_which_builds_supersede():
    assert wire.supersedes("0.10.0 1 /b", f"0.9.0 2 {__file__}")
    assert not wire.supersedes("0.9.0 2 /b", f"0.10.0 1 {__file__}")
    assert wire.supersedes("0.1.0 9 /b", f"0.1.0 1 {__file__}")
    assert not wire.supersedes("0.1.0 1 /b", f"0.1.0 9 {__file__}")
    assert wire.supersedes("0.1.0 1 /b", "0.2.0 9 /removed/client.py")
    assert wire.supersedes(client.build(), f"{client.VERSION} 1 {client.__file__}")
    assert not wire.supersedes(f"{client.VERSION} 1 {client.__file__}", client.build())


def test_the_first_callers_environment_does_not_spoil_the_daemon(user):
    user.repository({"pay.py": "def refund_invoice(invoice):\n    total = 1\n    return total\n"})
    odd = {"PATH": "/nonexistent", "GIT_DIR": "/nonexistent", "GIT_OBJECT_DIRECTORY": "/none"}
    assert "pay.py" in user.prompt("fix refund_invoice in pay.py", env=odd)


def test_a_relative_data_folder_does_not_follow_the_working_directory(user):
    user.repository()
    assert user.json("status", env={"FOREWORD_HOME": "state/"})["home"] == str(user.home / "state")
