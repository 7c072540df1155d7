"""Folders that are never indexed, because they are no project."""

import os
from collections import deque
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from foreword.core.request import Request
from foreword.core.workspace import Workspace
from foreword.settings.folders import expand, real_path

_SYSTEM_FOLDERS = (
    *("/", "/Applications", "/Library", "/System", "/Users", "/Volumes", "/bin", "/dev"),
    *("/dev/shm", "/etc", "/home", "/lib", "/media", "/mnt", "/opt", "/private", "/proc"),
    *("/root", "/run", "/srv", "/sys", "/tmp", "/usr", "/usr/lib", "/usr/local", "/usr/share"),
    *("/var", "/var/lib", "/var/tmp"),
)
_HOME_FOLDERS = (".cache", ".config", ".local", "Desktop", "Documents", "Downloads", "Library")
_PARENTS_OF_HOMES_AND_DISKS = ("/home", "/Users", "/mnt", "/Volumes")

# A folder that holds a front end, a back end and a library or two is still one project.
MANY_REPOSITORIES = 5
SCAN_DEPTH = 3
SCAN_ENTRIES = 2000


def blocked(request: Request) -> dict[str, str]:
    """Real paths, each with its reason. A project below one of them is not blocked."""
    paths = request.settings.blocked_paths
    return _blocked(request.user_home, paths, request.home, request.workspace)


def why_too_broad(root: Path) -> str:
    """For a folder outside git, judged by a short look inside."""
    if str(root.parent) in _PARENTS_OF_HOMES_AND_DISKS:
        return "it is a whole disk or someone's home"
    if _count_repositories(root) >= MANY_REPOSITORIES:
        return "it is a parent of many repositories"
    return ""


@lru_cache(maxsize=16)
def _blocked(
    user_home: Path, blocked_paths: tuple[str, ...], data: Path, here: Workspace
) -> dict[str, str]:
    home = user_home.resolve()
    broad = (*map(Path, _SYSTEM_FOLDERS), *home.parents, *(home / name for name in _HOME_FOLDERS))
    named = [Path(real_path(expand(path, user_home))) for path in blocked_paths]
    if main := here.main:  # a worktree holds the same files
        named += [here.root / path.relative_to(main) for path in named if path.is_relative_to(main)]
    reasons: dict[str | Path, str] = {
        **dict.fromkeys(broad, "it is too broad a folder"),
        **dict.fromkeys(named, "it is in blockedPaths"),
        home: "it is the home folder",
        data: "it is Foreword's data folder",
    }
    return {real_path(path): reason for path, reason in reasons.items()}


def _count_repositories(root: Path) -> int:
    found, seen = 0, 0
    queue = deque([(str(root), 1)])
    while queue and found < MANY_REPOSITORIES and seen < SCAN_ENTRIES:
        folder, depth = queue.popleft()
        with suppress(OSError), os.scandir(folder) as entries:
            for entry, _ in zip(entries, range(SCAN_ENTRIES), strict=False):
                seen += 1
                if entry.name.startswith(".") or not entry.is_dir(follow_symlinks=False):
                    continue
                if os.path.lexists(f"{entry.path}/.git"):
                    found += 1
                elif depth < SCAN_DEPTH:
                    queue.append((entry.path, depth + 1))
    return found
