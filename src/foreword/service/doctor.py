"""Prove the chain, from the settings to the stores, and fix what is safe to fix."""

import os
import shutil
import stat
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path

from foreword.core import git
from foreword.core.health import Check
from foreword.core.log import describe
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.service import features, install_checks
from foreword.service.operations import operation
from foreword.settings import load
from foreword.settings.folders import expand

LOW_DISK_BYTES = 100_000_000


@operation
def examine(request: Request) -> list[Check]:
    # Faults are read first, since the sample prompt of the hosts' check may clear some.
    faults = request.runtime.log.faults()
    checks = [
        *_settings(request),
        *_missing_folders(request),
        *_git(request),
        _data_folder(request),
    ]
    checks += _attempt(request, "hosts", install_checks.checks)
    for name in features.NAMES:
        checks += _attempt(request, name, features.get(name).checks)
    explained = [check.detail for check in checks if check.state == "fault"]
    for fault in faults:
        if not any(fault.cause in detail for detail in explained):
            when = datetime.fromtimestamp(fault.last).strftime("%Y-%m-%d %H:%M")
            cure = (
                f"see {request.runtime.log.path}. It clears when this next succeeds,"
                " or with `foreword doctor --fix`"
            )
            checks.append(Check(fault.area, "fault", f"{fault.cause} (last at {when})", cure))
    return checks


@operation
def repair(request: Request) -> list[str]:
    """What was done. A fault whose cause remains comes back when the work is tried again."""
    done = list(install_checks.repair(request))
    if _is_open_to_others(request):
        request.runtime.home.chmod(0o700)
        done.append(f"made {request.runtime.home} private")
    for fault in request.runtime.log.faults():
        # This one stands for lost history, and only a stored event may clear it.
        if fault.area != "recording":
            request.runtime.log.clear(fault.area)
            done.append(f"cleared the record of the fault in {fault.area}")
    features.on_start(request)
    return done


def _attempt(request: Request, name: str, checks: Callable[[Request], list[Check]]) -> list[Check]:
    try:
        return checks(request)
    except Exception as error:
        request.runtime.log.error(f"doctor {name}", error)
        return [Check(name, "fault", describe(error), f"see {request.runtime.log.path}")]


def _settings(request: Request) -> list[Check]:
    if request.settings_problems:
        cure = "fix that value or file; the manual's configuration page lists every key"
        return [Check("settings", "fault", problem, cure) for problem in request.settings_problems]
    if not request.settings.enabled:
        return [Check("settings", "note", "Foreword is switched off here")]
    path, stamp = load.user_file(request.runtime.home, request.user_home, request.env)
    return [Check("settings", "ok", path if stamp else "the defaults")]


def _missing_folders(request: Request) -> list[Check]:
    """A mistyped folder protects nothing, but a deleted one is no fault."""
    home = request.user_home
    named: dict[str, Sequence[str | Path]] = {
        "projects": load.project_folders(request.runtime.home, home, request.env),
        "blockedPaths": [expand(path, home) for path in request.settings.blocked_paths],
    }
    return [
        Check("settings", "note", f"{key} has {folder}, which does not exist", "check its spelling")
        for key, folders in named.items()
        for folder in folders
        if not os.path.exists(folder)
    ]


def _git(request: Request) -> list[Check]:
    try:
        git.check_works()
    except ForewordError as error:
        cure = "without git, its global ignore file and its commits are not read"
        return [Check("git", "fault" if request.workspace.git_folder else "note", str(error), cure)]
    return []


def _data_folder(request: Request) -> Check:
    name, home = "data folder", request.runtime.home
    if not home.is_dir() or not os.access(home, os.W_OK):
        return Check(name, "fault", f"{home} cannot be written", "fix it, or set FOREWORD_HOME")
    if _is_open_to_others(request):
        return Check(name, "fault", f"other users can open {home}", "run `foreword doctor --fix`")
    if (free := shutil.disk_usage(home).free) < LOW_DISK_BYTES:
        return Check(name, "fault", f"{free // 1_000_000} MB free at {home}", "free some space")
    return Check(name, "ok", str(home))


def _is_open_to_others(request: Request) -> bool:
    return bool(request.runtime.home.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO))
