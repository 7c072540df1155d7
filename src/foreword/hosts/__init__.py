"""The coding CLIs that Foreword hooks into. Only this package and `install` know their names.

Each host is a package of three modules: `hooks` turns payloads into events and replies into output,
`transcript` reads past sessions, and `origin` tells the user's words from the host's.
"""

import importlib
from functools import cache
from types import ModuleType

from foreword.core.events import Event
from foreword.errors import ForewordError
from foreword.hosts.base import Delivery, Host
from foreword.hosts.common.fields import Json
from foreword.hosts.common.questions import with_answers

NAMES = ("claude-code", "codex", "gemini", "openclaw", "opencode")


@cache
def get(name: str) -> Host:
    hooks, transcript = module(name, "hooks"), module(name, "transcript")

    def events(payload: Json, delivery: Delivery) -> list[Event]:
        return with_answers(hooks.events(payload, delivery))

    return Host(
        name=name,
        events=events,
        render=hooks.render,
        transcripts=transcript.find,
        recognises=transcript.recognises,
        read=transcript.read,
        classify=module(name, "origin").classify,
    )


def module(name: str, part: str) -> ModuleType:
    """Imported on first use, so that a hook loads only its own host."""
    if name not in NAMES:
        raise ForewordError(f"{name!r} is not a host; choose from {', '.join(NAMES)}")
    return importlib.import_module(f"{__name__}.{name.replace('-', '_')}.{part}")
