"""A host's settings file: reading it as its host does, and changing only what differs."""

import json
import os
import stat
import tomllib
from contextlib import suppress
from enum import Enum
from pathlib import Path
from typing import Any

import json5

from foreword.core.paths import write_atomically
from foreword.errors import ForewordError
from foreword.hosts.common import jsonc
from foreword.hosts.common.fields import Json
from foreword.install import json_edit, toml_edit

MAX_FILE_BYTES = 100_000_000
BOM = "\ufeff"


class Syntax(Enum):
    JSON = "JSON"
    COMMENTED = "JSON with comments"
    JSONC = "JSONC"  # comments, and a comma after the last member
    JSON5 = "JSON5"
    TOML = "TOML"


def read(path: Path) -> bytes | None:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
            raise ForewordError(
                f"{path} is not a regular file, or is over {MAX_FILE_BYTES:,} bytes"
            )
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ForewordError(
            f"{path} cannot be read ({error.strerror})", "check its permissions"
        ) from None


def parse(path: Path, content: bytes | None, syntax: Syntax) -> Json:
    try:
        value = _load((content or b"").decode("utf-8-sig"), syntax)
        if not isinstance(value, dict):
            raise ValueError("it holds no object")
    except (ValueError, RecursionError) as error:
        cause = f"{path} is not valid {syntax.value} ({error})"
        raise ForewordError(f"{cause}, so it was left alone", "fix it and try again") from None
    return value


def updated(path: Path, content: bytes | None, syntax: Syntax, new: Json) -> bytes:
    old = parse(path, content, syntax)
    text = (content or b"").decode()
    bom, text = (BOM, text[1:]) if text.startswith(BOM) else ("", text)
    if syntax is Syntax.TOML:
        text = toml_edit.updated(text, old, new)
    elif jsonc.without_comments(text).strip():
        text = json_edit.updated(text, old, new)
    else:
        text = json_edit.updated(f"{text}\n{{}}\n".lstrip(), old, new)
    result = (bom + text).encode()
    if parse(path, result, syntax) != new:
        raise ForewordError(
            f"{path} could not be edited safely, so it was left alone",
            "check it for a key that is given twice",
        )
    return result


def check_writable(path: Path) -> None:
    target = path.resolve()
    folder = next(folder for folder in target.parents if folder.exists())
    # The mode counts too, since root has access to anything.
    is_locked = target.exists() and not (
        os.access(target, os.W_OK) and target.stat().st_mode & 0o222
    )
    if is_locked or not os.access(folder, os.W_OK):
        raise ForewordError(f"{target} is read-only, so it was left alone", "make it writable")


def write(path: Path, content: bytes, mode: int = 0o600) -> None:
    """A link stays a link, and an existing file keeps its mode."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(
        target, content, stat.S_IMODE(target.stat().st_mode) if target.exists() else mode
    )


def _load(text: str, syntax: Syntax) -> Any:
    if syntax is Syntax.TOML:
        return tomllib.loads(text)
    plain = text if syntax is Syntax.JSON else jsonc.without_comments(text)
    if not plain.strip():
        return {}
    if syntax is Syntax.JSON5:
        with suppress(ValueError):  # most are plain JSON, which is read far faster
            return json.loads(text)
        return json5.loads(text)
    return json.loads(jsonc.without_last_commas(plain) if syntax is Syntax.JSONC else plain)
