"""Where the indexes of work trees are kept: a folder for each, in the data folder."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from foreword.code import analysis
from foreword.code.disk.files import File
from foreword.code.disk.listing import Rules
from foreword.code.disk.saved_listing import SavedListing
from foreword.core.paths import private_folder
from foreword.search.folder import IndexFolder, Version

FORMAT = f"3 {analysis.FORMAT}"
ROOT = "root"  # a file that holds the tree's path
UNUSED_SECONDS = 30 * 86400
MAX_STORED = 100


class Manifest(msgspec.Struct, frozen=True):
    files: dict[str, File]
    recent: list[str]  # files that lie in small segments
    listing: SavedListing
    updated: float


TreeVersion = Version[Manifest]


class TreeFolder(IndexFolder[Manifest]):
    def __init__(self, home: Path, root: Path, rules: Rules) -> None:
        # The same folder in each worktree of a repository has the same family.
        self._family = _name(f"{rules.git_folder or root}\0{root.relative_to(rules.top)}")
        super().__init__(home / "indexes" / f"{self._family}-{_name(str(root))}", FORMAT, Manifest)
        self._root = root
        self.derived = self.folder / "derived"

    def find(self, read_all: bool = True) -> TreeVersion | None:
        """A sound index: this tree's own, else a sibling worktree's to start from."""
        siblings = sorted(self.folder.parent.glob(f"{self._family}-*"), key=_last_used)
        for folder in dict.fromkeys([self.folder, *reversed(siblings)]):
            version = IndexFolder(folder, FORMAT, Manifest).load()
            if version and is_sound(version, read_all):
                return version
        return None

    def owns(self, version: TreeVersion) -> bool:
        return version.folder.parent == self.folder

    def create(self) -> None:
        (private_folder(self.folder) / ROOT).write_bytes(os.fsencode(self._root))

    def mark_used(self) -> None:
        with suppress(OSError):
            os.utime(self.folder)


def is_sound(version: TreeVersion, read_all: bool) -> bool:
    return version.is_untouched() and (not read_all or version.is_intact())


def unwanted(home: Path) -> Iterator[Path]:
    """The indexes of folders that are gone, or that nobody has searched for long."""
    folders = sorted((home / "indexes").glob("*"), key=_last_used, reverse=True)
    for place, folder in enumerate(folders):
        is_old = place >= MAX_STORED or time.time() - _last_used(folder) > UNUSED_SECONDS
        if is_old or not _has_root(folder):
            yield folder


def _has_root(folder: Path) -> bool:
    try:
        return os.path.isdir((folder / ROOT).read_bytes())
    except OSError:
        return False


def _last_used(folder: Path) -> float:
    try:
        return folder.stat().st_mtime
    except OSError:
        return 0


def _name(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]
