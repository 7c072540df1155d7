"""The features that work in the background and report to `status` and `doctor`.

Each is the module of that name in this package. It is imported on first use, so that a daemon can
answer its first prompt before it has loaded them all.
"""

import importlib
from collections.abc import Callable
from typing import Protocol

from foreword.core.events import Event
from foreword.core.health import Check
from foreword.core.request import Request

NAMES = ("code", "recording", "search", "memory", "remote", "beads")
# These build on the history, and also have `on_messages`.
_HISTORY_READERS = ("code", "search", "memory")


class Feature(Protocol):
    """The `on_` functions only schedule work, and return at once."""

    def on_start(self, request: Request) -> None: ...
    def on_event(self, request: Request, event: Event) -> None: ...
    def on_messages(self, request: Request) -> None: ...
    def status(self, request: Request) -> dict[str, object]: ...
    def checks(self, request: Request) -> list[Check]: ...


def get(name: str) -> Feature:
    return importlib.import_module(f"{__package__}.{name}")


def on_start(request: Request) -> None:
    """Take up what an earlier daemon left unfinished."""

    def resume() -> None:
        for name in NAMES:
            request.runtime.background.checkpoint()
            _tell(request, name, lambda feature: feature.on_start(request))

    request.runtime.background.submit("start-up", resume)


def on_event(request: Request, event: Event) -> None:
    for name in NAMES:
        _tell(request, name, lambda feature: feature.on_event(request, event))


def on_messages(request: Request) -> None:
    """The history has grown without a hook."""
    for name in _HISTORY_READERS:
        _tell(request, name, lambda feature: feature.on_messages(request))


def _tell(request: Request, name: str, call: Callable[[Feature], None]) -> None:
    """The calls share one fault's name, so that any of them clears it."""
    with request.guard(f"{name} upkeep"):
        call(get(name))
