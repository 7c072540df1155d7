"""A lock that holds across threads and processes, and dies with its holder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from foreword.core.paths import private_folder
from foreword.errors import ForewordError

POLL_SECONDS = 0.005
LONG_WAIT_SECONDS = 1800  # for another process that is building an index


class Busy(ForewordError):
    """Another writer took longer than the caller could wait."""


@contextmanager
def file_lock(path: Path, wait: float) -> Iterator[None]:
    private_folder(path.parent)
    try:
        lock = FileLock(path, mode=0o600).acquire(max(wait, 0), POLL_SECONDS)
    except Timeout:
        raise Busy(f"another process has locked {path}; try again when it has finished") from None
    with lock:
        yield
