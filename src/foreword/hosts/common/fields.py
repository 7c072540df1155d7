"""Reading a host's JSON, in which any field may be absent or null."""

import os
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def strings(value: object) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def integer(value: object) -> int:
    return value if isinstance(value, int) else 0


def text_of(content: object) -> str:
    """The text of a message, which is a string or a list of parts."""
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, (string(part.get("text")) for part in mappings(content))))


def seconds(stamp: object, default: float) -> float:
    """A time given in ISO 8601, or in milliseconds since 1970."""
    if isinstance(stamp, int | float):
        return stamp / 1000
    try:
        return datetime.fromisoformat(string(stamp)).timestamp()
    except ValueError:
        return default


def absolute(path: str, folder: str) -> str:
    return os.path.normpath(os.path.join(folder, path))


def user_home(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home())


def folder_from(env: Mapping[str, str], name: str, default: Path) -> Path:
    """The place that a variable names, where it is set."""
    value = env.get(name)
    if not value:
        return default
    return user_home(env) / value[2:] if value.split("/")[0] == "~" else Path(value).absolute()
