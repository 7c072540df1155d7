"""Which work tree and which repository a folder belongs to. Only git's files are read, so the
answer is the same where git itself does not work."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from foreword.settings.folders import real_path

_REMOTE_URL = re.compile(r"([a-z+]+://)?(?:[^/]*@)?(\[[^/]*\]|[^/:]+)(?(1)(:\d+)?/|:)(.+)", re.I)
_USUAL_PORTS = (":22", ":80", ":443", ":9418")
# By convention these name the repository that this one was made from.
_SOURCE_REMOTES = ("upstream", "template")
_CONFIG_SECTION = re.compile(r'\s*\[([\w.-]+)(?:\s+"(.*)")?\]')
_CONFIG_VALUE = re.compile(r'\s*([\w-]+)\s*=\s*(?:"(.*)"|([^#;]*))')


class Workspace(NamedTuple):
    root: Path  # the top of the work tree; outside git, the folder itself
    git_folder: Path | None = None  # shared by all worktrees of a repository
    remote: str | None = None  # the repository's own, such as "example.com/team/api"
    remotes: tuple[str, ...] = ()  # all that may be its own
    main: Path | None = None  # the main work tree, or the git folder where there is none
    checkout: str | None = None  # the same after a rename, and different in a copy


def locate(folder: Path, home: Path) -> Workspace:
    """Costs a few stats. A repository at `home` holds dotfiles, and claims no folder below it."""
    real = top = real_path(folder)
    while not os.path.lexists(f"{top}/.git"):
        top = os.path.dirname(top)
        if top == "/" or top == real_path(home):
            return Workspace(Path(real))
    git_folder = _common_folder(top)
    try:
        config = os.stat(f"{git_folder}/config")
        return _repository(top, git_folder, (config.st_ino, config.st_ctime_ns))
    except OSError:
        return Workspace(Path(real))


def work_tree(project: str, current: str, home: Path) -> str:
    """`project`, unless `current` is in another work tree of its repository: then that one."""
    if not current or current == project or "\0" in project + current:
        return project
    first, now = locate(Path(project), home), locate(Path(current), home)
    has_moved = now.git_folder and now.git_folder == first.git_folder and now.root != first.root
    return str(now.root) if has_moved else project


def linked_work_trees(git_folder: Path) -> list[Path]:
    """Git remembers a deleted one until it is pruned."""
    found = []
    for pointer in git_folder.glob("worktrees/*/gitdir"):
        with suppress(OSError, ValueError):
            found.append(Path(real_path(pointer.parent / _text(str(pointer)))).parent)
    return found


def normalise_remote(url: str, base: str = "/") -> str:
    """One spelling for all the ways to reach a repository, with no credentials in it."""
    is_local = url.startswith(("/", ".", "file://"))
    if is_local or not (match := _REMOTE_URL.fullmatch(url)):
        return real_path(os.path.join(base, url.removeprefix("file://")))
    _, host, port, path = match.groups("")
    path = path.partition("?")[0].strip("/").removesuffix(".git")
    return f"{host}{'' if port in _USUAL_PORTS else port}/{path}".lower()


def _common_folder(top: str) -> str:
    """Follow the `gitdir` and `commondir` pointers that worktrees and submodules have."""
    folder = f"{top}/.git"
    with suppress(OSError):  # a submodule has no `commondir`
        if os.path.isfile(folder):
            folder = os.path.join(top, _text(folder).removeprefix("gitdir: "))
            folder = os.path.join(folder, _text(f"{folder}/commondir"))
    return folder


def _text(path: str) -> str:
    return os.fsdecode(Path(path).read_bytes()).strip()


@lru_cache(maxsize=256)
def _repository(top: str, git_folder: str, config_stamp: tuple[int, int]) -> Workspace:
    common = Path(real_path(git_folder))
    config = _config(f"{common}/config")
    main = common.parent if common.name == ".git" else common
    if submodule := config.get(("core", "worktree"), {}).get(""):
        main = Path(real_path(common / submodule))
    remotes = {
        name: normalise_remote(url, str(main))
        for name, url in config.get(("remote", "url"), {}).items()
        if url and name not in _SOURCE_REMOTES
    }
    own = _own_remote(remotes, tracked=set(config.get(("branch", "remote"), {}).values()))
    return Workspace(Path(top), common, own, tuple(remotes.values()), main, _checkout(common))


def _config(path: str) -> dict[tuple[str, str], dict[str, str]]:
    """The values by section and key, and then by subsection."""
    values: dict[tuple[str, str], dict[str, str]] = {}
    section = subsection = ""
    for line in _text(path).splitlines():
        if header := _CONFIG_SECTION.match(line):
            section, subsection = header[1].lower(), header[2] or ""
            line = line[header.end() :]
        if pair := _CONFIG_VALUE.match(line):
            value = pair[2] or (pair[3] or "").strip()
            values.setdefault((section, pair[1].lower()), {})[subsection] = value
    return values


def _own_remote(remotes: dict[str, str], tracked: set[str]) -> str | None:
    """Any other remote may be a template that unrelated repositories have too."""
    if "origin" in remotes:
        return remotes["origin"]
    return next(iter(remotes.values())) if len(remotes) == 1 and tracked & set(remotes) else None


def _checkout(git_folder: Path) -> str:
    """Inodes are reused, so it includes the time of a file that git writes only once."""
    try:
        status = (git_folder / "description").stat()
    except OSError:
        return f"{git_folder.stat().st_ino} 0"
    return f"{status.st_ino} {status.st_mtime_ns}"
