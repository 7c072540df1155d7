"""Why a folder or a file stays out of every index, whatever the user's ignore rules say."""

import os
import re
import stat
from collections.abc import Collection
from pathlib import Path

from foreword.code import analysis
from foreword.code.disk import files, translations
from foreword.text.cutting import valid
from foreword.text.redaction import holds_credentials

MAX_DEPTH = 100

VERSION_CONTROL = {".git", ".hg", ".jj", ".svn", ".beads"}
SIGNS_OF_INSTALLED = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}
_INSTALLED_OR_BUILT = {
    *("node_modules", "bower_components", "site-packages", "__pycache__", ".venv", ".tox", ".nox"),
    *(".eggs", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".cache", ".next", ".nuxt"),
    *(".gradle", ".terraform", ".yarn", ".semble", ".foreword", ".ipynb_checkpoints"),
}
# In a repository these may be source, and its ignore rules say when they are not.
_BUILT_OUTSIDE_GIT = {"build", "dist"}
_GENERATED_ENDINGS = (
    *(".min.js", ".min.mjs", ".min.css", "-min.js", ".bundle.js", ".pb.go", ".pb.cc", ".pb.h"),
    *("_pb2.py", "_pb2_grpc.py", ".g.dart", ".freezed.dart", ".Designer.cs"),
)
# Only source code there is taken to be about secrets, rather than to hold them.
_IN_SECRETS = re.compile(r"(?i)(?:^|/)\.?secrets/")
_LOCK_FILE = re.compile(r"(?:[.-]lock|shrinkwrap)\.(?:json|ya?ml|toml|hcl)$")


def for_folder(path: str, in_git: bool) -> str:
    name = path.rpartition("/")[2]
    if name in _INSTALLED_OR_BUILT or (name in _BUILT_OUTSIDE_GIT and not in_git):
        return "installed or built"
    if valid(name) != name:
        return "name is not UTF-8"
    return "nested too deeply" if path.count("/") >= MAX_DEPTH else ""


def for_folder_holding(folder: str, names: Collection[str]) -> str:
    if not SIGNS_OF_INSTALLED.isdisjoint(names):
        return "installed or built"
    pointer = files.read(Path(folder), ".git") if ".git" in names else None
    return "another worktree" if pointer and pointer.split(b"/")[-2:-1] == [b"worktrees"] else ""


def for_file(root: str, path: str, status: os.stat_result) -> str:
    if stat.S_ISLNK(status.st_mode):  # what it points to in the tree is indexed under its own name
        return "link"
    if not stat.S_ISREG(status.st_mode):
        return "not a regular file"
    if valid(path) != path:
        return "name is not UTF-8"
    is_text = analysis.kind_of(path) == "text"
    if holds_credentials(path) or (is_text and _IN_SECRETS.search(path)):
        return "holds credentials"
    if path.endswith(_GENERATED_ENDINGS):
        return "generated"
    if _LOCK_FILE.search(path):
        return "lock file"
    if is_text and translations.is_translation(root, path):
        return "translation"
    return "too large" if status.st_size > files.max_bytes(path) else ""
