"""Where Foreword keeps its state, and how it writes files there."""

import os
from collections.abc import Mapping
from pathlib import Path

from foreword import client


def data_folder(env: Mapping[str, str] = os.environ) -> Path:
    names = ("HOME", "FOREWORD_HOME")
    environ = {name.encode(): os.fsencode(env[name]) for name in names if name in env}
    return Path(os.fsdecode(client.data_folder(environ)))


def private_folder(path: Path) -> Path:
    """Create `path`, and any missing parent, for the owner alone."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def write_atomically(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Readers see the old content or the new, even across a crash or on a full disk."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            os.fchmod(file.fileno(), mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
