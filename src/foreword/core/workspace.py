"""Which work tree and which repository a folder belongs to."""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from foreword.errors import ForewordError

_REMOTE_URL = re.compile(r"(?:[a-z+]+://)?(?:[^/]*@)?([^/:]+)(?::\d+(?=/))?[:/](.+)", re.IGNORECASE)
# The daemon has the environment of whichever host started it, which may be bare or about one
# repository.
_GIT_INSTALL_VARIABLES = ("GIT_EXEC_PATH", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_GLOBAL")
_USUAL_PROGRAM_FOLDERS = ("/usr/local/bin", "/opt/homebrew/bin", "/usr/bin", "/bin")


class Workspace(NamedTuple):
    root: Path  # the top of the work tree; outside git, the folder itself
    git_folder: Path | None  # shared by all worktrees of a repository
    remote: str | None  # such as "example.com/team/api"


def locate(folder: Path, home: Path) -> Workspace:
    """Costs a few stats. A repository at `home` holds dotfiles, and claims no folder below it."""
    real = os.path.realpath(folder)
    top = real
    while not os.path.lexists(f"{top}/.git"):
        top = os.path.dirname(top)
        if top == "/" or top == os.path.realpath(home):
            return Workspace(Path(real), None, None)
    git_folder = _common_folder(top)
    try:
        config = os.stat(f"{git_folder}/config")
    except OSError:
        return Workspace(Path(real), None, None)
    try:
        return _repository(top, git_folder, (config.st_ino, config.st_mtime_ns))
    except ForewordError:  # listing the files meets the same cause, and reports it
        return Workspace(Path(top), Path(git_folder).resolve(), None)


def _common_folder(top: str) -> str:
    """Follow the `gitdir` and `commondir` pointers that worktrees and submodules have."""
    folder = f"{top}/.git"
    try:
        if os.path.isfile(folder):
            folder = os.path.join(top, _pointer(folder).removeprefix("gitdir: "))
            folder = os.path.join(folder, _pointer(f"{folder}/commondir"))
    except OSError:  # a submodule has no `commondir`
        pass
    return folder


def _pointer(path: str) -> str:
    return os.fsdecode(Path(path).read_bytes()).strip()


@lru_cache(maxsize=256)
def _repository(top: str, git_folder: str, config_stamp: tuple[int, int]) -> Workspace:
    listing = git(
        Path("/"), "config", "--file", f"{git_folder}/config", "--get-regexp", r"^remote\..*\.url$"
    )
    urls = dict(line.partition(" ")[::2] for line in os.fsdecode(listing).splitlines())
    url = urls.get("remote.origin.url") or next(iter(urls.values()), None)
    remote = normalise_remote(url, top) if url else None
    return Workspace(Path(top), Path(git_folder).resolve(), remote)


def normalise_remote(url: str, base: str = "/") -> str:
    """One spelling for all the ways to reach a repository, with no credentials in it."""
    is_local = url.startswith(("/", ".", "file://")) or ":" not in url
    if is_local or not (match := _REMOTE_URL.fullmatch(url)):
        return os.path.realpath(os.path.join(base, url.removeprefix("file://")))
    path = match[2].partition("?")[0].strip("/").removesuffix(".git")
    return f"{match[1]}/{path}".lower()


def git(folder: Path, *arguments: str, stdin: bytes = b"", timeout: float = 30) -> bytes:
    """Git's output. Exit status 1, which means "nothing found" to its queries, is not an error."""
    import subprocess

    # A repository's own settings must not start programs, and the daemon serves many repositories.
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name in _GIT_INSTALL_VARIABLES
    }
    env["PATH"] = os.pathsep.join(filter(None, (env.get("PATH"), *_USUAL_PROGRAM_FOLDERS)))
    env["GIT_NO_LAZY_FETCH"] = "1"  # in a partial clone, reading the log would use the network
    try:
        done = subprocess.run(
            command, cwd=folder, env=env, input=stdin, capture_output=True, timeout=timeout
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ForewordError(f"git did not run in {folder} ({error}); check that it works") from None
    if done.returncode > 1:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise ForewordError(f"git {arguments[0]} failed in {folder}: {cause}")
    return done.stdout
