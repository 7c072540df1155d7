"""Folders as users write them, and whether two spellings name the same one."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

_HOME = re.compile(r"(?:~|\$HOME|\$\{HOME\})(?:/+|$)")
_NO_PLAIN_PATH = re.compile(r"[$*?%:\0]|^~")


def expand(path: str, user_home: Path) -> str:
    """A path from the user's settings: `~`, `$HOME` and relative paths start at the home folder."""
    home = _HOME.match(path)
    return os.path.join(user_home, path[home.end() :] if home else path)


def is_plain(path: str, user_home: Path) -> bool:
    """False for a variable, a wildcard or a URL, which would match no folder."""
    home = _HOME.match(path)
    rest = path[home.end() :] if home else path
    return not _NO_PLAIN_PATH.search(rest) or os.path.exists(expand(path, user_home))


def real_path(path: str | Path) -> str:
    """With links followed, and in the disk's own spelling where that ignores case or accents."""
    return _as_on_disk(os.path.realpath(path))


def contains(outer: Path, inner: Path) -> bool:
    """Both are real paths. One folder can still have two, as when it is mounted twice."""
    if inner.is_relative_to(outer):
        return True
    return any(_is_same(outer, folder) for folder in (inner, *inner.parents))


@lru_cache(maxsize=1024)
def _as_on_disk(path: str) -> str:
    parent, name = os.path.split(path)
    if not name:
        return path
    parent = _as_on_disk(parent)
    path = os.path.join(parent, name)
    if not name.isascii() or _is_same(path, os.path.join(parent, name.swapcase())):
        with suppress(OSError):
            if name not in (names := os.listdir(parent)):
                others = (os.path.join(parent, other) for other in names)
                return next((p for p in others if _is_same(p, path)), path)
    return path


def _is_same(one: str | Path, other: str | Path) -> bool:
    try:
        return os.path.samestat(os.lstat(one), os.lstat(other))
    except OSError:
        return False
