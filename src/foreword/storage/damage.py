"""A damaged database is moved out of the way, never deleted, and its readable rows are kept."""

import sqlite3
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from foreword.core.log import Log
from foreword.core.paths import private_folder
from foreword.errors import ForewordError
from foreword.storage.engines import REPAIR_WAIT_SECONDS
from foreword.storage.locks import file_lock
from foreword.storage.salvage import salvage

CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# The new database is made in the old one's folder in `damaged/`, and renamed once whole.
DRAFT, REPLACEMENT = "unfinished.db", "replacement.db"


class Damaged(ForewordError):
    pass


def code_of(error: DBAPIError) -> int:
    """SQLite's primary result code, which is the low byte of the extended one."""
    return int(getattr(error.orig, "sqlite_errorcode", 0)) & 0xFF


def inode_of(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None


def folder(path: Path) -> Path:
    return path.parent / "damaged"


def copies(path: Path) -> list[Path]:
    """The databases that were set aside, oldest first."""
    return sorted(folder(path).glob(f"*/{path.name}"))


def set_aside(path: Path, inode: int | None, log: Log) -> None:
    """Of several callers that found the file `inode` damaged, only the first moves it."""
    with file_lock(Path(f"{path}.lock"), REPAIR_WAIT_SECONDS):
        if inode is None or inode_of(path) != inode:
            return
        stamp = time.strftime("%Y%m%d-%H%M%S-")
        target = Path(tempfile.mkdtemp(prefix=stamp, dir=private_folder(folder(path))))
        for leftover in folder(path).glob(f"*/{DRAFT}*"):
            leftover.unlink()
        draft = target / DRAFT
        if not salvage(path, draft):
            draft.write_bytes(b"")
        _swap(draft.rename(target / REPLACEMENT), path, log)


def finish_setting_aside(path: Path, log: Log) -> None:
    """Go on where a process was killed, or the database would be empty or lack its log."""
    for replacement in folder(path).glob(f"*/{REPLACEMENT}"):
        with file_lock(Path(f"{path}.lock"), REPAIR_WAIT_SECONDS):
            if replacement.exists():
                _swap(replacement, path, log)


def _swap(replacement: Path, path: Path, log: Log) -> None:
    """Each step may be done twice."""
    # The log goes first: left behind, it would be played into the new database.
    for name in (f"{path.name}-wal", f"{path.name}-shm", path.name):
        kept = replacement.with_name(name)
        with suppress(FileNotFoundError):
            if kept.exists():
                path.with_name(name).unlink()
            else:
                path.with_name(name).rename(kept)
    replacement.rename(path)
    log.error("database", f"the database was damaged, and is kept in {replacement.parent}")
