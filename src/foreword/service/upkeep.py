"""When each subject gets to schedule its background work."""

import importlib
from typing import Any

from foreword.core.events import Event
from foreword.core.request import Request

# Each of these modules has `on_start(request)`, `on_event(request, event)`, `status(request)`
# and `checks(request)`.
SUBJECTS = ("code", "recording", "search", "memory", "remote", "beads")


def subject(name: str) -> Any:
    return importlib.import_module(f"{__package__}.{name}")


def start(request: Request) -> None:
    """Take up what an earlier daemon left unfinished."""

    def resume() -> None:
        for name in SUBJECTS:
            request.runtime.background.checkpoint()
            with request.runtime.log.guard(f"{name} upkeep"):
                subject(name).on_start(request)

    request.runtime.background.submit("start-up", resume)


def after(request: Request, event: Event) -> None:
    for name in SUBJECTS:
        with request.runtime.log.guard(f"{name} upkeep"):
            subject(name).on_event(request, event)
