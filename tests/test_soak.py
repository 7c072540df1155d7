"""Parallel sessions go on while everything around them is broken, in a seeded order."""

import os
import random
import resource
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from support.installs import install_copy
from support.processes import daemons_of, processes_of
from support.user import wait_for

pytestmark = pytest.mark.soak

SESSIONS = 4
ROUNDS = 2
# Far past the hook's own deadline, so that only a hang fails on a busy machine.
HANG_SECONDS = 10


def kill(user, rng):
    os.kill(wait_for(user.daemon), signal.SIGKILL)


def freeze(user, rng):
    frozen = wait_for(user.daemon)
    os.kill(frozen, signal.SIGSTOP)
    wait_for(lambda: user.daemon() != frozen)


def stop(user, rng):
    user.run("stop")


def upgrade(user, rng):
    user.version += 1
    command = install_copy(user, f"{user.version}.0.0")
    user.hook_command = lambda host="claude-code": command


def damage_indexes(user, rng):
    """Files are replaced, not rewritten, as a failing disk or a restored backup leaves them."""
    folders = {meta.parent for meta in user.data.rglob("meta.json")}
    files = sorted(path for folder in folders for path in folder.iterdir())
    for path in rng.sample(files, min(6, len(files))):
        with suppress(OSError):
            data = path.read_bytes()
            path.unlink()
            path.write_bytes(rng.choice([data[: len(data) // 2], rng.randbytes(len(data))]))
    kill(user, rng)


def fill_disk(user, rng):
    """No file of the daemon's can grow, as on a full disk. Hooks then take the queue."""
    if not hasattr(resource, "prlimit"):
        return
    daemon = psutil.Process(wait_for(user.daemon))
    unlimited = resource.RLIM_INFINITY
    daemon.rlimit(resource.RLIMIT_FSIZE, (1, unlimited))
    time.sleep(2)
    with suppress(psutil.Error):
        daemon.rlimit(resource.RLIMIT_FSIZE, (unlimited, unlimited))


FAULTS = [kill, freeze, stop, upgrade, damage_indexes, fill_disk]


@pytest.mark.parametrize("seed", [1, 2])
def test_no_hook_fails_and_every_prompt_is_stored_once(user, seed):
    body = "(order):\n    total = order.total\n    return total\n"
    user.repository({f"part{n}.py": f"def settle_account_{n}{body}" for n in range(30)})
    user.configure(timeout=None)
    user.version = 1
    done = threading.Event()

    def session(number):
        rng, sent = random.Random(seed * 100 + number), []
        while not done.wait(rng.uniform(0.1, 0.5)):
            sent.append(f"step {len(sent)}: fix settle_account_{rng.randrange(30)}")
            user.hook(prompt(user, f"s{number}", sent[-1]), timeout=HANG_SECONDS)
        return sent

    with ThreadPoolExecutor(SESSIONS) as pool:
        sessions = [pool.submit(session, number) for number in range(SESSIONS)]
        try:
            rng = random.Random(seed)
            for fault in rng.sample(FAULTS * ROUNDS, len(FAULTS) * ROUNDS):
                time.sleep(rng.uniform(1, 3))
                with suppress(ProcessLookupError):
                    fault(user, rng)
        finally:
            done.set()

    user.configure(timeout=25_000)
    wait_for(lambda: len(processes_of(user)) == len(daemons_of(user)) <= 1)
    assert "part7.py" in user.prompt("fix settle_account_7", session="afterwards")
    user.settle()
    for number, sent in enumerate(sessions):
        messages = user.json("history", "show", f"s{number}")["messages"]
        assert [m["text"] for m in messages if m["role"] == "user"] == sent.result()
    assert user.json("history", "search", "settle_account_7")["results"]
    assert len(daemons_of(user)) == 1


def prompt(user, session, text):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": session, "cwd": str(user.cwd)}
    return event | {"prompt": text}
