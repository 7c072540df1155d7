"""The long-lived parts of one process, each made on first use."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from foreword.core.background import Background
from foreword.core.log import Log

T = TypeVar("T")


class Runtime:
    """Holds one instance of each part, such as the database or the loaded work trees.

    A part is a class made from a runtime. It may have `maintain()`, which the daemon calls every
    few seconds to let it unload what is idle, and `close()`.
    """

    def __init__(self, home: Path, *, is_daemon: bool = False, read_only: bool = False) -> None:
        self.home = home
        self.is_daemon = is_daemon
        self.read_only = read_only  # in a sandbox, where nothing under `home` may be written
        self.log = Log(home, read_only)
        self.background = Background(self.log, enabled=is_daemon)
        self._parts: dict[object, Any] = {}
        self._making: dict[object, threading.Lock] = {}

    def get(self, part: Callable[["Runtime"], T]) -> T:
        if part not in self._parts:
            with self._making.setdefault(part, threading.Lock()):
                if part not in self._parts:
                    self._parts[part] = part(self)
        return cast(T, self._parts[part])

    def maintain(self) -> None:
        self._tell_parts("maintain")

    def close(self) -> None:
        self.background.stop()
        self._tell_parts("close")

    def _tell_parts(self, method: str) -> None:
        # Newest first, since a part is made after the parts that it needs.
        for part in reversed(list(self._parts.values())):
            if hasattr(part, method):
                with self.log.guard(f"upkeep of {type(part).__name__}"):
                    getattr(part, method)()
