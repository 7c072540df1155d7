"""Timing beside the empty interpreter, and the user whose hooks are timed."""

import itertools
import json
import os
import statistics
import subprocess
import sys
import time

from support.user import User

EMPTY = [sys.executable, "-I", "-S", "-c", "pass"]
# People do not send prompts back to back, and the daemon's follow-up belongs between two.
PAUSE_SECONDS = 0.03


def seconds(action) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def compare(name: str, action, runs: int = 30, before=None) -> None:
    """Print a table row. Each run of `action` follows a run of the empty interpreter."""
    floors, times = [], []
    for _ in range(runs):
        if before:
            before()
        time.sleep(PAUSE_SECONDS)
        floors.append(seconds(lambda: subprocess.run(EMPTY, input=b"", capture_output=True)))
        times.append(seconds(action))
    floor, median = statistics.median(floors), statistics.median(times)
    p95 = sorted(times)[runs * 95 // 100]
    report(name, f"{median * 1e3:.1f} ms", f"{median / floor:.1f}x", f"{p95 / floor:.1f}x")


def report(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


class InstalledUser(User):
    """Has default settings, and runs each hook by the command that `install` registered."""

    def __init__(self, folder, model: str) -> None:
        super().__init__(folder)
        self.configure(timeout=None, idleSeconds=None, embedding={"model": model})
        self.run("install", "claude-code")
        hooks = json.loads((self.home / ".claude/settings.json").read_text())["hooks"]
        self._command = hooks["UserPromptSubmit"][0]["hooks"][0]["command"]
        self._calls = itertools.count()

    def hook_command(self, host="claude-code"):
        return ["sh", "-c", self._command]

    def execute(self, command, *, timeout=None, **options):
        # With a timeout, `subprocess` polls for the exit, which adds up to a millisecond.
        return super().execute(command, timeout=timeout, **options)

    def tool_call(self, session="s1"):
        self.event(
            "PostToolUse",
            session,
            tool_name="Bash",
            tool_input={"command": "pytest -q"},
            tool_response={"stdout": "test_one.py .....\n" * 100, "stderr": ""},
            tool_use_id=f"toolu_{os.getpid()}_{next(self._calls)}",
        )

    def wait_until_idle(self):
        while self.json("status")["pending"]:
            time.sleep(1)
