"""Whether a host's version is one whose hooks we know. A new major version may ignore ours."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from foreword.core import processes
from foreword.core.health import Check
from foreword.install.installer import Installer

TIMEOUT_SECONDS = 20
_VERSION = re.compile(rb"(\d+)\.\d+\.\d+")


def check(installer: Installer, folder: Path) -> list[Check]:
    setup, env = installer.setup, installer.target.env
    program = shutil.which(setup.program, path=env.get("PATH", ""))
    if not program or not setup.major_versions:
        return []
    version = None
    with suppress(OSError):  # it cannot start, or takes too long
        done = processes.run([program, "--version"], env, TIMEOUT_SECONDS, folder=folder)
        version = _VERSION.search(done.stdout)
    if not version:
        return [Check(installer.host, "note", f"`{program} --version` printed no version")]
    if int(version[1]) in setup.major_versions:
        return []
    detail = f"{setup.title} {version[0].decode()} is a major version that Foreword does not know"
    known = " or ".join(f"{major}.x" for major in setup.major_versions)
    return [Check(installer.host, "fault", detail, f"upgrade Foreword, or use version {known}")]
