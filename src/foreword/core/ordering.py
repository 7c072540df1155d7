"""Keeping the steps of one session in order, while each runs on its caller's thread."""

import threading
from collections.abc import Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager

# A step that hangs must not take every later one with it.
MAX_WAIT_SECONDS = 30


class Queues:
    def __init__(self) -> None:
        self._last: dict[Hashable, threading.Event] = {}
        self._lock = threading.Lock()

    def join(self, key: Hashable) -> AbstractContextManager[None]:
        """Take the last place in `key`'s queue now. Entering the result waits for that place."""
        done = threading.Event()
        with self._lock:
            previous, self._last[key] = self._last.get(key), done
        return self._after(previous, key, done)

    @contextmanager
    def _after(
        self, previous: threading.Event | None, key: Hashable, done: threading.Event
    ) -> Iterator[None]:
        try:
            if previous:
                previous.wait(MAX_WAIT_SECONDS)
            yield
        finally:
            done.set()
            with self._lock:
                if self._last.get(key) is done:
                    del self._last[key]
