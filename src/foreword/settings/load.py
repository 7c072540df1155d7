"""Settings for one request: the user's file, its entries for this project, the environment, and
the repository's own files, in that order."""

import json
import os
import stat
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from foreword.settings import entries, repository
from foreword.settings.folders import expand, is_plain, real_path
from foreword.settings.schema import DaemonSettings, Llm, Remote, Settings
from foreword.settings.values import Problems, apply, fields_by_key, is_comment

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

Stamp = tuple[int, int, int]  # changes whenever a file does


class Place(NamedTuple):
    """Where settings are wanted. All are real paths."""

    root: Path  # of the work tree
    folder: Path  # at or below it
    related: tuple[Path, ...] = ()  # other folders of the repository, whose settings hold here too


class Loaded(NamedTuple):
    settings: Settings
    daemon: DaemonSettings
    problems: tuple[str, ...]
    stops_recording: bool
    stops_learning: bool


def load(home: Path, user_home: Path, place: Place, env: Mapping[str, str]) -> Loaded:
    """Never fails. It costs a few stats unless a file has changed."""
    path, stamp = user_file(home, user_home, env)
    variables = tuple((name, env[name]) for name in VARIABLES if name in env)
    candidates = _repository_files(place, user_home)
    files = tuple((file, found) for file in candidates if (found := _stamp(file)))
    return _load(path, stamp, place, files, user_home, variables)


def user_file(home: Path, user_home: Path, env: Mapping[str, str]) -> tuple[str, Stamp | None]:
    """Our own file; without one, that of semble-hooks."""
    ours = f"{home}/config.json"
    if stamp := _stamp(ours):
        return ours, stamp
    theirs = expand(env.get("SEMBLE_HOOKS_CONFIG") or ".semble-hooks/config.json", user_home)
    stamp = _stamp(theirs)
    return (theirs if stamp else ours), stamp


def project_folders(home: Path, user_home: Path, env: Mapping[str, str]) -> list[Path]:
    """Those that have an entry in `projects`."""
    path, stamp = user_file(home, user_home, env)
    projects = _read(Path(path), Problems()).get("projects") if stamp else None
    return [entry.folder for entry in entries.parse(projects, user_home, "", Problems())]


@lru_cache(maxsize=256)
def _repository_files(place: Place, user_home: Path) -> tuple[str, ...]:
    """Where one may be: in the folder, and in those around it short of the home folder."""
    home = Path(real_path(user_home))
    around = (
        above for start in (place.folder, *place.related) for above in (start, *start.parents)
    )
    folders = [place.root, *(folder for folder in around if not home.is_relative_to(folder))]
    return tuple(str(folder / repository.FILE_NAME) for folder in dict.fromkeys(folders))


def _stamp(path: str) -> Stamp | None:
    """A broken link has one too: it is a file that cannot be read, and not the lack of one."""
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode) and os.path.exists(path):
            status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


@lru_cache(maxsize=256)
def _load(
    path: str,
    stamp: Stamp | None,
    place: Place,
    repository_files: tuple[tuple[str, Stamp], ...],
    user_home: Path,
    variables: tuple[tuple[str, str], ...],
) -> Loaded:
    problems = Problems()
    own = _read(Path(path), problems) if stamp else {}
    projects = entries.parse(own.pop("projects", None), user_home, f"{path}: ", problems)
    daemon_values = {key: own.pop(key) for key in fields_by_key(DaemonSettings) if key in own}
    daemon = apply(DaemonSettings(), daemon_values, f"{path}: ", problems)
    settings = apply(Settings(), own, f"{path}: ", problems)
    settings = entries.apply_at(settings, projects, [*place.related, place.folder], problems)
    for name, value in variables:
        settings = apply(settings, _from_variable(name, value), f"{name}: ", problems)
    for name, _ in repository_files:
        file = Path(name)
        values = _read(file, problems)
        if file.parent != place.root:
            values.pop("searchPaths", None)  # they lead into another work tree
        settings = repository.narrow(settings, values, file.parent, problems)
    problems.extend(
        f"{path}: blockedPaths names {blocked}, {entries.NOT_A_FOLDER}"
        for blocked in settings.blocked_paths
        if not is_plain(blocked, user_home)
    )
    if problems.stops_recording:
        # Defaults would store, send or delete what the user meant to keep.
        beads = replace(settings.beads, traces=False)
        settings = replace(
            settings, recording=False, retention_days=0, remote=Remote(), llm=Llm(), beads=beads
        )
    distinct = tuple(dict.fromkeys(problems))
    return Loaded(settings, daemon, distinct, problems.stops_recording, problems.stops_learning)


def _read(path: Path, problems: Problems) -> dict[str, Any]:
    try:
        if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it must be a file of at most {MAX_FILE_BYTES:,} bytes")
        data = path.read_bytes()
        values = json.loads(data, object_pairs_hook=_object) if data.strip() else {}
        return msgspec.convert(values, dict[str, Any])
    except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
        problems.stop_recording(f"{path} cannot be read ({error})")
        return {}


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON lets a repeated key replace the first, which could drop a protection unseen."""
    values: dict[str, Any] = {}
    for key, value in pairs:
        if values.setdefault(key, value) != value and not is_comment(key):
            raise ValueError(f"{key} is given twice")
    return values


def _from_variable(name: str, value: str) -> dict[str, Any]:
    key = VARIABLES[name]
    if key not in ("enabled", "debug"):
        return {key: value} if value or key == "searchPaths" else {}
    if name.startswith("SEMBLE"):
        is_set = value == "1"
    elif key == "enabled":
        is_set = value.lower() not in ("", "0", "false", "no", "off")
    else:
        is_set = value.lower() in ("1", "true", "yes", "on")
    return {key: key == "debug"} if is_set else {}
