"""The files of a work tree that belong in its index, and why the others do not."""

import os
import stat
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from foreword.code import analysis
from foreword.code.disk import files, ignores
from foreword.code.disk.files import Stamp
from foreword.code.disk.ignores import Ignores
from foreword.errors import ForewordError
from foreword.text.cutting import valid
from foreword.text.redaction import holds_credentials

MAX_FILES = 200_000
MAX_BYTES = 2_000_000_000
MAX_FOLDERS = 200_000
MAX_SECONDS = 60
MAX_DEPTH = 100
# With more changed paths than this, one walk of the whole tree is the cheaper way.
MANY_PATHS = 200

_VERSION_CONTROL = {".git", ".hg", ".jj", ".svn", ".beads"}
_INSTALLED_OR_BUILT = {
    *("node_modules", "bower_components", "site-packages", "__pycache__", ".venv", ".tox", ".nox"),
    *(".eggs", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".cache", ".next", ".nuxt"),
    *(".gradle", ".terraform", ".yarn", ".semble", ".foreword"),
}
# In a repository these may be source, and its ignore rules say when they are not.
_BUILT_OUTSIDE_GIT = {"build", "dist"}
_MARKS_OF_INSTALLED = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}
# A change to one of these can change the verdict on everything beside it.
_DECISIVE = {".git", *ignores.ALL_FILES, *_MARKS_OF_INSTALLED}
_GENERATED_ENDINGS = (
    *(".min.js", ".min.mjs", ".min.css", "-min.js", ".bundle.js", ".pb.go", ".pb.cc", ".pb.h"),
    *("_pb2.py", "_pb2_grpc.py", ".g.dart", ".freezed.dart", ".Designer.cs"),
    *("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml"),
)

# A sweep meets the same few names again and again.
_kind_of = lru_cache(maxsize=4096)(analysis.kind_of)


class Rules(NamedTuple):
    top: Path  # of the work tree, where the root is a folder inside one; else the root
    git_folder: Path | None
    blocked: frozenset[str]  # folders that are never entered
    include_text: bool
    exclude_patterns: tuple[str, ...]


