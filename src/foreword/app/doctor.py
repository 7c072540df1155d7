"""`status` and `doctor`: what each feature is doing, whether it works, and the safe repairs."""

import os
import shutil
import stat
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypedDict, cast

import msgspec

from foreword.app import upkeep
from foreword.app.wiring import App
from foreword.client import VERSION
from foreword.core import git
from foreword.core.health import Check, Status
from foreword.core.log import describe
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history.recording import health as recording
from foreword.history.search import health as search
from foreword.settings import load
from foreword.settings.folders import expand

LOW_DISK_BYTES = 100_000_000


class Feature(NamedTuple):
    status: Callable[[Request], Status]
    checks: Callable[[Request], list[Check]]


class Report(TypedDict):
    """It also has each feature's `Status`, under the feature's name."""

    version: str
    pid: int | None
    home: str
    project: str
    project_name: str
    enabled: bool
    pending: int
    jobs: list[str]
    recording: Status
    settings_problems: list[str]
    faults: list[dict[str, str | float]]


class Doctor:
    def __init__(self, app: App) -> None:
        self._app, self._log = app, app.log
        self._features = {
            "hosts": Feature(_hosts_status, _hosts_checks),
            "code": Feature(
                lambda request: app.code.engine(request).status(request),
                lambda request: app.code.engine(request).checks(request),
            ),
            "recording": Feature(
                partial(recording.status, app.projects),
                partial(recording.checks, app.recorder, app.projects),
            ),
            "search": Feature(
                partial(search.status, app.history_index, app.model),
                partial(search.checks, app.history_index, app.model),
            ),
            "memory": Feature(self._memory_status, self._memory_checks),
            "remote": Feature(app.team.status, app.team.checks),
            "beads": Feature(app.beads.status, app.beads.checks),
        }

    def status(self, request: Request) -> Report:
        # Read on both sides of the features' counts, so that work passing between them is seen.
        jobs = set(self._app.scheduler.pending())
        features = {name: _status_of(one, request) for name, one in self._features.items()}
        jobs.update(self._app.scheduler.pending())
        report = {
            "version": VERSION,
            "pid": os.getpid() if self._app.is_daemon else None,
            "home": str(request.home),
            "project": str(request.workspace.root),
            "project_name": self._project_name(request),
            "enabled": request.settings.enabled,
            "pending": len(jobs),
            "jobs": sorted(jobs),
            **features,
            "settings_problems": request.settings_problems,
            "faults": self._log.faults(),
        }
        return cast(Report, report)

    def _project_name(self, request: Request) -> str:
        try:
            return self._app.projects.name(request)
        except Exception:  # the database's fault is in the report already
            return request.workspace.root.name

    def _memory_status(self, request: Request) -> Status:
        return self._app.memories.status(request, self._app.learner.status(request))

    def _memory_checks(self, request: Request) -> list[Check]:
        summary = str(self._memory_status(request)["summary"])
        return [Check("memories", "ok", summary), *self._app.learner.checks(request)]

    def examine(self, request: Request) -> list[dict[str, str]]:
        # Faults are read first, since the sample prompt of the hosts' check may clear some.
        faults = self._log.faults()
        checks = [
            *_settings(request),
            *_missing_folders(request),
            *_git(request),
            _data_folder(request),
        ]
        for name, feature in self._features.items():
            checks += self._attempt(request, name, feature.checks)
        explained = [check.detail for check in checks if check.state == "fault"]
        for fault in faults:
            if not any(fault.cause in detail for detail in explained):
                when = datetime.fromtimestamp(fault.last).strftime("%Y-%m-%d %H:%M")
                cure = (
                    f"look in {self._log.path} for the details. The fault goes away when this next"
                    " works, or when you run `foreword doctor --fix`"
                )
                checks.append(
                    Check(fault.area, "fault", f"{fault.cause} (last seen on {when})", cure)
                )
        return [msgspec.to_builtins(check) for check in checks]

    def repair(self, request: Request) -> list[str]:
        """What was done. A fault whose cause remains comes back when the work is tried again."""
        from foreword.install import checks as install_checks

        done = list(install_checks.repair(request))
        if _is_open_to_others(request):
            request.home.chmod(0o700)
            done.append(f"made {request.home} private")
        for fault in self._log.faults():
            # This one stands for lost history, and only a stored event may clear it.
            if fault.area != "recording":
                self._log.clear(fault.area)
                done.append(f"cleared the record of the fault in {fault.area}")
        upkeep.resume(self._app, request)
        return done

    def _attempt(
        self, request: Request, name: str, checks: Callable[[Request], list[Check]]
    ) -> list[Check]:
        try:
            return checks(request)
        except Exception as error:
            self._log.error(f"doctor {name}", error)
            return [Check(name, "fault", describe(error), f"look in {self._log.path}")]


def _status_of(feature: Feature, request: Request) -> Status:
    try:
        return feature.status(request)
    except Exception as error:
        return {"summary": f"could not be checked ({describe(error)})"}


def _hosts_status(request: Request) -> Status:
    from foreword.install import manifest

    installs, root = manifest.load(request.home).installs, str(request.workspace.root)
    names = sorted({each.host for each in installs if not each.is_project or each.folder == root})
    summary = ", ".join(names) or "none is set up yet; run `foreword install`"
    return {"summary": summary, "installed": names}


def _hosts_checks(request: Request) -> list[Check]:
    from foreword.install import checks

    return checks.checks(request)


def _settings(request: Request) -> list[Check]:
    if request.settings_problems:
        cure = "correct that value or file. The manual's configuration page lists every setting"
        return [Check("settings", "fault", problem, cure) for problem in request.settings_problems]
    if not request.settings.enabled:
        return [Check("settings", "note", "Foreword is switched off here")]
    path, stamp = load.user_file(request.home, request.user_home, request.env)
    return [Check("settings", "ok", path if stamp else "the defaults are in use")]


def _missing_folders(request: Request) -> list[Check]:
    """A mistyped folder protects nothing, but a deleted one is no fault."""
    home = request.user_home
    named: dict[str, Sequence[str | Path]] = {
        "projects": load.project_folders(request.home, home, request.env),
        "blockedPaths": [expand(path, home) for path in request.settings.blocked_paths],
    }
    return [
        Check(
            "settings", "note", f"{key} names {folder}, which does not exist", "check its spelling"
        )
        for key, folders in named.items()
        for folder in folders
        if not os.path.exists(folder)
    ]


def _git(request: Request) -> list[Check]:
    try:
        git.check_works()
    except ForewordError as error:
        cure = "until git works, Foreword reads neither your global ignore file nor any commits"
        return [Check("git", "fault" if request.workspace.git_folder else "note", str(error), cure)]
    return []


def _data_folder(request: Request) -> Check:
    name, home = "data folder", request.home
    if not home.is_dir() or not os.access(home, os.W_OK):
        cure = "make it writable, or set FOREWORD_HOME to another folder"
        return Check(name, "fault", f"{home} cannot be written", cure)
    if _is_open_to_others(request):
        return Check(name, "fault", f"other users can open {home}", "run `foreword doctor --fix`")
    if (free := shutil.disk_usage(home).free) < LOW_DISK_BYTES:
        detail = f"only {free // 1_000_000} MB are free on the disk that holds {home}"
        return Check(name, "fault", detail, "free some space")
    return Check(name, "ok", str(home))


def _is_open_to_others(request: Request) -> bool:
    return bool(request.home.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO))
