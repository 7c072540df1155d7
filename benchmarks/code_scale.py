"""The code index on large, changing and many work trees, through the real commands and hook.

Usage: python -m benchmarks.code_scale DJANGO [--copies N] [--only CASE...]

DJANGO is an unpacked source release. The large tree is made of copies of its code, each with
names of its own, so that the vocabulary grows as a real one does. The model is off.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil
from support.user import User, wait_for

from benchmarks.speed.timing import EMPTY, seconds
from foreword.code.sync.trees import ACTIVE_SECONDS

SUFFIXES = (".py", ".js", ".html", ".css")
# Fifteen copies then come to about 50,000 files and 5 million lines.
MAX_LINES = 600
SWITCHED_FILES = 2000
REPOSITORIES = 40
SESSIONS = 16
PAUSE_AFTER_EDIT = 0.2
COLD_RUNS = 5
IDLE_SECONDS = 20
PROMPTS = (
    "where is the password reset token checked?",
    "QuerySet.bulk_create ignores batch_size on SQLite",
    "how does the CSRF middleware compare the origin header",
    "add a template filter that truncates words",
    "the migration autodetector misses renamed fields",
)


def floor() -> float:
    empty = partial(subprocess.run, EMPTY)
    return statistics.median(seconds(empty) for _ in range(40))


def prompt(user: User, text: str, folder: Path | None = None) -> tuple[float, str]:
    """In a new session, so that nothing is held back as a repeat."""
    event = {"hook_event_name": "UserPromptSubmit", "session_id": os.urandom(8).hex()}
    payload = json.dumps(event | {"cwd": str(folder or user.cwd), "prompt": text}).encode()
    started = time.perf_counter()
    done = subprocess.run(user.hook_command(), input=payload, env=user.env, capture_output=True)
    return time.perf_counter() - started, done.stdout.decode()


def settle(user: User) -> None:
    wait_for(lambda: user.json("status")["pending"] == 0 or time.sleep(0.5), seconds=900)


def sources(django: Path) -> dict[str, str]:
    paths = (path for path in sorted(django.rglob("*")) if path.suffix in SUFFIXES)
    return {
        str(path.relative_to(django)): path.read_text(errors="replace")
        for path in paths
        if path.is_file()
    }


def renamed(code: dict[str, str], copy: int) -> dict[str, str]:
    definition = re.compile(r"\b((?:def|class) \w{8,})")
    return {
        f"part{copy}/{path}": definition.sub(
            rf"\1_v{copy}", "".join(text.splitlines(keepends=True)[:MAX_LINES])
        )
        for path, text in code.items()
    }


def index(user: User) -> dict[str, float]:
    """Its time, and the most memory that the daemon and its workers held together."""
    peak, finished = 0, threading.Event()

    def sample() -> None:
        nonlocal peak
        while not finished.wait(0.25):
            try:
                daemon = psutil.Process(user.daemon() or -1)
                peak = max(peak, sum(p.memory_info().rss for p in [daemon, *daemon.children()]))
            except (psutil.Error, ValueError):
                continue

    threading.Thread(target=sample, daemon=True).start()
    taken = seconds(lambda: user.run("index", timeout=3600))
    finished.set()
    time.sleep(1)  # a worker's time counts once it has exited
    cpu = sum(psutil.Process(user.daemon()).cpu_times()[:4])
    return {"index_s": taken, "index_cpu_s": cpu, "peak_mb": peak / 1e6}


def daemon_mb(user: User) -> float:
    return psutil.Process(user.daemon()).memory_info().rss / 1e6


def one_size(user: User, files: dict[str, str], name: str) -> dict[str, float]:
    user.repository(files, name=name)
    figures = {"files": len(files), "lines": sum(text.count("\n") for text in files.values())}
    figures |= index(user)
    settle(user)
    warm = [prompt(user, PROMPTS[run % len(PROMPTS)])[0] for run in range(40)]
    after_edit, seen = [], 0
    for number, path in enumerate([path for path in files if path.endswith(".py")][:20]):
        symbol = f"reconcile_ledger_{number}"
        user.write({path: f"def {symbol}(entries):\n    return sorted(entries)\n\n{files[path]}"})
        time.sleep(PAUSE_AFTER_EDIT)
        taken, reply = prompt(user, f"what does {symbol} do?")
        after_edit.append(taken)
        seen += symbol in reply
    figures |= {
        "prompt_ms": 1000 * statistics.median(warm),
        "prompt_after_edit_ms": 1000 * statistics.median(after_edit),
        "edits_seen_of_20": seen,
        "daemon_mb": daemon_mb(user),
    }
    cold = []
    for _ in range(COLD_RUNS):
        user.close()
        cold.append(prompt(user, "what does reconcile_ledger_1 do?"))
    user.close()
    return figures | {
        "cold_prompt_ms": 1000 * statistics.median(taken for taken, _ in cold),
        "cold_answered": all("reconcile" in reply for _, reply in cold),
    }


def size(user: User, code: dict[str, str], copies: int) -> dict[str, object]:
    large = {path: text for copy in range(copies) for path, text in renamed(code, copy).items()}
    return {
        "small": one_size(user, renamed(code, 0), "small"),
        "large": one_size(user, large, "large"),
    }


def switch(user: User, code: dict[str, str]) -> dict[str, object]:
    changed = [path for path in code if path.endswith(".py")][:SWITCHED_FILES]

    def on_branch(branch: str) -> dict[str, str]:
        return {
            path: f"def audit_trail_{number}():\n    return 'on {branch}'\n\n{code[path]}"
            for number, path in enumerate(changed)
        }

    user.repository(code | on_branch("main"))
    user.git("switch", "-qc", "other")
    user.write(on_branch("other"))
    user.git("commit", "-qam", "Change")
    user.run("index")
    settle(user)
    user.git("switch", "-q", "main")
    started, replies = time.perf_counter(), []
    time.sleep(PAUSE_AFTER_EDIT)
    while not replies or ("'on main'" not in replies[-1][1] and time.perf_counter() < started + 60):
        replies.append(prompt(user, "what does audit_trail_7 return?"))
    return {
        "fresh_after_s": time.perf_counter() - started,
        "prompts": len(replies),
        "stale_answers": sum("'on other'" in reply for _, reply in replies),
        "slowest_prompt_s": max(taken for taken, _ in replies),
    }


def worktree(user: User, code: dict[str, str]) -> dict[str, object]:
    user.repository(code)
    user.run("index", user.repository({"a.py": "pass"}, name="starts-the-daemon"))
    user.cwd = user.folder / "project"
    cold = seconds(lambda: user.run("index"))
    user.git("worktree", "add", "-q", "../feature")
    settle(user)
    seeded = seconds(lambda: user.run("index", "../feature"))
    return {"cold_s": cold, "new_worktree_s": seeded, "times_sooner": cold / seeded}


def many(user: User, code: dict[str, str]) -> dict[str, object]:
    paths = list(code)
    roots = [
        user.repository({path: code[path] for path in paths[n::REPOSITORIES]}, name=f"r{n}")
        for n in range(REPOSITORIES)
    ]
    figures: dict[str, object] = {}
    for stage in "first_visit", "second_visit":
        with ThreadPoolExecutor(SESSIONS) as pool:
            runs = pool.map(lambda root: prompt(user, PROMPTS[0], root)[0], roots)
            figures[f"slowest_on_{stage}_s"] = max(runs)
        settle(user)
    time.sleep(ACTIVE_SECONDS + 1)
    daemon = psutil.Process(user.daemon())
    before = sum(daemon.cpu_times()[:2])
    time.sleep(IDLE_SECONDS)
    figures["idle_cpu_percent"] = 100 * (sum(daemon.cpu_times()[:2]) - before) / IDLE_SECONDS
    figures |= {"loaded": user.json("status")["code"]["loaded"], "daemon_mb": daemon_mb(user)}
    for root in roots[:30]:
        shutil.rmtree(root)
    user.run("stop")
    user.run("index")
    time.sleep(3)
    return figures | {"stored_after_30_vanish": len(list(user.data.glob("indexes/*")))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("django", type=Path)
    parser.add_argument("--copies", type=int, default=15)
    parser.add_argument("--only", nargs="+", choices=["size", "switch", "worktree", "many"])
    options = parser.parse_args()
    cases = {
        "size": partial(size, copies=options.copies),
        "switch": switch,
        "worktree": worktree,
        "many": many,
    }
    code = sources(options.django)
    for name in options.only or cases:
        with tempfile.TemporaryDirectory() as folder:
            user = User(folder)
            user.configure(timeout=None, idleSeconds=None)
            try:
                figures = cases[name](user, code)
            finally:
                user.close()
        figures |= {"floor_ms": 1000 * floor(), "load": os.getloadavg()[0]}
        rounded = json.loads(json.dumps(figures), parse_float=lambda text: round(float(text), 2))
        print(name, json.dumps(rounded), flush=True)


if __name__ == "__main__":
    main()
