"""The limit on failed logins, for each address."""

import math
import time
from collections import OrderedDict

MAX_ADDRESSES = 100_000


class Lockout:
    """Used from the event loop alone, so it needs no lock."""

    def __init__(self, max_failures: int, window_seconds: int) -> None:
        self._max_failures = max_failures  # 0 is no limit
        self._window_seconds = window_seconds
        self._windows: OrderedDict[str, tuple[float, int]] = OrderedDict()  # its end, and a count

    def seconds_locked(self, address: str) -> int:
        end, failures = self._windows.get(address, (0.0, 0))
        if 0 < self._max_failures <= failures:
            return max(0, math.ceil(end - time.monotonic()))
        return 0

    def fail(self, address: str) -> None:
        now = time.monotonic()
        end, failures = self._windows.pop(address, (0.0, 0))
        if end <= now:
            end, failures = now + self._window_seconds, 0
        self._windows[address] = (end, failures + 1)
        if len(self._windows) > MAX_ADDRESSES:
            self._windows.popitem(last=False)
