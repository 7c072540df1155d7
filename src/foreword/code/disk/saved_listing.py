"""Finding what has changed since a listing was saved.

A first prompt waits for this. On 50,000 files it takes 0.18 s, where a walk takes 0.64 s.
"""

import os
import time
from collections.abc import Iterable, Mapping

from msgspec import Struct

from foreword.code.disk import files
from foreword.code.disk.files import Stamp

CLOCK_TICK_NS = 20_000_000  # the clock for files is coarse

# The change times of a folder (".") and of the entries in it that decide what is listed.
Times = dict[str, int]


class SavedListing(Struct, frozen=True):
    outer_rules: str  # stands for the settings and the ignore files outside the root
    folders: dict[str, Times]  # each after its parent
    skipped: dict[str, str]
    limit: str

    def changes(self, root: str, stamps: Mapping[str, Stamp]) -> set[str]:
        changed = {path for path, was in stamps.items() if _stamp(f"{root}/{path}") != was}
        for path, was in self.folders.items():
            now = change_times(f"{root}/{path}", was)
            if now == was:
                continue
            names = names_in(os.path.normpath(f"{root}/{path}"))
            if names is None or now | {".": 0} != was | {".": 0}:
                changed.add(path)
            else:
                entries = {os.path.join(path, name) for name in names if name not in was}
                known = stamps, self.folders, self.skipped
                changed |= {entry for entry in entries if not any(entry in k for k in known)}
        return changed


def settled_time(folder: str) -> int:
    """Its change time; 0 while a further change might still get the same one."""
    changed = change_times(folder, ["."]).get(".", 0)
    return changed if time.time_ns() - changed > CLOCK_TICK_NS else 0


def change_times(folder: str, names: Iterable[str]) -> Times:
    """Of those that exist. `.git` changes all the time, and counts only by being there."""
    stamps = {name: _stamp(f"{folder}/{name}") for name in names}
    return {name: 0 if name == ".git" else stamp[2] for name, stamp in stamps.items() if stamp}


def _stamp(path: str) -> Stamp | None:
    try:
        return files.stamp(os.lstat(path))
    except OSError:
        return None


def names_in(folder: str) -> list[str] | None:
    try:
        return None if os.path.islink(folder) else os.listdir(folder)
    except OSError:
        return None
