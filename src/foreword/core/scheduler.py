"""Work that no prompt waits for."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from foreword.core.log import Log

STOP_GRACE_SECONDS = 1.0
# A job gives way to hooks, but a steady stream of them must not starve it.
MAX_GIVE_WAY_SECONDS = 0.25
# A new daemon's first hook takes longer, and loading anything beside it slows it down.
FIRST_HOOK_SECONDS = 2.0


class Stopped(BaseException):
    """Raised in a job, at a checkpoint, when the daemon is leaving."""


class Scheduler:
    """Named jobs on threads. Long Python work belongs in `core.processes`, away from the GIL."""

    def __init__(self, log: Log, enabled: bool) -> None:
        self.stopping = threading.Event()
        self._log = log
        self.enabled = enabled  # only in a process that lives long enough for later work
        self._changed = threading.Condition()
        self._next: dict[str, Callable[[], object]] = {}
        self._active: set[str] = set()
        self._hooks: set[threading.Event] = set()

    def soon(self, name: str, job: Callable[[], object], delay: float = 0) -> None:
        """Run `job` after `delay` seconds; outside the daemon, do nothing.

        One name runs once at a time, and requests that pile up collapse into the last. A job that
        raises becomes a fault under its name, until it next succeeds.
        """
        if not self.enabled or self.stopping.is_set():
            return
        with self._changed:
            self._next[name] = job
            if name in self._active:
                return
            self._active.add(name)
        threading.Thread(target=self._run, args=(name, delay), name=name, daemon=True).start()

    def every(self, seconds: float, name: str, job: Callable[[], float | None]) -> None:
        """Run `job` at that interval. It is no pending work, so it keeps no daemon alive.

        A job that returns a number waits that long for its next run, and `math.inf` ends it.
        """

        def repeat() -> None:
            wait: float | None = seconds
            while wait != math.inf and not self.stopping.wait(wait or seconds):
                wait = None
                with suppress(Stopped), self._log.guard(name):
                    wait = job()

        if self.enabled:
            threading.Thread(target=repeat, name=name, daemon=True).start()

    def pending(self) -> list[str]:
        with self._changed:
            return sorted(self._active) + ["a hook"] * len(self._hooks)

    def checkpoint(self, max_seconds: float = MAX_GIVE_WAY_SECONDS) -> None:
        """Jobs call this between steps: it waits while a hook is being answered."""
        deadline = time.monotonic() + max_seconds
        for answered in self._hooks.copy():
            answered.wait(deadline - time.monotonic())
        if self.stopping.is_set():
            raise Stopped

    @contextmanager
    def in_hook(self) -> Iterator[threading.Event]:
        """A hook is pending work throughout. Jobs give way until it sets the event."""
        self._hooks.add(answered := threading.Event())
        try:
            yield answered
        finally:
            answered.set()
            self._hooks.remove(answered)

    def stop(self) -> None:
        self.stopping.set()
        deadline = time.monotonic() + STOP_GRACE_SECONDS
        with self._changed:
            self._changed.wait_for(lambda: not self._active, deadline - time.monotonic())

    def _run(self, name: str, delay: float) -> None:
        while True:
            self.stopping.wait(delay)
            with self._changed:
                job = self._next.pop(name)
            if not self.stopping.is_set():
                with suppress(Stopped), self._log.guard(name):
                    job()
            with self._changed:
                if name not in self._next:
                    self._active.remove(name)
                    self._changed.notify_all()
                    return
