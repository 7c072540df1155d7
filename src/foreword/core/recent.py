"""State that is kept in memory for the keys that were last in use."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from cachetools import LRUCache

K = TypeVar("K")
V = TypeVar("V")


class Recent(Generic[K, V]):
    """Like a `defaultdict` that drops what has gone unused for longest. Threads may share it."""

    def __init__(self, size: int, make: Callable[[], V]) -> None:
        self._values: LRUCache[K, V] = LRUCache(size)
        self._make = make
        self._lock = threading.Lock()

    def __getitem__(self, key: K) -> V:
        with self._lock:
            return self._values.setdefault(key, self._make())
