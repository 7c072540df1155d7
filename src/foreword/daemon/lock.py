"""The kernel lock that makes a process the daemon. It dies with its holder, so is never stale."""

import fcntl
import os
import struct
import sys
from pathlib import Path

FILE_NAME = "daemon.lock"

# The two systems order the fields of `struct flock` differently.
_LAYOUT, _TYPE, _PID = ("qqihh", 3, 2) if sys.platform == "darwin" else ("hhqqi", 0, 4)


def acquire(home: Path) -> bool:
    """Take the lock for the rest of this process's life."""
    descriptor = os.open(home / FILE_NAME, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        os.close(descriptor)
        return False
    return True


def holder(home: Path) -> int | None:
    """The daemon's process id, on the kernel's word; 0 if it is in another namespace.

    The daemon itself must not call this: closing the file would release its lock.
    """
    question = [0] * 5
    question[_TYPE] = fcntl.F_WRLCK
    try:
        with open(home / FILE_NAME, "rb") as file:
            answer = fcntl.fcntl(file, fcntl.F_GETLK, struct.pack(_LAYOUT, *question))
    except OSError:
        return None
    fields = struct.unpack(_LAYOUT, answer)
    return None if fields[_TYPE] == fcntl.F_UNLCK else int(fields[_PID])
