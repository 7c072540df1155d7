"""Running `bd` in the caller's environment, with a time limit, and reading what it prints."""

import os
import shutil
import threading
import time
from pathlib import Path
from typing import Any

import msgspec

from foreword.beads import trust
from foreword.beads.issues import Issue
from foreword.core import processes
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.settings.folders import expand

READ_SECONDS = 10
BULK_SECONDS = 120
# Embedded Dolt admits one process at a time, and the agent runs bd too.
LOCKED_RETRY_SECONDS = (0.2, 0.5, 1.0)
MAX_CAUSE_CHARS = 200
# Even after a read, bd would make a backup, stage an export in git, push, or pull from Linear.
NO_SIDE_EFFECTS = {
    "BD_BACKUP_ENABLED": "false",
    "BD_DISABLE_METRICS": "1",
    "BD_EXPORT_AUTO": "false",
    "BD_DOLT_AUTO_PUSH": "false",
    "LINEAR_API_KEY": "",
}

_locks: dict[Path, threading.Lock] = {}


class Bd:
    def __init__(self, request: Request, workspace: Path) -> None:
        trust.check(request, workspace)
        self._request = request
        self._workspace = workspace

    def issues(self, *arguments: str) -> list[Issue]:
        rows = self.json(*arguments) or []
        return [_issue(row) for row in (rows if isinstance(rows, list) else [rows])]

    def export(self) -> tuple[list[Issue], dict[str, str]]:
        """Every issue, closed ones too, and the memories by key. Those need `--all` after 1.0.3."""
        issues, memories = [], {}
        exported = self.run("export", "--all", seconds=BULK_SECONDS)
        for line in filter(str.strip, exported.split("\n")):
            row = _unwrapped(line, "export")
            kind = row.get("_type", "issue") if isinstance(row, dict) else "issue"
            if kind == "issue":
                issues.append(_issue(row))
            elif kind == "memory":
                memories[str(row.get("key"))] = str(row.get("value"))
        return issues, memories

    def json(self, *arguments: str) -> Any:
        return _unwrapped(self.run(*arguments, "--json"), arguments[0])

    def run(self, *arguments: str, seconds: float = READ_SECONDS) -> str:
        command, cure = [self._program(), *arguments], "check that `bd list` works in this project"
        env = {**self._request.env, **NO_SIDE_EFFECTS, "BEADS_DIR": str(self._workspace)}
        with _locks.setdefault(self._workspace, threading.Lock()):
            for pause in (*LOCKED_RETRY_SECONDS, None):
                try:  # from another folder, it would read other settings too
                    done = processes.run(command, env, seconds, folder=self._workspace.parent)
                except TimeoutError:
                    cause = f"`bd {arguments[0]}` did not answer in {seconds} seconds"
                    raise ForewordError(cause, cure) from None
                if done.returncode == 0:
                    return done.stdout.decode(errors="replace")
                errors = self._request.redact((done.stderr or done.stdout).decode(errors="replace"))
                cause = _cause(errors) or f"exit status {done.returncode}"
                if pause is None or " lock" not in cause.lower():
                    break
                time.sleep(pause)
        raise ForewordError(f"`bd {arguments[0]}` failed ({cause})", cure)

    def _program(self) -> str:
        """Never one that the repository brought, as a relative entry of PATH would give."""
        request, name = self._request, self._request.settings.beads.path
        folders = filter(os.path.isabs, request.env.get("PATH", os.defpath).split(os.pathsep))
        name = expand(name, request.user_home) if "/" in name else name
        if found := shutil.which(name, path=os.pathsep.join(folders)):
            return found
        raise ForewordError(
            f"{self._workspace} is a Beads workspace, but `{name}` was not found",
            "install it, set beads.path, or set beads.enabled to false",
        )


def _unwrapped(text: str, command: str) -> Any:
    """Newer releases can wrap their answer as `{"schema_version": 1, "data": ...}`."""
    try:
        value = msgspec.json.decode(text)
    except msgspec.DecodeError:
        raise ForewordError(f"`bd {command}` printed no JSON", "use bd 0.62 or newer") from None
    is_envelope = isinstance(value, dict) and "schema_version" in value and "data" in value
    return value["data"] if is_envelope else value


def _issue(row: object) -> Issue:
    if isinstance(row, dict):
        row = {"status": "open"} | {key: value for key, value in row.items() if value is not None}
    try:
        return msgspec.convert(row, Issue)
    except msgspec.ValidationError as error:
        raise ForewordError(
            f"bd printed an issue that Foreword cannot read ({error})", "try bd 0.62"
        ) from None


def _cause(errors: str) -> str:
    """The error follows any warnings, as plain text or as `{"error": ...}`."""
    lines = [line.strip() for line in errors.splitlines() if line.strip(" {}")]
    named = (line for line in lines if "error" in line.lower())
    return next(named, lines[-1] if lines else "")[:MAX_CAUSE_CHARS]
