"""What differs on macOS, imitated so that it runs anywhere. None of this was run on a Mac."""

import ctypes
import fcntl
import json
import os
import runpy
import socket
import subprocess
import sys
from contextlib import suppress

import pytest
from support.clock import wait_until_settled
from support.trees import function
from support.user import wait_for

from foreword import client
from foreword.code import targets
from foreword.code.disk import notifier, watcher
from foreword.code.disk.listing import Listing
from foreword.core import processes
from foreword.daemon import lock
from foreword.storage import engines


def listing_of(request):
    root = request.workspace.root
    listing = Listing(root, targets.rules_for(request, root))
    listing.look_at([""])
    return listing


def test_a_flood_in_an_ignored_folder_does_not_drop_the_watch(user, local, monkeypatch):
    user.repository({"pay/a.py": "", ".gitignore": "node_modules\n", "node_modules/x/a.js": ""})
    listing = listing_of(local())
    with monkeypatch.context() as patch:
        import watchfiles  # noqa: F401 (it is loaded for the real system)

        patch.setattr(sys, "platform", "darwin")
        monkeypatch.setattr(watcher, "Watch", runpy.run_path(notifier.__file__)["Watch"])
        watching, heard = watcher.Watcher(str(listing.root)), set()
        watching.cover(listing)
    user.write({f"node_modules/x/{number}.js": "" for number in range(3500)})
    user.write({"pay/a.py": function("refund")})
    wait_for(lambda: heard.update(watching.changes()) or heard & {"", "pay/a.py"}, 10)
    assert "pay/a.py" in heard and "" not in heard
    assert watching.is_working


def ignore_case(monkeypatch, root):
    """Make every spelling of a path below the root lead to the same file."""
    listdir = os.listdir

    def on_disk(path):
        if not str(path).startswith(f"{root}/"):
            return path
        folder, name = os.path.split(path)
        folder = on_disk(folder)
        with suppress(OSError):
            name = next((each for each in listdir(folder) if each.lower() == name.lower()), name)
        return f"{folder}/{name}"

    def forgiving(call):
        return lambda path, **options: call(on_disk(path), **options)

    for name in "stat", "lstat", "listdir", "scandir":
        monkeypatch.setattr(os, name, forgiving(getattr(os, name)))


@pytest.mark.parametrize(("old", "new"), [("pay/Order.py", "pay/order.py"), ("pay", "Pay")])
@pytest.mark.parametrize("reported", ["both", "old", "new", "by a sweep"])
def test_a_rename_of_the_case_alone_leaves_one_name(user, local, monkeypatch, old, new, reported):
    root = user.repository({"pay/Order.py": function("refund")})
    wait_until_settled(root)
    listing = listing_of(local())
    (root / old).rename(root / new)
    ignore_case(monkeypatch, root)
    assert (root / old).exists()
    events = {"both": [old, new], "old": [old], "new": [new]}
    listing.look_at(events.get(reported) or listing.changes())
    assert list(listing.stamps) == ["pay/Order.py".replace(old, new)]


# The package's own modules cannot be imported until a file appears.
SLOW_HAND_OFF = """
import os, runpy, sys, time

class Slow:
    def find_spec(name, *_):
        while name.startswith("foreword.core") and not os.path.exists(sys.argv[1]):
            time.sleep(0.01)

sys.meta_path.insert(0, Slow)
runpy.run_module("foreword.daemon.handoff", run_name="__main__")
"""


def test_a_large_event_outlives_a_client_that_ends_while_the_hand_off_loads(user):
    user.repository()
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s1", "cwd": str(user.cwd)}
    body = json.dumps(event | {"prompt": "Where are the quinces?"}).encode() + b" " * 1_000_000
    env = {name.encode(): value.encode() for name, value in user.env.items()}
    gate = user.folder / "gate"
    ours, theirs = socket.socketpair()
    ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 8192)
    ours.settimeout(20)
    command = [sys.executable, "-c", SLOW_HAND_OFF, gate]
    with theirs, subprocess.Popen(command, stdin=theirs, env=user.env):
        try:
            with ours:
                ours.sendall(client.message("hook:claude-code", body, str(user.cwd), env))
        finally:
            gate.touch()
    user.settle()
    assert "Where are the quinces?" in user.run("history", "search", "quinces").stdout


def test_a_sync_reaches_the_drive_itself(tmp_path):
    engine = engines.sqlite(tmp_path / "a.db", durable=True)
    with engine.connect() as connection:
        assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1
    engine.dispose()


class DarwinFlock(ctypes.Structure):
    _fields_ = (
        ("start", ctypes.c_int64),
        ("length", ctypes.c_int64),
        ("pid", ctypes.c_int32),
        ("type", ctypes.c_short),
        ("whence", ctypes.c_short),
    )


@pytest.mark.parametrize(("kind", "holder"), [(fcntl.F_WRLCK, 4321), (fcntl.F_UNLCK, None)])
def test_the_locks_holder_is_read_in_darwins_layout(tmp_path, monkeypatch, kind, holder):
    def kernel(file, command, question):
        assert question == bytes(DarwinFlock(type=fcntl.F_WRLCK))
        return bytes(DarwinFlock(type=kind, pid=4321))

    (tmp_path / lock.FILE_NAME).touch()
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "fcntl", kernel)
    assert runpy.run_path(lock.__file__)["holder"](tmp_path) == holder


def test_cores_are_counted_with_no_affinity(monkeypatch):
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    assert processes.cores() == os.cpu_count()
