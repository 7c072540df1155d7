"""The files of a work tree that belong in its index, and why the others do not."""

import os
import time
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Set
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from foreword.code import analysis
from foreword.code.disk import files, ignores, skips
from foreword.code.disk.files import File, Stamp
from foreword.code.disk.ignores import Ignores
from foreword.code.disk.saved_listing import (
    CLOCK_TICK_NS,
    SavedListing,
    Times,
    change_times,
    names_in,
    settled_time,
)
from foreword.errors import ForewordError
from foreword.text.cutting import valid

MAX_FILES = 200_000
MAX_BYTES = 2_000_000_000
MAX_FOLDERS = 200_000
MAX_SECONDS = 60
# With more changed paths than this, one walk of the whole tree is the cheaper way.
MANY_PATHS = 200

EVERYTHING = frozenset({""})  # the root, as a changed path

# A change to one of these can change the verdict on everything beside it.
_DECISIVE = {".git", *ignores.ALL_FILES, *skips.SIGNS_OF_INSTALLED}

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
        self._outer_rules = ""
        self._times: dict[str, Times] = {}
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
        entries = self._entries_beside(paths)
        paths |= self._other_spellings(paths, entries)
        admitted = {path for path in paths if path in self.stamps}
        self._forget(paths)
        # What is in a forgotten folder comes back with that folder.
        present = [path for path in paths & entries if _parent(path) in self.folders]
        try:
            by_git = self._ask_git(path for path in present if path not in admitted)
        except ForewordError:  # the walk does without git where it must
            self._walk_root()
            return
        for path in present:
            rules = self.folders[_parent(path)]
            if not _is_folder(self._absolute(path)):
                self._add_file(path, rules, by_git)
            elif self._may_enter(path, rules, by_git):
                self._walk_from(path, rules)

    def take_touched(self) -> set[str] | None:
        """The paths whose stamps may have changed since the last call; None for all of them."""
        touched, self._touched = self._touched, set()
        return touched

    def rule_folders(self) -> list[str]:
        """The folders outside the tree whose ignore files count in it."""
        folders = [folder for folder in self.root.parents if folder.is_relative_to(self.rules.top)]
        if self.rules.git_folder:
            folders.append(self.rules.git_folder / "info")
        return list(map(str, folders))

    def save(self) -> SavedListing:
        return SavedListing(self._outer_rules, dict(self._times), dict(self.skipped), self.limit)

    def resume(self, saved: SavedListing, known: Mapping[str, File]) -> Set[str]:
        """Become that listing again, and return the paths that have changed since.

        Unlike a walk, this misses a change in git's global ignore file, in what git tracks, or
        in something that was skipped.
        """
        if saved.limit or saved.outer_rules != self._describe_outer_rules():
            return EVERYTHING
        self.stamps = {path: file.stamp for path, file in known.items()}
        self.skipped, self._times = dict(saved.skipped), dict(saved.folders)
        self._bytes = sum(stamp[0] for stamp in self.stamps.values())
        self._outer_rules, self._touched = saved.outer_rules, set()
        for path, times in saved.folders.items():
            outer = self.folders[_parent(path)] if path else self._outer_ignores()
            if ".git" in times:
                outer = outer._replace(repository=self._absolute(path))
            self.folders[path] = outer.within(self._absolute(path), times)
        return self.changes()

    def changes(self) -> set[str]:
        """The paths that are no longer as they were listed."""
        return set(filter(self.matters, self.save().changes(self._root, self.stamps)))

    def _entries_beside(self, paths: set[str]) -> set[str]:
        """What their folders hold, as the disk spells it."""
        return {
            os.path.join(folder, name)
            for folder in set(map(_parent, paths))
            for name in names_in(self._absolute(folder)) or ()
        }

    def _other_spellings(self, paths: set[str], entries: set[str]) -> set[str]:
        """On macOS a file that was renamed only in its case still answers to its old name."""
        listed = {path for path in paths & entries if path in self.stamps or path in self.folders}
        doubtful = {_fold(path) for path in paths - listed if os.path.lexists(self._absolute(path))}
        if not doubtful:
            return set()
        return {
            path for path in chain(self.stamps, self.folders, entries) if _fold(path) in doubtful
        }

    def _describe_outer_rules(self) -> str:
        names = (*ignores.ALL_FILES, "exclude")
        times = [change_times(folder, names) for folder in self.rule_folders()]
        return ascii([self.rules._replace(blocked=frozenset()), sorted(self.rules.blocked), times])

    def _walk_root(self) -> None:
        self._touched, self._outer_rules, self._times = None, self._describe_outer_rules(), {}
        self.stamps, self.folders, self.skipped, self.limit, self._bytes = {}, {}, {}, "", 0
        self._walk_from("", self._outer_ignores())

    def _outer_ignores(self) -> Ignores:
        top, root = self.rules.top, self.root
        rules = Ignores(str(top))
        for folder in reversed(root.parents):
            if folder.is_relative_to(top):
                rules = rules.within(str(folder))
        # A folder that was asked for by name is searched even where git ignores it.
        in_git = top != root and not _git_ignores(top, root)
        return rules if in_git else rules._replace(repository="")

    def _walk_from(self, path: str, outer: Ignores) -> None:
        started, count = time.time_ns() - CLOCK_TICK_NS, len(self.stamps)
        self._walk(path, outer, None)
        # Git was asked as the walk began, and knew nothing of the files that were made since.
        added = islice(self.stamps.items(), count, None)
        young = [file for file, (_, _, changed) in added if changed >= started]
        with suppress(ForewordError):
            by_git = self._ask_git(young)
            ignored = {file for file in young if self._absolute(file) in by_git}
            self._forget(ignored)
            self.skipped |= dict.fromkeys(ignored, "ignored")

    def _walk(self, path: str, outer: Ignores, by_git: set[str] | None) -> None:
        if self._is_full():
            return
        folder = self._absolute(path)
        times = {".": settled_time(folder)}  # first, so that it is never newer than the entries
        try:
            with os.scandir(folder) as scan:
                entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in scan}
        except OSError:
            self._skip(path, "unreadable")
            return
        if path and (reason := skips.for_folder_holding(folder, entries)):
            self._skip(path, reason)
            return
        if ".git" in entries:
            outer, by_git = outer._replace(repository=folder), None
        if by_git is None:
            try:
                by_git = ignores.git_ignored_below(folder) if outer.repository else set()
            except ForewordError:  # no git, or one that distrusts this folder's owner
                outer, by_git = outer.without_git(folder), set()
        self._times[path] = times | change_times(folder, _DECISIVE.intersection(entries))
        self.folders[path] = rules = outer.within(folder, entries)
        for name, is_folder in sorted(entries.items()):
            child = f"{path}/{name}" if path else name
            if not is_folder:
                self._add_file(child, rules, by_git)
            elif self._may_enter(child, rules, by_git):
                self._walk(child, rules, by_git)

    def _may_enter(self, path: str, rules: Ignores, by_git: set[str]) -> bool:
        name, folder = path.rpartition("/")[2], self._absolute(path)
        if name in skips.VERSION_CONTROL:
            return False
        if folder in self.rules.blocked:
            self._skip(path, "blocked")
        elif folder in by_git or rules.match(f"{folder}/") or self._excluded.match(f"{folder}/"):
            self._skip(path, "ignored")
        elif reason := skips.for_folder(path, bool(rules.repository)):
            self._skip(path, reason)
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
        elif reason := skips.for_file(self._root, path, status):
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
            self._times.pop(path, None)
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


def _fold(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _git_ignores(top: Path, folder: Path) -> bool:
    try:
        return bool(ignores.git_ignored_among(str(top), [str(folder)]))
    except ForewordError:
        return True
