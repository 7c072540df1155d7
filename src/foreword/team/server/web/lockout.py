"""The limit on failed logins, for each address."""

import math
import time

from cachetools import LRUCache

MAX_ADDRESSES = 100_000


class Lockout:
    """Used from the event loop alone, so it needs no lock."""

    def __init__(self, max_failures: int, window_seconds: int) -> None:
        self._max_failures = max_failures  # 0 is no limit
        self._window_seconds = window_seconds
        # For each address, when its window ends and how many failures it has had.
        self._windows: LRUCache[str, tuple[float, int]] = LRUCache(MAX_ADDRESSES)

    def seconds_locked(self, address: str) -> int:
        end, failures = self._windows.get(address, (0.0, 0))
        if 0 < self._max_failures <= failures:
            return max(0, math.ceil(end - time.monotonic()))
        return 0

    def fail(self, address: str) -> None:
        now = time.monotonic()
        end, failures = self._windows.get(address, (0.0, 0))
        if end <= now:
            end, failures = now + self._window_seconds, 0
        self._windows[address] = (end, failures + 1)
