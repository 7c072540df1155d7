"""Settings for one request: the user's file, its entry for this project, the environment, and
the repository's own file, in that order."""

import json
import os
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from foreword.settings import repository
from foreword.settings.schema import Llm, Remote, Settings
from foreword.settings.values import apply
from foreword.text.redaction import pattern_problem

MAX_FILE_BYTES = 1_000_000

# Foreword's own name comes last, so that it wins.
VARIABLES = {
    "SEMBLE_PATH": "semblePath",
    "SEMBLE_HOOKS_DISABLED": "enabled",
    "SEMBLE_HOOKS_DEBUG": "debug",
    "SEMBLE_HOOKS_DEBUG_LOG": "debugLogPath",
    "SEMBLE_HOOKS_SEARCH_PATHS": "searchPaths",
    "SEMBLE_INDEX_WORKERS": "indexWorkers",
    "FOREWORD_DISABLED": "enabled",
    "FOREWORD_DEBUG": "debug",
    "FOREWORD_DEBUG_LOG": "debugLogPath",
    "FOREWORD_SEARCH_PATHS": "searchPaths",
}

HELD_BACK = "nothing is recorded or sent until you fix it"
_PRIVACY_PROBLEM = re.compile(
    r" cannot be read |(^|: |projects\..*\.)(enabled|recording|redactPatterns|projects) must "
)

Stamp = tuple[int, int, int]


class Loaded(NamedTuple):
    settings: Settings
    problems: tuple[str, ...]


def load(home: Path, user_home: Path, root: Path, env: Mapping[str, str]) -> Loaded:
    """Never fails. It costs a few stats unless a file has changed."""
    path, stamp = user_file(home, user_home, env)
    variables = tuple((name, env[name]) for name in VARIABLES if name in env)
    return _load(path, stamp, root, _stamp(f"{root}/{repository.FILE_NAME}"), user_home, variables)


def user_file(home: Path, user_home: Path, env: Mapping[str, str]) -> tuple[str, Stamp | None]:
    """Our own file; without one, that of semble-hooks."""
    ours = f"{home}/config.json"
    if stamp := _stamp(ours):
        return ours, stamp
    theirs = expand(env.get("SEMBLE_HOOKS_CONFIG") or ".semble-hooks/config.json", user_home)
    stamp = _stamp(theirs)
    return (theirs if stamp else ours), stamp


def expand(path: str, user_home: Path) -> str:
    """A path from the user's settings: `~` and relative paths start at the home folder."""
    return os.path.join(user_home, "" if path == "~" else path.removeprefix("~/"))


def _stamp(path: str) -> Stamp | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


@lru_cache(maxsize=256)
def _load(
    path: str,
    stamp: Stamp | None,
    root: Path,
    repository_stamp: Stamp | None,
    user_home: Path,
    variables: tuple[tuple[str, str], ...],
) -> Loaded:
    problems: list[str] = []
    own = _read(Path(path), problems) if stamp else {}
    theirs = _read(root / repository.FILE_NAME, problems) if repository_stamp else {}
    projects = own.pop("projects", None) or {}
    settings = apply(Settings(), own, f"{path}: ", problems)
    for folder, values in _entries_for(root, projects, user_home, path, problems):
        settings = apply(settings, values, f"{path}: projects.{folder}.", problems)
    for name, value in variables:
        settings = apply(settings, _from_variable(name, value), f"{name}: ", problems)
    settings = repository.narrow(settings, theirs, root, problems)
    settings = _with_usable_patterns(settings, problems)
    if unclear := [problem for problem in problems if _PRIVACY_PROBLEM.search(problem)]:
        # Defaults would store, or send, what the user meant to keep out.
        settings = msgspec.structs.replace(settings, recording=False, remote=Remote(), llm=Llm())
        problems = [f"{p}; {HELD_BACK}" if p in unclear else p for p in problems]
    return Loaded(settings, tuple(problems))


def _read(path: Path, problems: list[str]) -> dict[str, Any]:
    try:
        if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it must be a file of at most {MAX_FILE_BYTES:,} bytes")
        data = path.read_bytes()
        return msgspec.convert(json.loads(data), dict[str, Any]) if data.strip() else {}
    except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
        problems.append(f"{path} cannot be read ({error})")
        return {}


def _entries_for(
    root: Path, projects: object, user_home: Path, path: str, problems: list[str]
) -> list[tuple[str, dict[str, Any]]]:
    """The entries of `projects` at or above `root`, nearest last."""
    try:
        entries = msgspec.convert(projects, dict[str, dict[str, Any]])
        places = {folder: Path(expand(folder, user_home)).resolve() for folder in entries}
    except (ValueError, msgspec.ValidationError):
        problems.append(f"{path}: projects must map folders to objects; it was ignored")
        return []
    nearest_last = sorted(entries, key=lambda folder: len(places[folder].parts))
    return [(name, entries[name]) for name in nearest_last if root.is_relative_to(places[name])]


def _from_variable(name: str, value: str) -> dict[str, Any]:
    key = VARIABLES[name]
    if key in ("enabled", "debug"):
        is_set = value.lower() in (
            ("1",) if name.startswith("SEMBLE") else ("1", "true", "yes", "on")
        )
        return {key: key == "debug"} if is_set else {}
    return {key: value} if value or key == "searchPaths" else {}


def _with_usable_patterns(settings: Settings, problems: list[str]) -> Settings:
    causes = [pattern_problem(pattern) for pattern in settings.redact_patterns]
    if not any(causes):
        return settings
    problems.extend(
        f"redactPatterns must be in RE2 syntax, and entry {number} is not ({cause})"
        for number, cause in enumerate(causes, start=1)
        if cause
    )
    usable = (p for p, cause in zip(settings.redact_patterns, causes, strict=True) if not cause)
    return msgspec.structs.replace(settings, redact_patterns=tuple(usable))
