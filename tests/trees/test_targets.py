import functools
import http.server
import json
import os
import signal
import sys
import threading

import pytest
from support.processes import processes_of
from support.trees import found, function, named_in, target
from support.user import wait_for

from foreword.code.disk import clones

REFUND = function("refund")


def stages(user):
    lines = map(json.loads, user.log().splitlines())
    return {line["stage"]: line.get("data") for line in lines}


def test_search_paths_replace_the_project_up_to_max_targets(user):
    for name in "one", "two", "three", "project":
        user.repository({f"{name}.py": REFUND}, name=name)
    paths = [
        "~",
        "../one",
        "../one/",
        "../missing",
        "project.py",
        str(user.folder / "two"),
        "../three",
    ]
    user.configure(searchPaths=paths, maxTargets=2, debug=True)

    assert found(user, "refund") == ["one.py", "two.py"]
    user.prompt("explain the refund function")
    assert [entry["reason"] for entry in stages(user)["targets"]["skipped"]] == [
        "it is the home folder",
        "there is no such folder",
        "it is a file",
        "searchPaths has more entries than maxTargets allows",
    ]


def test_a_url_is_cloned_behind_the_prompt_and_refreshed_when_old(user):
    library = user.repository({"refund.py": REFUND}, name="library")
    user.configure(searchPaths=[library.as_uri()])
    user.prompt("explain the refund function")
    wait_for(lambda: target(user)["state"] == "ready")
    assert "def refund" in user.prompt("explain the refund function", session="s2")

    user.git("mv", "refund.py", "moved.py")
    user.git("commit", "-qm", "Move")
    user.run("stop")
    os.utime(next(user.data.glob("clones/*/.git/fetched")), (0, 0))
    user.prompt("explain the refund function", session="s3")
    wait_for(lambda: found(user, "refund") == ["moved.py"])


def test_a_password_in_a_url_is_neither_stored_nor_shown(user):
    password = "pass" + "word4711"
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=user.home / "none")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://me:{password}@127.0.0.1:{server.server_port}/library.git"
        failed = user.run("search", "refund", url, check=False)
        user.repository()
        env = {"SEMBLE_HOOKS_SEARCH_PATHS": url}
        assert user.prompt("explain the refund function", env=env) == ""
        wait_for(lambda: target(user, env=env)["state"] == "failed")
        server.shutdown()
    assert failed.returncode == 1
    assert "library.git could not be fetched" in failed.stderr
    assert password not in failed.stderr
    assert password.encode() not in user.stored_bytes()


@pytest.mark.parametrize(
    "entry", ["--upload-pack=touch x", "ext::sh -c x", "-oProxyCommand=x@y:z", "ssh://-oX=y/z"]
)
def test_an_option_or_a_command_is_no_url(entry):
    assert not clones.is_url(entry)


def test_search_takes_several_places_and_prints_for_people(user):
    url = user.repository({"library.py": REFUND}, name="library").as_uri()
    user.repository({"pay/order.py": REFUND + "# \x1b[2J\n"})
    assert found(user, "refund", "pay", url) == ["library.py", "order.py"]
    output = user.run("search", "refund", "-k", "1").stdout
    assert output.startswith("pay/order.py:1-")
    assert "def refund(order):" in output
    assert "\x1b" not in output
    for arguments in [" "], ["refund", "missing"], ["refund", "-k", "0"]:
        refused = user.run("search", *arguments, check=False)
        assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)


def install_semble(user, body):
    program = user.folder / "my tools" / "semble"
    program.parent.mkdir()
    program.write_text(f"#!{sys.executable}\nimport json, os, sys, time\n{body}")
    program.chmod(0o755)
    user.configure(engine="semble", semblePath=str(program))


def test_the_semble_engine_gets_thread_limits_and_obeys_our_ignore_rules(user):
    root = user.repository({"a.py": REFUND, "hidden.py": REFUND, ".forewordignore": "hidden.py"})
    install_semble(
        user,
        "asked = json.dumps([os.environ['OMP_NUM_THREADS'], *sys.argv[-3:]])\n"
        "hit = dict(start_line=1, end_line=3, score=0.03, content=asked)\n"
        "print(json.dumps({'results': [hit | {'file_path': p} for p in ('hidden.py', 'a.py')]}))",
    )
    (result,) = user.json("search", "--", "--refund")["results"]
    assert json.loads(result["content"]) == ["1", "--", "--refund", str(root)]
    assert named_in(user.prompt("explain the refund function")) == {"a.py"}
    assert not (user.data / "indexes").exists()


def test_a_missing_semble_leaves_prompts_quiet_and_commands_clear(user):
    user.repository({"a.py": REFUND})
    user.configure(engine="semble", semblePath="/nowhere/semble", debug=True)
    assert user.hook({"hook_event_name": "UserPromptSubmit", "prompt": "explain refund"}) is None
    assert stages(user)["skip"]["reason"] == "semble not found"
    assert "not found" in user.json("status")["code"]["summary"]
    assert "set semblePath" in user.run("search", "refund", check=False).stderr


def test_a_slow_semble_warms_up_behind_the_prompt_and_ends_with_the_daemon(user):
    user.repository({"a.py": REFUND})
    install_semble(user, "open(os.path.expanduser('~/' + sys.argv[-2]), 'w')\ntime.sleep(60)")
    user.configure(timeout=1000)
    assert user.prompt("explain the refund function") == ""
    wait_for((user.home / "main").exists, seconds=20)
    os.kill(user.daemon(), signal.SIGKILL)
    wait_for(lambda: not processes_of(user), seconds=10)


def test_semble_is_not_asked_about_a_folder_without_source(user):
    user.repository({"LICENSE": "refund"})
    install_semble(user, "sys.exit('ValueError: No supported files found')")
    assert found(user, "refund") == []
