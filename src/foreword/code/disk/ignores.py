"""What the user wants left out: git's own answer, and the ignore files that git does not read."""

import os
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from foreword.code.disk import files
from foreword.core.git import git
from foreword.text.cutting import valid

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

OUR_FILES = (".sembleignore", ".forewordignore")
ALL_FILES = (".gitignore", *OUR_FILES)


class Ignores(NamedTuple):
    """The rules in force in one folder. All paths here are absolute."""

    repository: str = ""  # where git is asked; empty outside git, where `.gitignore` is read here
    specs: tuple[tuple[str, "GitIgnoreSpec"], ...] = ()  # each with its folder, innermost first

    def within(self, folder: str, names: Iterable[str] = ALL_FILES) -> "Ignores":
        """These rules, and those of the ignore files among `names` in `folder`."""
        wanted = OUR_FILES if self.repository else ALL_FILES
        texts = [_text(f"{folder}/{name}") for name in wanted if name in names]
        return self.adding(folder, "\n".join(texts)) if texts else self

    def without_git(self, folder: str) -> "Ignores":
        """For a repository that git cannot read, whose ignore files are then read here."""
        return self._replace(repository="").adding(folder, _text(f"{folder}/.git/info/exclude"))

    def adding(self, folder: str, patterns: str) -> "Ignores":
        if not patterns.strip():
            return self
        added = [(folder, spec) for spec in _compile(tuple(patterns.split("\n")))]
        return self._replace(specs=(*added, *self.specs))

    def match(self, path: str) -> bool:
        """A folder's path ends in a slash."""
        for folder, spec in self.specs:
            if (verdict := spec.check_file(valid(path[len(folder) + 1 :])).include) is not None:
                return verdict
        return False


def git_ignored_below(folder: str) -> set[str]:
    """Every ignored file, and each topmost ignored folder, without entering those."""
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    listed = _split(git(Path(folder), "ls-files", *options))
    # On macOS git composes accents, where the disk may hold them decomposed.
    names = {*listed, *(unicodedata.normalize("NFD", name) for name in listed)}
    # Git also lists a folder whose files are all ignored, though the next one there may not be.
    folders = [f"{folder}/{name[:-1]}" for name in names if name.endswith("/")]
    ignored_files = {f"{folder}/{name}" for name in names if not name.endswith("/")}
    return ignored_files | _matching_rules(folder, folders)


def git_ignored_among(repository: str, paths: list[str]) -> set[str]:
    """A tracked file is never ignored, and neither is a folder that holds one."""
    if not (matching := _matching_rules(repository, paths)):
        return set()
    # `check-ignore` could leave those out itself, but takes a name such as `[id].js` for a glob.
    literal = (f":(literal){path}" for path in matching)
    tracked = _split(git(Path(repository), "ls-files", "-z", "--", *literal))
    in_use = [f"{repository}/{name}/" for name in tracked]
    return {path for path in matching if not any(used.startswith(f"{path}/") for used in in_use)}


def _matching_rules(folder: str, paths: list[str]) -> set[str]:
    if not paths:
        return set()
    options = ("-z", "--stdin", "--no-index")
    answer = git(Path(folder), "check-ignore", *options, stdin=os.fsencode("\0".join(paths)))
    return set(_split(answer))


def _split(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def _text(path: str) -> str:
    target = Path(os.path.realpath(path))
    return files.decode(files.read(target.parent, target.name) or b"")


@lru_cache(maxsize=256)
def _compile(lines: tuple[str, ...]) -> list["GitIgnoreSpec"]:
    """Last lines first. RE2 takes linear time on any pattern, but refuses a huge set of them."""
    import re2
    from pathspec import GitIgnoreSpec

    try:
        return [GitIgnoreSpec.from_lines(lines, backend="re2")]
    except (ValueError, re.error, re2.error):
        if not (half := len(lines) // 2):
            return []  # as in git, a malformed line matches nothing
        return _compile(lines[half:]) + _compile(lines[:half])
