"""Finding the transcripts and exports that there are to import."""

import os
from collections.abc import Mapping
from pathlib import Path

from foreword import hosts
from foreword.errors import ForewordError
from foreword.hosts.base import Host
from foreword.transfer.export_format import is_export

# Each file with the host that wrote it. No host means an export.
Found = list[tuple[Path, Host | None]]

_SUFFIXES = (".jsonl", ".json", ".ndjson", ".db", ".sqlite", ".zst")
_NOT_ENTERED = {".git", "node_modules"}


def of_hosts(env: Mapping[str, str]) -> Found:
    return [(path, host) for host in map(hosts.get, hosts.NAMES) for path in host.transcripts(env)]


def at(path: Path) -> Found:
    """What there is to read at a path that the user gave."""
    if not path.exists():
        raise ForewordError(f"{path} does not exist; check the path")
    if not (path.is_dir() or path.is_file()):
        raise ForewordError(f"{path} is not a file or a folder; save it to a file first")
    if found := (under(path) if path.is_dir() else _recognised(path)):
        return found
    raise ForewordError(
        f"no transcript or export was recognised in {path}; `foreword import` with no path finds"
        " your sessions"
    )


def under(top: Path) -> Found:
    found = []
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name not in _NOT_ENTERED]
        for path in (Path(folder, name) for name in names if name.endswith(_SUFFIXES)):
            if path.is_file() and os.access(path, os.R_OK):
                found += _recognised(path)
    return found


def _recognised(path: Path) -> Found:
    if is_export(path):
        return [(path, None)]
    host = next((host for host in map(hosts.get, hosts.NAMES) if host.recognises(path)), None)
    return [(path, host)] if host else []
