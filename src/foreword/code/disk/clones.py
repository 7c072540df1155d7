"""Shallow copies of the git URLs that are searched, fetched away from any prompt."""

import hashlib
import math
import os
import re
import shutil
import threading
import time
from collections.abc import Callable
from pathlib import Path

from foreword.core import processes
from foreword.core.paths import private_folder
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler
from foreword.errors import ForewordError

REFRESH_SECONDS = 3600
UNUSED_SECONDS = 30 * 86400

_URL = re.compile(r"(?:https?|ssh|git|file)://(?!-)|\w[\w.-]*@\w[\w.-]*:")
_PINNED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")


def is_url(entry: str) -> bool:
    return bool(_URL.match(entry))


def public(text: str) -> str:
    """Without the user name and password that a URL in it may have."""
    return _CREDENTIALS.sub("", text)


def job_name(url: str) -> str:
    return f"clone of {public(url)}"


def folder_of(home: Path, url: str) -> Path:
    name = hashlib.sha256(os.fsencode(public(url))).hexdigest()[:16]
    return home.resolve() / "clones" / name


def exists(folder: Path) -> bool:
    return _stamp(folder).exists()


def prune(home: Path) -> None:
    for folder in (home / "clones").glob("*"):
        if _age(_stamp(folder) if exists(folder) else folder) > UNUSED_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)


class Clones:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._locks: dict[Path, threading.Lock] = {}
        self._tried: dict[Path, float] = {}

    def schedule(self, request: Request, url: str, then: Callable[[], object]) -> None:
        folder, now = folder_of(request.home, url), time.monotonic()
        has_rested = now - self._tried.get(folder, -math.inf) > request.settings.lock_ttl_ms / 1000
        if has_rested and _is_due(folder):
            self._tried[folder] = now

            def job() -> None:
                self.fetch(request, url)
                then()

            self._scheduler.soon(job_name(url), job)

    def fetch(self, request: Request, url: str, force: bool = False) -> None:
        folder = folder_of(request.home, url)
        with self._locks.setdefault(folder, threading.Lock()):
            if force or _is_due(folder):
                _fetch(request, url, folder)


def _fetch(request: Request, url: str, folder: Path) -> None:
    """The URL is given each time and never saved as a remote, since it may hold a password."""
    deadline = time.monotonic() + request.settings.bootstrap_timeout / 1000
    env = {name: value for name, value in request.env.items() if name not in _PINNED}
    env |= {"GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1"}
    git = ["git", "-C", str(private_folder(folder)), "-c", "core.logAllRefUpdates=false"]
    for lock in folder.glob(".git/*.lock"):  # left by a fetch that was cut short
        lock.unlink()
    try:
        for step in (
            ["init", "--quiet", "--template="],
            ["fetch", "--quiet", "--depth=1", "--no-tags", "--", url, "HEAD"],
            ["checkout", "--quiet", "--force", "--detach", "FETCH_HEAD"],
        ):
            processes.output([*git, *step], env, deadline - time.monotonic())
    except (OSError, ForewordError) as error:
        if not exists(folder):
            shutil.rmtree(folder, ignore_errors=True)
        raise ForewordError(
            public(f"{url} could not be fetched ({error}); check that `git clone` works on it")
        ) from None
    _stamp(folder).touch()


def _stamp(folder: Path) -> Path:
    return folder / ".git" / "fetched"


def _is_due(folder: Path) -> bool:
    return _age(_stamp(folder)) > REFRESH_SECONDS


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except OSError:
        return math.inf