class Listing:
    """Paths are from the root, which is itself ""."""

    def __init__(self, root: Path, rules: Rules) -> None:
        self.root = root
        self.rules = rules
        self.stamps: dict[str, Stamp] = {}
        self.folders: dict[str, Ignores] = {}
        self.skipped: dict[str, str] = {}  # with the reason; files that are no source are not named
        self.limit = ""  # the one that cut the walk short
        self._root = str(root)
        self._kinds = ("code", "text") if rules.include_text else ("code",)
        self._excluded = Ignores().adding(str(rules.top), "\n".join(rules.exclude_patterns))
        self._touched: set[str] | None = None
        self._bytes = 0
        self._deadline = 0.0

    def matters(self, path: str) -> bool:
        """Whether a change there can alter the listing. A busy log file should cost nothing."""
        if path in self.stamps or path in self.folders or os.path.basename(path) in _DECISIVE:
            return True
        if self.skipped.get(path) == "ignored":
            return False
        return not path or analysis.kind_of(path) in self._kinds or _is_folder(self._absolute(path))

    def look_at(self, paths: Collection[str]) -> None:
        """Bring these files, and everything in these folders, up to date."""
        if not paths:
            return
        self._deadline = time.monotonic() + MAX_SECONDS
        paths = {_parent(path) if os.path.basename(path) in _DECISIVE else path for path in paths}
        if "" in paths or "" not in self.folders or len(paths) > MANY_PATHS:
            self._walk_root()
            return
        admitted = {path for path in paths if path in self.stamps}
        self._forget(paths)
        # What is in a forgotten folder comes back with that folder.
        present = [path for path in paths if _parent(path) in self.folders]
        try:
            by_git = self._ask_git(path for path in present if path not in admitted)
        except ForewordError:  # as when a folder has just become a submodule
            self._walk_root()
            return
        for path in present:
            rules = self.folders[_parent(path)]
            if not _is_folder(self._absolute(path)):
                self._add_file(path, rules, by_git)
            elif self._may_enter(path, rules, by_git):
                self._walk(path, rules, None)

    def take_touched(self) -> set[str] | None:
        """The paths whose stamps may have changed since the last call; None for all of them."""
        touched, self._touched = self._touched, set()
        return touched

    def _walk_root(self) -> None:
        self._touched = None
        self.stamps, self.folders, self.skipped, self.limit, self._bytes = {}, {}, {}, "", 0
        top, root = self.rules.top, self.root
        # A folder that was asked for by name is searched even where git ignores it.
        in_git = top != root and not _git_ignores(top, root)
        rules = Ignores(str(top) if in_git else "")
        for folder in reversed(root.parents):
            if in_git and folder.is_relative_to(top):
                rules = rules.within(str(folder))
        self._walk("", rules, None)

    def _walk(self, path: str, outer: Ignores, by_git: set[str] | None) -> None:
        if self._is_full():
            return
        folder = self._absolute(path)
        try:
            with os.scandir(folder) as scan:
                entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in scan}
        except OSError:
            self._skip(path, "unreadable")
            return
        if path and (reason := _why_not_ours(folder, entries)):
            self._skip(path, reason)
            return
        if ".git" in entries:
            outer, by_git = outer._replace(repository=folder), None
        if by_git is None:
            try:
                by_git = ignores.git_ignored_below(folder) if outer.repository else set()
            except ForewordError:  # no git, or one that distrusts this folder's owner
                outer, by_git = outer._replace(repository=""), set()
        self.folders[path] = rules = outer.within(folder, entries)
        for name, is_folder in sorted(entries.items()):
            child = f"{path}/{name}" if path else name
            if not is_folder:
                self._add_file(child, rules, by_git)
            elif self._may_enter(child, rules, by_git):
                self._walk(child, rules, by_git)

    def _may_enter(self, path: str, rules: Ignores, by_git: set[str]) -> bool:
        name, folder = path.rpartition("/")[2], self._absolute(path)
        if name in _VERSION_CONTROL:
            return False
        if folder in self.rules.blocked:
            self._skip(path, "blocked")
        elif folder in by_git or rules.match(f"{folder}/") or self._excluded.match(f"{folder}/"):
            self._skip(path, "ignored")
        elif name in _INSTALLED_OR_BUILT or (name in _BUILT_OUTSIDE_GIT and not rules.repository):
            self._skip(path, "installed or built")
        elif valid(name) != name:
            self._skip(path, "name is not UTF-8")
        elif path.count("/") >= MAX_DEPTH:
            self._skip(path, "nested too deeply")
        else:
            return True
        return False

    def _add_file(self, path: str, rules: Ignores, by_git: set[str]) -> None:
        if _kind_of(path.rpartition("/")[2]) not in self._kinds or self._is_full():
            return
        file = self._absolute(path)
        try:
            status = os.lstat(file)
        except FileNotFoundError:
            return
        except OSError:
            self._skip(path, "unreadable")
            return
        if file in by_git or rules.match(file) or self._excluded.match(file):
            self._skip(path, "ignored")
        elif reason := _why_not_indexed(path, status):
            self._skip(path, reason)
        else:
            self.stamps[path] = files.stamp(status)
            self._bytes += status.st_size
            if self._touched is not None:
                self._touched.add(path)

    def _ask_git(self, paths: Iterable[str]) -> set[str]:
        by_repository = defaultdict(list)
        for path in paths:
            file = self._absolute(path)
            if _is_folder(file) or (analysis.kind_of(path) and os.path.isfile(file)):
                by_repository[self.folders[_parent(path)].repository].append(file)
        by_repository.pop("", None)
        return set().union(*(ignores.git_ignored_among(*item) for item in by_repository.items()))

    def _forget(self, paths: set[str]) -> None:
        if below := tuple(f"{path}/" for path in paths if path in self.folders):
            tables = (self.stamps, self.folders, self.skipped)
            paths = paths | {path for table in tables for path in table if path.startswith(below)}
        if self._touched is not None:
            self._touched |= paths
        for path in paths:
            self._bytes -= self.stamps.pop(path, (0,))[0]
            self.folders.pop(path, None)
            self.skipped.pop(path, None)

    def _is_full(self) -> bool:
        if len(self.stamps) >= MAX_FILES:
            self.limit = f"{MAX_FILES:,} files"
        elif len(self.folders) >= MAX_FOLDERS:
            self.limit = f"{MAX_FOLDERS:,} folders"
        elif self._bytes >= MAX_BYTES:
            self.limit = f"{MAX_BYTES // 10**6:,} MB"
        elif time.monotonic() > self._deadline:
            self.limit = f"{MAX_SECONDS} seconds of listing"
        else:
            return False
        return True

    def _skip(self, path: str, reason: str) -> None:
        self.skipped[valid(path)] = reason

    def _absolute(self, path: str) -> str:
        return f"{self._root}/{path}" if path else self._root


def _parent(path: str) -> str:
    return path.rpartition("/")[0]


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _git_ignores(top: Path, folder: Path) -> bool:
    try:
        return bool(ignores.git_ignored_among(str(top), [str(folder)]))
    except ForewordError:
        return True


def _why_not_ours(folder: str, names: Collection[str]) -> str:
    if not _MARKS_OF_INSTALLED.isdisjoint(names):
        return "installed or built"
    pointer = files.read(Path(folder), ".git") if ".git" in names else None
    return "another worktree" if pointer and pointer.split(b"/")[-2:-1] == [b"worktrees"] else ""


def _why_not_indexed(path: str, status: os.stat_result) -> str:
    if stat.S_ISLNK(status.st_mode):  # what it points to in the tree is indexed under its own name
        return "link"
    if not stat.S_ISREG(status.st_mode):
        return "not a regular file"
    if valid(path) != path:
        return "name is not UTF-8"
    if holds_credentials(path):
        return "holds credentials"
    if path.endswith(_GENERATED_ENDINGS):
        return "generated"
    return "too large" if status.st_size > files.MAX_FILE_BYTES else ""
