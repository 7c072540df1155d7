"""The coding CLIs that Foreword hooks into. Nothing outside this package knows their names."""

import importlib
from functools import cache

from foreword.errors import ForewordError
from foreword.hosts.base import Host

NAMES = ("claude-code", "codex", "gemini", "openclaw", "opencode")


@cache
def get(name: str) -> Host:
    if name not in NAMES:
        raise ForewordError(f"{name!r} is not a host; choose from {', '.join(NAMES)}")
    host: Host = importlib.import_module(f"{__name__}.{name.replace('-', '_')}").HOST
    return host
