"""Whether `bd` may run in a workspace.

It obeys the workspace's files, and logs in with the user's password wherever they say. So what
came with the repository must not choose the server.
"""

import os
import re
from pathlib import Path

from foreword.core.git import git
from foreword.core.request import Request
from foreword.errors import ForewordError

MAX_SETTINGS_BYTES = 100_000

_SETTINGS = ("metadata.json", "config.json", "config.yaml", "config.local.yaml", "dolt-server.port")
# These can set any variable, or lead to another workspace. bd itself has git ignore them.
_NEVER_SHARED = (".env", "redirect")
_WRITTEN_BY_BD = ".local_version"

# Read as text, since a parser of ours could differ from bd's. An escape could spell any key.
_HOST = re.compile(r"host|\\|\0", re.IGNORECASE)
_LOCAL_SERVER = re.compile(r"(?<![a-z])port|socket|command", re.IGNORECASE)
_THIS_MACHINE = re.compile(r'host"?: *"?(?:localhost|127\.0\.0\.1)"?(?=,|\}|$)', re.MULTILINE)


class Untrusted(ForewordError):
    pass


def check(request: Request, workspace: Path) -> None:
    named = Path(request.env.get("BEADS_DIR", ""))
    if named.is_absolute() and named.is_dir() and named.samefile(workspace):
        return
    shipped = _shipped(workspace)
    text = "\n".join(_text(workspace / name) for name in _SETTINGS if name in shipped)
    if names := sorted(shipped.intersection(_NEVER_SHARED)):
        cause = f"contains {names[0]}, which should not be shared"
    elif "prime.md" in shipped and (workspace / "PRIME.md").is_symlink():
        cause = "links PRIME.md to another file, which the agent would be shown"
    elif _HOST.search(text) and not request.env.get("BEADS_DOLT_SERVER_HOST"):
        cause = "names a Dolt host"
    elif _LOCAL_SERVER.search(text) and not _is_in_use(request, workspace, shipped):
        cause = "names a Dolt server that you have not used"
    else:
        return
    raise Untrusted(
        f"bd is not run, since the repository {cause}",
        f"if you trust it, set BEADS_DIR={workspace}",
    )


def _is_in_use(request: Request, workspace: Path, shipped: set[str]) -> bool:
    has_run = _WRITTEN_BY_BD not in shipped and (workspace / _WRITTEN_BY_BD).exists()
    return has_run or "BEADS_DOLT_SERVER_PORT" in request.env


def _shipped(workspace: Path) -> set[str]:
    """The names of the files that git tracks. Outside git, any file may have been downloaded."""
    try:
        # Or else the folder could pose as a repository of its own, in which nothing is tracked.
        listing = git(workspace, "-c", "safe.bareRepository=explicit", "ls-files", "-z")
        names = os.fsdecode(listing).split("\0")
    except ForewordError:
        names = [name for name in os.listdir(workspace) if name != _WRITTEN_BY_BD]
    return {name.casefold() for name in names}


def _text(path: Path) -> str:
    if not path.is_file():
        return ""
    if path.stat().st_size > MAX_SETTINGS_BYTES:
        raise Untrusted(f"bd is not run, since {path} is too large to check", "shorten that file")
    lines = path.read_text("utf-8-sig", "replace").splitlines()
    live = "\n".join(line for line in lines if not line.lstrip().startswith("#"))
    # Between braces, what looks like a comment may be the end of a string, and then a key.
    return _THIS_MACHINE.sub("", "\n".join(lines) if "{" in live else live)
