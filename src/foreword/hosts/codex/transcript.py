"""Codex's rollout files."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from foreword.core.events import Batch
from foreword.hosts.base import UnreadFormat
from foreword.hosts.codex import config_folder
from foreword.hosts.codex.lineage import Parser
from foreword.hosts.codex.records import RolloutState
from foreword.hosts.common import jsonl

_OLD_DOCUMENT = re.compile(rb'\{\s*"session":\s*\{[^{}]*"instructions"')


def find(env: Mapping[str, str]) -> list[Path]:
    folders = (config_folder(env) / name for name in ("sessions", "archived_sessions"))
    found = (path for folder in folders for path in sorted(folder.rglob("*.json*")))
    return [path for path in found if path.suffix == ".jsonl" or recognises(path)]


def recognises(path: Path) -> bool:
    kinds = ("session_meta", "response_item", "event_msg")
    is_current = any(record.get("type") in kinds for record in jsonl.first_records(path))
    return is_current or _is_before_september_2025(path) or _is_compressed(path)


def read(path: Path, cursor: str = "", session: str = "") -> Iterator[Batch]:
    if _is_before_september_2025(path):
        raise UnreadFormat("Codex's sessions from before September 2025")
    if _is_compressed(path):
        raise UnreadFormat("Codex's compressed sessions")
    return Parser(path, RolloutState()).batches(cursor)


def _is_before_september_2025(path: Path) -> bool:
    """Then a file was one JSON document, or lines with no `type` and `payload` around them."""
    if path.suffix == ".json":
        return (
            path.name.startswith("rollout-") or _OLD_DOCUMENT.match(jsonl.opening(path)) is not None
        )
    header = next(jsonl.first_records(path), {})
    is_named = path.name.startswith("rollout-") or "instructions" in header
    return is_named and {"id", "timestamp"} <= header.keys() and "type" not in header


def _is_compressed(path: Path) -> bool:
    return path.match("rollout-*.jsonl.zst")
