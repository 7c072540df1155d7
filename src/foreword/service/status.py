"""What Foreword is doing, for the caller's project."""

import os

from foreword.client import VERSION
from foreword.core.log import describe
from foreword.core.request import Request
from foreword.service import features
from foreword.service.operations import operation


@operation
def report(request: Request) -> dict[str, object]:
    runtime = request.runtime
    # Read on both sides of the features' counts, so that work passing between them is not missed.
    jobs = set(runtime.background.pending())
    reports = {name: _status_of(request, name) for name in features.NAMES}
    jobs.update(runtime.background.pending())
    return {
        "version": VERSION,
        "pid": os.getpid() if runtime.is_daemon else None,
        "home": str(runtime.home),
        "project": str(request.workspace.root),
        "enabled": request.settings.enabled,
        "pending": len(jobs),
        "jobs": sorted(jobs),
        **reports,
        "settings_problems": request.settings_problems,
        "faults": runtime.log.faults(),
    }


def _status_of(request: Request, name: str) -> object:
    try:
        return features.get(name).status(request)
    except Exception as error:
        return {"summary": f"unknown ({describe(error)})"}
