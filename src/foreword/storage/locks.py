"""A lock that holds across threads and processes, and dies with its holder."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from foreword.core.paths import private_folder
from foreword.errors import ForewordError

POLL_SECONDS = 0.005


class Busy(ForewordError):
    """Another writer took longer than the caller could wait."""


@contextmanager
def file_lock(path: Path, wait: float) -> Iterator[None]:
    private_folder(path.parent)
    deadline = time.monotonic() + wait
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        while not _take(descriptor):
            if time.monotonic() >= deadline:
                raise Busy(f"another process holds {path}; try again when it has finished")
            time.sleep(POLL_SECONDS)
        yield
    finally:
        os.close(descriptor)


def _take(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
