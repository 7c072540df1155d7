"""Whether a host's version is one whose hooks we know. A new major version may ignore ours."""

import re
import tempfile
from contextlib import suppress
from pathlib import Path

from foreword.core import processes
from foreword.core.health import Check
from foreword.errors import ForewordError
from foreword.install.spec import Setup, Target

TIMEOUT_SECONDS = 20
_VERSION = re.compile(rb"(\d+)\.(\d+)\.(\d+)")

Version = tuple[int, ...]


def check(host: str, setup: Setup, target: Target) -> list[Check]:
    program = target.which(setup.program)
    if not program or not setup.major_versions:
        return []
    if not (version := _version_of(program, target)):
        return [Check(host, "note", f"`{program} --version` printed no version")]
    if version < setup.oldest_version:
        return [Check.fault(host, _too_old(setup, version))]
    if version[0] in setup.major_versions:
        return []
    detail = f"{setup.title} {_dotted(version)} is a major version that Foreword does not know"
    known = " or ".join(f"{major}.x" for major in setup.major_versions)
    return [Check(host, "fault", detail, f"upgrade Foreword, or use version {known}")]


def refuse_if_too_old(setup: Setup, target: Target) -> None:
    program = target.which(setup.program)
    version = _version_of(program, target) if program and setup.oldest_version else ()
    if version and version < setup.oldest_version:
        raise _too_old(setup, version)


def _too_old(setup: Setup, version: Version) -> ForewordError:
    return ForewordError(
        f"{setup.title} {_dotted(version)} ignores a settings file that has Foreword's hooks in it",
        f"upgrade it to {_dotted(setup.oldest_version)} or later",
    )


def _version_of(program: str, target: Target) -> Version:
    # Away from the project, whose settings it might load.
    with suppress(OSError), tempfile.TemporaryDirectory() as folder:  # a timeout is an OSError
        command = [program, "--version"]
        done = processes.run(command, target.env, TIMEOUT_SECONDS, folder=Path(folder))
        if found := _VERSION.search(done.stdout):
            return tuple(map(int, found.groups()))
    return ()


def _dotted(version: Version) -> str:
    return ".".join(map(str, version))
